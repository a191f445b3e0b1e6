package hub

import (
	"errors"
	"maps"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// dropState erases a departed host's sessions and changes. Its notes stay.
func (h *Hub) dropState(origin string) error {
	err := h.js.DeleteObjectStore(h.ctx, protocol.AnswerBucket(origin).Bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) {
		err = nil
	}
	return errors.Join(err, h.purge(model.LaneState, protocol.OriginSubjects(model.LaneState, origin)))
}

func (h *Hub) ageOut() {
	started := time.Now()
	ticker := time.NewTicker(min(h.options.AgeOut/4, time.Minute))
	defer ticker.Stop()
	for {
		select {
		case <-h.ctx.Done():
			return
		case now := <-ticker.C:
			h.report("forget temporary hosts", h.forgetAbsent(now, now.Sub(started)))
			h.report("restore withdrawals", h.restoreWithdrawals())
		}
	}
}

// forgetAbsent notes who is here, and drops temporary hosts that have stayed
// away. Time in which the hub itself was down does not count against them.
func (h *Hub) forgetAbsent(now time.Time, uptime time.Duration) (failures error) {
	const spentInvitesKept = 30 * 24 * time.Hour // to tell their holders why they fail
	h.auth.mu.Lock()
	defer h.auth.mu.Unlock()
	var absent []string
	saving := h.members.change(func() {
		for origin, m := range h.members.Members {
			if len(h.auth.live(origin)) > 0 {
				m.LastSeen = now.UTC()
				h.members.Members[origin] = m
			} else if m.Temporary && !m.Revoked && min(now.Sub(m.LastSeen), uptime) > h.options.AgeOut {
				absent = append(absent, origin)
				delete(h.auth.connections, origin)
				failures = errors.Join(failures, h.dropState(origin))
			}
		}
		maps.DeleteFunc(h.members.Invites, func(_ string, i invite) bool { return now.Sub(i.Expires) > spentInvitesKept })
	})
	return errors.Join(failures, saving, h.end(ending{hosts: absent}))
}
