package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"agentsync/bus"
	"agentsync/internal/model"
	"agentsync/internal/privacy"
	"agentsync/internal/text"
	"agentsync/internal/version"
	"agentsync/kv"
)

// hubPatience is how long a command waits for the hub.
const hubPatience = 3 * time.Second

// team is the node's membership of a hub, and the relay that follows from it.
type team struct {
	changeMu sync.Mutex // held through a change and the relay's restart

	mu        sync.Mutex
	saved     teamFileContent
	relay     *bus.Relay
	heartbeat time.Time
}

type teamFileContent struct {
	Membership *bus.Membership `json:"membership"`
	Shares     []model.Share   `json:"shares"`
}

func (n *node) loadTeam() error {
	content, err := os.ReadFile(n.Home.File(teamFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = json.Unmarshal(content, &n.team.saved)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w; remove it and join again", n.Home.File(teamFile), err)
	}
	return nil
}

func (n *node) teamNow() (teamFileContent, *bus.Relay) {
	n.team.mu.Lock()
	defer n.team.mu.Unlock()
	return n.team.saved, n.team.relay
}

func (n *node) shareOf(project string) (model.Share, bool) {
	saved, _ := n.teamNow()
	if i := slices.IndexFunc(saved.Shares, func(share model.Share) bool { return share.Project == project && !share.Withdrawn }); i >= 0 {
		return saved.Shares[i], true
	}
	return model.Share{}, false
}

// changeTeam saves a change, and restarts the relay under it. The caller holds changeMu.
func (n *node) changeTeam(change func(*teamFileContent)) error {
	saved, relay := n.teamNow()
	saved.Shares = slices.Clone(saved.Shares)
	change(&saved)
	content, _ := json.MarshalIndent(saved, "", "  ")
	if err := n.guard.WriteFile(n.Home.File(teamFile), content, 0o600); err != nil {
		return err
	}
	if relay != nil {
		relay.Stop()
	}
	n.team.mu.Lock()
	n.team.saved, n.team.relay = saved, nil
	n.team.mu.Unlock()
	return n.startTeam()
}

func (n *node) startTeam() error {
	saved, _ := n.teamNow()
	if saved.Membership == nil {
		return nil
	}
	err := n.announce(true)
	filter := privacy.Filter{Shareable: n.isShareable}
	// The relay outlives the run's context, to say goodbye.
	relay := n.bus.StartRelay(context.WithoutCancel(n.ctx), bus.RelayOptions{
		Membership: *saved.Membership, Shares: saved.Shares, Outbound: filter.Outbound, Ordered: n.noteOrder,
	})
	n.team.mu.Lock()
	n.team.relay = relay
	n.team.mu.Unlock()
	for _, share := range saved.Shares {
		if !share.Withdrawn {
			n.follow(share.Project)
		}
	}
	return err
}

func (n *node) stopTeam() {
	if _, relay := n.teamNow(); relay != nil {
		_ = n.announce(false) // if it fails, the host turns offline by its silence
		relay.Await(context.Background(), time.Second, func(status bus.RelayStatus) bool { return status.Flushed || !status.Connected })
		relay.Stop()
	}
}

// isShareable keeps local the sessions that had ended before the project was shared.
func (n *node) isShareable(ref string, share model.Share) bool {
	session, published := kv.Sessions.Get(n.view, share.Project, ref)
	return published && (session.Value.Live() || session.Value.Updated.After(share.Shared) || slices.Contains(share.Live, ref))
}

// announce writes this host's presence in each shared project.
func (n *node) announce(online bool) (failures error) {
	n.team.mu.Lock()
	shares := n.team.saved.Shares
	n.team.heartbeat = time.Now()
	n.team.mu.Unlock()
	for _, share := range shares {
		if !share.Withdrawn {
			failures = errors.Join(failures, n.bus.Publish(n.ctx, share.Project, kv.ProjectKeys.Put(share.Keys),
				kv.Hosts.Put(model.Host{Version: version.Current, Online: online, Level: share.Level})))
		}
	}
	return failures
}

func (n *node) tendTeam() {
	if !n.team.changeMu.TryLock() {
		return
	}
	defer n.team.changeMu.Unlock()
	saved, relay := n.teamNow()
	if relay == nil {
		return
	}
	if time.Since(n.team.heartbeat) >= kv.Heartbeat {
		n.report(n.announce(true))
	}
	withdrawn := func(share model.Share) bool { return share.Withdrawn }
	if slices.ContainsFunc(saved.Shares, withdrawn) && relay.Status().Flushed {
		n.report(n.changeTeam(func(t *teamFileContent) { t.Shares = slices.DeleteFunc(t.Shares, withdrawn) }))
	}
}

func (n *node) isSending() bool {
	_, relay := n.teamNow()
	return relay != nil && relay.Status().Connected && !relay.Status().Flushed
}

// awaitHub lets a new connection catch up, and says so if the hub is away.
func (n *node) awaitHub(c *call, project string) {
	_, relay := n.teamNow()
	if _, shared := n.shareOf(project); !shared || relay == nil {
		return
	}
	relay.Await(c.ctx, hubPatience, func(status bus.RelayStatus) bool { return status.Current || status.Failure != "" })
	switch status := relay.Status(); {
	case !status.Connected:
		c.notice("the hub has been away for %s, so other hosts' data is stale; what is new here waits on disk (`agentsync hosts`)", text.Span(time.Since(status.Since)))
	case !status.Current:
		c.notice("still catching up with the hub, so other hosts' data may be stale")
	}
}

// flush waits a moment until the hub has all that this node has written.
func (n *node) flush(c *call) bool {
	_, relay := n.teamNow()
	return relay != nil && relay.Await(c.ctx, hubPatience, func(status bus.RelayStatus) bool {
		return status.Flushed && status.Current || status.Failure != ""
	}) && relay.Status().Connected
}
