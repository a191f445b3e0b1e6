package sessions

import (
	"slices"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/proc"
)

const (
	// stalled is how long an open turn counts as work with nothing written.
	stalled = 5 * time.Minute
	// lateWrites is how long after its end a session may still write.
	lateWrites = 3 * time.Second
)

var callPhases = []adapters.Phase{adapters.PhaseBeforeTool, adapters.PhaseWaiting, adapters.PhaseAnswered, adapters.PhaseAfterTool}

// evidence is what is known of a session besides its transcript. Its state follows
// from hooks, the agent's process and the transcript, in that order of trust.
type evidence struct {
	Hooked      time.Time     // the last hook
	Used        time.Time     // the last hook but for its end, which an agent may report late
	HookState   model.State   // what it meant
	TurnBegan   time.Time     // when a hook began the turn that has not ended
	Stopped     bool          // its own last hook ended a turn, whatever its subagents do
	Informs     bool          // a hook of this turn could pass news on to its own model
	HasInformed bool          // so could one of any turn
	Delegated   bool          // a subagent's hook has come since its last prompt
	Interrupted bool          // the person stopped its last turn
	Wakeable    bool          // its process has said that a background hook follows each turn
	PID         int           // of its process, if hooks name it
	Started     string        // tells that process from others with its id
	Alive       bool          // its process was there at the last probe
	Ended       time.Time     // when a hook or its process showed that it was over
	Resumed     time.Time     // when it last came back
	Process     string        // as its hooks name it
	Replaces    []string      // the sessions that were cleared to begin it
	Cleared     bool          // another session has taken its place, though its process may still hold it
	ReplacedBy  string        // that session, if it is known
	MovedFrom   string        // the session that was this same conversation, under its former id
	Terminal    terminal      // where the person last opened it, as probes show
	Chosen      time.Time     // when a hook last showed that the person had it before them
	Visits      model.Sources // the checkouts, besides its own, of which it may have seen something
	Since       time.Time     // when this record began

	probe adapters.Liveness
}

// evidenceOf returns what is remembered of a session. One without hooks may have worked while no node ran, so its record begins anew.
func (s *Service) evidenceOf(ref string) evidence {
	e, _ := s.evidence.Get(ref)
	if e.Since.IsZero() || e.Hooked.IsZero() {
		e.Since = time.Now()
	}
	return e
}

// Hook takes in a hook's call, and reports whether that changed more than its state and time.
func (e *evidence) Hook(event adapters.HookEvent, now time.Time) (changed bool) {
	before, phase := *e, event.Phase
	if event.PID != e.PID && proc.Alive(event.PID) {
		e.PID, e.Started, e.Wakeable = event.PID, proc.Start(event.PID), false
	}
	switch {
	case phase == adapters.PhaseSleep:
	case phase == adapters.PhaseEnd && event.Cleared && event.Process != "": // it ends with the next one's start, so that no wait sees a gap
	case event.Thread.Subagent == "":
		e.Informs = event.CanInform || e.Informs && phase != adapters.PhasePrompt
		e.HasInformed = e.HasInformed || e.Informs
		e.Delegated = e.Delegated && phase != adapters.PhasePrompt
		e.Interrupted, e.Stopped = event.Interrupted, phase == adapters.PhaseStop || e.Stopped && phase == adapters.PhaseOther
		e.Wakeable = event.Wakeable || e.Wakeable && phase != adapters.PhaseEnd
		e.enter(phase, now)
		if phase == adapters.PhaseStart || phase == adapters.PhasePrompt && event.Prompt != "" {
			e.Chosen = now
		}
		switch phase {
		case adapters.PhasePrompt:
			e.TurnBegan = now
		case adapters.PhaseStop, adapters.PhaseEnd:
			e.TurnBegan = time.Time{}
		}
	default:
		e.Delegated = true
		// A subagent's start and end say nothing of its session.
		if slices.Contains(callPhases, phase) {
			e.enter(phase, now)
		}
	}
	return e.PID != before.PID || e.Informs != before.Informs || e.Delegated != before.Delegated ||
		e.Interrupted != before.Interrupted || e.Stopped != before.Stopped || e.Wakeable != before.Wakeable
}

func (e *evidence) enter(phase adapters.Phase, now time.Time) {
	switch phase {
	case adapters.PhaseOther:
		return
	case adapters.PhaseEnd:
		e.Ended, e.Alive, e.HookState, e.PID = now, false, model.StateEnded, 0
	case adapters.PhaseStart:
		e.Ended = time.Time{}
		if e.HookState != model.StateWorking { // a compaction is within a turn
			e.HookState = model.StateIdle
		}
	case adapters.PhaseStop, adapters.PhaseWaiting:
		e.Ended, e.HookState = time.Time{}, model.StateIdle
	default:
		e.Ended, e.HookState = time.Time{}, model.StateWorking
	}
	if e.Hooked = now; phase != adapters.PhaseEnd {
		e.Used, e.Cleared, e.ReplacedBy = now, false, ""
	}
}

// leave ends a session that its process may go on holding.
func (e *evidence) leave(now time.Time) {
	e.enter(adapters.PhaseEnd, now)
	e.Cleared, e.TurnBegan = true, time.Time{}
}

// comeBack undoes leave, for a session that its terminal shows.
func (e *evidence) comeBack() {
	if e.Cleared {
		e.HookState = model.StateIdle
	}
	e.Cleared, e.ReplacedBy = false, ""
}

// Runs reports whether the process that hooks named is still there.
func (e *evidence) Runs() bool {
	if e.PID != 0 && (!proc.Alive(e.PID) || proc.Start(e.PID) != e.Started) {
		e.PID = 0
	}
	return e.PID != 0
}

// Probe takes in a look at the agent's processes, which listed the session or not.
func (e *evidence) Probe(found adapters.Liveness, listed bool, now time.Time) {
	switch {
	case found.Alive && e.HookState == model.StateEnded && now.Sub(e.Ended) < lateWrites:
		// The process outlives its last hook for a moment.
	case found.Alive && e.Cleared:
	case found.Alive:
		e.Alive, e.Ended = true, time.Time{}
	case e.Alive || listed && e.Ended.IsZero() && now.Sub(e.Hooked) > lateWrites:
		e.Alive, e.Ended, e.Wakeable = false, now, false
	}
	e.probe, e.Cleared = found, e.Cleared && found.Alive
}

// State decides. The transcript was last written at updated, busy says that
// its last turn has not ended, and asks that hooks tell of a call that waits.
func (e *evidence) State(updated time.Time, busy, asks bool, now time.Time) (state model.State, waiting bool) {
	active := model.Later(updated, e.Hooked)
	switch {
	case !e.Ended.IsZero() && !updated.After(e.Ended.Add(lateWrites)), !e.Alive && now.Sub(active) > model.Quiet:
		return model.StateEnded, false
	case e.Alive && e.probe.State != "":
		return e.probe.State, e.probe.Waiting
	case asks, e.HookState == model.StateIdle && !updated.After(e.Hooked.Add(lateWrites)):
		return model.StateIdle, asks
	case (busy || e.HookState == model.StateWorking && e.Hooked.After(updated)) && (e.Alive || now.Sub(active) < stalled):
		return model.StateWorking, false
	case !e.TurnBegan.IsZero() && now.Sub(active) < stalled: // a transcript shows no start of a turn that a message woke
		return model.StateWorking, false
	}
	return model.StateIdle, false
}
