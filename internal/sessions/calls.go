package sessions

import (
	"cmp"
	"slices"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

const (
	longestRequest = 2000
	// mostCalls bounds each list of openCalls, since some calls end without a hook.
	mostCalls = 64
)

// toolCall is what hooks have said of one call of a tool.
type toolCall struct {
	api.ToolRequest
	ID       string `json:"id,omitempty"`
	Subagent string `json:"subagent,omitempty"`
	// Subject is a hash of what the call does, by which it is known in a hook that has no id.
	Subject  string `json:"subject,omitempty"`
	scripted bool
	// earlier are the processes that are not this waiting call's own: those from before it asked, and other calls'.
	earlier []int
}

func callOf(event adapters.HookEvent, now time.Time) toolCall {
	call := toolCall{ID: event.CallID, Subagent: event.Thread.Subagent, scripted: event.Scripted}
	call.Tool, call.Since = text.Cut(event.Tool, longestRequest), now.UTC()
	call.Command, call.Question = text.Cut(event.Command, longestRequest), text.Cut(event.Question, longestRequest)
	call.Paths = model.Map(event.Edits, func(edit model.Edit) string { return edit.Path })
	if call.Command == "" && call.Question == "" && len(call.Paths) == 0 {
		call.Input = text.Cut(event.Input, longestRequest)
	}
	// Agents add to the arguments of a command or a question between one hook and the next.
	if subject := cmp.Or(event.Command, event.Question, event.Input); event.Tool != "" && subject != "" {
		call.Subject = text.Hash(event.Tool, subject)
	}
	return call
}

// isNamed reports whether the call can be told from any other.
func (c toolCall) isNamed() bool { return c.ID != "" || c.Subject != "" }

// isBlank reports whether nothing is known of what the call does.
func (c toolCall) isBlank() bool { return c.Tool+c.Command+c.Question == "" && len(c.Paths) == 0 }

func (c toolCall) is(other toolCall) bool {
	if c.ID != "" && other.ID != "" {
		return c.ID == other.ID && c.Subagent == other.Subagent
	}
	return c.Subject != "" && c.Subject == other.Subject && c.Subagent == other.Subagent
}

// fits reports whether a call may be the one that c describes, fully or in part.
func (c toolCall) fits(call toolCall) bool {
	if c.isNamed() {
		return c.is(call)
	}
	return (c.Tool == "" || c.Tool == call.Tool) && (c.Command == "" || c.Command == call.Command) &&
		(c.Paths == nil || slices.Equal(c.Paths, call.Paths)) && (c.Question == "" || call.Question != "")
}

// openCalls are the unfinished calls of a session and its subagents, the oldest first.
type openCalls struct {
	announced []toolCall
	waiting   []toolCall // for the person
}

// observe takes in a hook.
func (o *openCalls) observe(event adapters.HookEvent, now time.Time) {
	call := callOf(event, now)
	switch event.Phase {
	case adapters.PhaseBeforeTool:
		// Some agents announce a call only once it is allowed.
		o.waiting = slices.DeleteFunc(o.waiting, func(w toolCall) bool { return w.is(call) || w.isBlank() && w.Subagent == call.Subagent })
		if !call.isBlank() && !slices.ContainsFunc(o.announced, call.is) { // the user's hooks and a project's may both run
			o.announced = appendCall(o.announced, call)
		}
	case adapters.PhaseWaiting:
		o.wait(call)
	case adapters.PhaseAfterTool:
		o.finish(call)
	case adapters.PhaseAnswered:
		if call.ID == "" {
			o.endThread(call.Subagent, now)
		}
		o.waiting = slices.DeleteFunc(o.waiting, call.is)
	case adapters.PhaseStart, adapters.PhasePrompt, adapters.PhaseStop:
		o.endThread(call.Subagent, now)
	case adapters.PhaseEnd:
		*o = openCalls{}
	}
}

func appendCall(calls []toolCall, call toolCall) []toolCall {
	return append(calls[max(len(calls)-mostCalls+1, 0):], call)
}

// wait notes a call that waits. What the hook leaves out comes from the call's announcement, if only one fits.
func (o *openCalls) wait(asked toolCall) {
	if slices.ContainsFunc(o.waiting, asked.fits) {
		return // another hook has told of it
	}
	if candidates := model.Filter(o.announced, asked.fits); len(candidates) == 1 {
		call := candidates[0]
		call.Question, call.Since = cmp.Or(call.Question, asked.Question), asked.Since
		if asked = call; asked.Question != "" {
			asked.Input = ""
		}
	}
	o.waiting = appendCall(o.waiting, asked)
}

// noteProcesses tells the calls that have just begun to wait which processes are already there.
func (o *openCalls) noteProcesses(pids []int) {
	for i := range o.waiting {
		if o.waiting[i].earlier == nil {
			o.waiting[i].earlier = pids
		}
	}
}

// finish ends a call. A wait that names no call ends with any that it may have been about.
func (o *openCalls) finish(ended toolCall) {
	isEnded := func(call toolCall) bool { return call.is(ended) || !call.isNamed() && !ended.isNamed() }
	announced, _ := model.Extract(&o.announced, isEnded)
	began := announced.Since
	o.waiting = slices.DeleteFunc(o.waiting, func(w toolCall) bool {
		if w.isNamed() {
			return w.is(ended)
		}
		return w.Subagent == ended.Subagent || !began.IsZero() && !began.After(w.Since) && w.fits(ended)
	})
}

// endThread ends the calls that a thread began until some time. Subagents outlast their session's turn.
func (o *openCalls) endThread(subagent string, until time.Time) {
	isOver := func(call toolCall) bool {
		return !call.Since.After(until) && (call.Subagent == subagent || subagent == "" && call.Subagent == adapters.UnnamedSubagent)
	}
	o.announced, o.waiting = slices.DeleteFunc(o.announced, isOver), slices.DeleteFunc(o.waiting, isOver)
}

// endWaits ends the waits that began before some time.
func (o *openCalls) endWaits(before time.Time) {
	o.waiting = slices.DeleteFunc(o.waiting, func(call toolCall) bool { return call.Since.Before(before) })
}
