package handoff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/tasks"
	"agentsync/internal/text"
	"agentsync/kv"
)

// ticket is a handoff whose successor may not exist yet. Its stamp travels in the
// brief, and the first new session whose transcript shows it takes the work
// on. That holds for any agent, and for a brief that was pasted by hand.
type ticket struct {
	ID           string
	Project      string
	Task         string // an id
	Predecessors []string
	Issuer       string // the session that asked, which sees the brief without being its successor
	Redeemed     bool
}

const (
	stampOpening = "(handoff "
	// launchWindow is how long an agent may take to start.
	launchWindow = 30 * time.Second
)

func (t ticket) stamp() string { return stampOpening + t.ID + ")" }

type launchKey struct{ project, agent string }

// launch is the last start of an agent in a project.
type launch struct {
	Ticket string
	Time   time.Time
}

// newTicket works out what a successor takes over: the latest session, and the
// task's others, unless they may still be at work beside it. Taking those over
// would hide real conflicts.
func (s *Service) newTicket(c *service.Call, about subject, parts []Part, successor string) ticket {
	t := ticket{ID: text.NewID()[:8], Project: about.project, Task: about.task.ID}
	members := about.task.Sessions
	if t.Task == "" {
		members = []string{about.session.Ref}
		t.Task = s.board.CurrentID(about.project, about.session.Ref)
	}
	for _, part := range slices.Backward(parts) {
		if part.Ref == successor || !slices.Contains(members, part.Ref) {
			continue
		}
		working, anothers := part.State == model.StateWorking, part.Owner != s.env.Owner
		switch {
		case len(t.Predecessors) > 0 && (working || part.Live() && anothers):
			c.Notice("%s is %s, and keeps its own changes and claims", part.Ref, part.State)
			continue
		case working && anothers:
			c.Notice("%s is at work for %s, and keeps its own changes and claims while it goes on", part.Ref, part.Owner)
		case working:
			c.Notice("%s seems to be at work still; stop it, as there will be no alerts between it and its successor", part.Ref)
		}
		t.Predecessors = append(t.Predecessors, part.Ref)
	}
	return t
}

func (s *Service) issue(t ticket, agent string) error {
	if agent != "" {
		s.env.Report(s.launches.Set(launchKey{t.Project, agent}, launch{t.ID, time.Now()}))
	}
	return s.tickets.Set(t.ID, t)
}

// isLaunching reports whether a session is likely to be about to get a brief.
func (s *Service) isLaunching(session model.Session) bool {
	last, _ := s.launches.Get(launchKey{session.ProjectID, session.Agent})
	t, issued := s.tickets.Get(last.Ticket)
	return issued && !t.Redeemed && time.Since(last.Time) < launchWindow
}

// OfferTask words the start hook's offer, when a queued task is ready or exactly one of the owner's tasks is open.
func (s *Service) OfferTask(session model.Session) string {
	if session.Rounds > 1 || s.isLaunching(session) {
		return ""
	}
	all := s.deps.Tasks.Standing(session.ProjectID)
	if ready := tasks.Ready(all); len(ready) > 0 {
		return fmt.Sprintf("%s The queue here has %s ready. Only if the user wants you to work on it, call next_task.",
			model.Marker, text.Count(len(ready), "task"))
	}
	open := model.Filter(all, func(task api.Task) bool { return task.Owner == s.env.Owner && !task.Done && !task.Queued })
	if len(open) != 1 || slices.Contains(open[0].Sessions, session.Ref) ||
		s.deps.Gate.Silenced(session.ProjectID, s.deps.Gate.GoalSources(session.ProjectID, open[0].ID)) != "" {
		return ""
	}
	name, handle := text.Inline(open[0].Name, 60), open[0].Handle()
	return fmt.Sprintf("%s The task %s is open here. Only if the user wants to continue it, "+
		"call session_task_resume or run `agentsync resume %s`.", model.Marker, name, handle)
}

// Update hands work over to the sessions in whose transcripts a brief has appeared.
func (s *Service) Update(update index.Update) {
	for _, entry := range update.Entries {
		if entry.Kind != model.EntryInjected {
			continue
		}
		if _, rest, stamped := strings.Cut(entry.Text, stampOpening); stamped {
			id, _, _ := strings.Cut(rest, ")")
			s.env.Report(s.redeem(id, entry.Ref))
		}
	}
}

// redeem uses a ticket up only once its handover is stored.
func (s *Service) redeem(id, successor string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	successor = cmp.Or(s.unredeemed[id], successor) // the first to show it keeps its place
	delete(s.unredeemed, id)
	t, issued := s.tickets.Get(id)
	if !issued || t.Redeemed || successor == t.Issuer || slices.Contains(t.Predecessors, successor) {
		return nil
	}
	if err := s.handOver(t, successor); err != nil {
		s.unredeemed[id] = successor
		return fmt.Errorf("hand work over to %s: %w", successor, err)
	}
	t.Redeemed = true
	return s.tickets.Set(id, t)
}

func (s *Service) retryHandovers() {
	s.mu.Lock()
	waiting := maps.Clone(s.unredeemed)
	s.mu.Unlock()
	for id, successor := range waiting {
		s.env.Report(s.redeem(id, successor))
	}
}

// handOver binds the successor to the task, and gives it its predecessors' changes and claims.
func (s *Service) handOver(t ticket, successor string) error {
	if t.Project == "" {
		return nil
	}
	var drafts []model.Draft
	if task, known := s.board.Named(t.Project, t.Task); known {
		drafts = kv.Bind(task, successor)
	}
	for _, ref := range t.Predecessors {
		drafts = append(drafts, kv.Takeovers.Put(model.Takeover{Session: ref, Successor: successor}))
	}
	if s.env.Successors(t.Project)[successor] != "" && len(t.Predecessors) > 0 { // it takes its own work back
		drafts = append(drafts, kv.Takeovers.Put(model.Takeover{Session: successor}))
	}
	return s.env.Bus.Publish(t.Project, drafts...)
}
