package hooks

import (
	"slices"
	"strings"
	"time"

	"agentsync/internal/config"
	"agentsync/internal/mail"
	"agentsync/internal/model"
)

// retryWindow is how long a refusal lets the same thing through.
const retryWindow = 30 * time.Minute

// pass is what a refusal leaves for its retry.
type pass struct {
	Refused time.Time
	Call    string // the id of the call that was refused
	UsedBy  string // the id of the retry's call
}

type passKey struct{ ref, subagent, reason string }

func (p pass) valid() bool { return time.Since(p.Refused).Abs() < retryWindow }

func (h *hook) passKey(reason string) passKey {
	return passKey{h.session.Ref, h.Thread.Subagent, reason}
}

// reasonOf is equal for a refusal and its retry.
func reasonOf(conflict model.Conflict) string {
	return conflict.ID + string(conflict.Kind) + strings.Join(conflict.Lost, "\n")
}

// stops reports whether a policy refuses now. A pause refuses once for each reason.
func (s *Service) stops(h *hook, policy config.Policy, reason string, delivery *mail.Delivery) bool {
	if !h.CanRefuse || policy != config.Pause {
		return h.CanRefuse && policy == config.Block
	}
	if granted, _ := s.passes.Get(h.passKey(reason)); granted.valid() {
		return false
	}
	delivery.OnSuccess(func() { s.env.Report(s.passes.Set(h.passKey(reason), pass{Refused: time.Now(), Call: h.CallID})) })
	return true
}

// spendPass makes a pass good for one more call, though each call may run two sets of hooks.
// A git command that is run again, after another prompt or after its pause was heeded, would take new work.
func (s *Service) spendPass(h *hook, reason string) {
	granted, _ := s.passes.Get(h.passKey(reason))
	isHeeded := func(hazard Hazard) bool {
		last, _ := s.passes.Get(h.passKey(hazard.Command))
		return last.Refused.After(granted.Refused)
	}
	switch {
	case granted.valid() && (h.session.Prompted.After(granted.Refused) || slices.ContainsFunc(h.hazards(), isHeeded)):
		granted = pass{}
	case !granted.valid() || granted.UsedBy == h.CallID || granted.Call == h.CallID:
		return
	case granted.UsedBy == "":
		granted.UsedBy = h.CallID
	default:
		granted = pass{}
	}
	s.env.Report(s.passes.Set(h.passKey(reason), granted))
}

// noteHeeded dates some git commands that needed no pause, under their names. Earlier passes
// for the like are then void: the session has found another way.
func (s *Service) noteHeeded(h *hook, hazards []Hazard) {
	for _, hazard := range hazards {
		s.env.Report(s.passes.Set(h.passKey(hazard.Command), pass{Refused: time.Now()}))
	}
}
