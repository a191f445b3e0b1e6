package handoff

import (
	"fmt"
	"slices"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// gatherer collects the sessions of one piece of work.
type gatherer struct {
	*Service
	call    *service.Call
	project string
	latest  int // how many rounds of each to read; 0 for all
	parts   []Part
	seen    map[string]bool
	// forked says when the work left a session, of which only the past counts.
	forked map[string]time.Time
}

func (s *Service) newGatherer(c *service.Call, project string, latest int) *gatherer {
	return &gatherer{Service: s, call: c, project: project, latest: latest, seen: map[string]bool{}, forked: map[string]time.Time{}}
}

// gather collects all that a brief of a task or a session is made from.
func (s *Service) gather(c *service.Call, about subject, latest int) (work Work, err error) {
	if about.project != "" {
		s.deps.Checkouts.Inspect(c, about.project, false)
	}
	g := s.newGatherer(c, about.project, latest)
	if err := g.addAll(about); err != nil {
		return work, err
	}
	work = Work{Task: about.task.Name, Goal: about.task.Goal, Parts: g.parts, Handle: about.task.Handle()}
	if work.Task == "" {
		work.Handle = work.Parts[len(work.Parts)-1].Handle
	}
	if about.project != "" && (about.project != c.Project.ID || c.Request.Project != "") {
		work.Flags = " --project " + about.project
	}
	refs := refsOf(work.Parts, g.forked)
	projects := s.projectsAround(c, about.project, refs)
	for _, project := range projects {
		work.Notes = append(work.Notes, g.notes(project, about.task.ID)...)
	}
	work.Conflicts, err = s.conflictsAmong(c, projects, refs)
	return work, err
}

func (g *gatherer) addAll(about subject) error {
	members := []model.Session{about.session}
	if about.task.Name != "" {
		members = model.Map(about.task.Sessions, g.session)
	}
	for _, member := range members {
		g.seen[member.Ref] = true
	}
	slices.SortStableFunc(members, func(a, b model.Session) int { return a.Updated.Compare(b.Updated) })
	for _, member := range members {
		if err := g.add(member); err != nil {
			return err
		}
	}
	return nil
}

// projectsAround adds to a project that is a plain folder the repositories in
// which its sessions worked, as one does that was started above them.
func (s *Service) projectsAround(c *service.Call, project string, refs []string) []string {
	projects := []string{project}
	for _, ref := range refs {
		if session, _ := s.deps.Sessions.Get(ref); len(session.Roots) > 1 && !git.Locate(session.Roots[0]).InGit() {
			projects = model.Union(projects, session.Projects...)
		}
	}
	for _, other := range projects[1:] {
		s.deps.Checkouts.Inspect(c, other, false)
	}
	return projects
}

// conflictsAmong returns the conflicts that any of the sessions is party to.
func (s *Service) conflictsAmong(c *service.Call, projects, refs []string) ([]model.Conflict, error) {
	among := []model.Conflict{}
	for _, project := range projects {
		if project == "" {
			continue
		}
		all, err := s.deps.Alerts.Conflicts(c, project)
		if err != nil {
			return nil, err
		}
		among = append(among, model.Filter(all, func(conflict model.Conflict) bool { return model.Intersects(conflict.Sessions, refs) })...)
	}
	return among, nil
}

// refsOf lists the parts' sessions, less those that a fork left behind.
func refsOf(parts []Part, forked map[string]time.Time) (refs []string) {
	for _, part := range parts {
		if _, left := forked[part.Ref]; !left {
			refs = append(refs, part.Ref)
		}
	}
	return refs
}

// session returns one with only a ref if no store and no host has it any more.
func (g *gatherer) session(ref string) model.Session {
	found, err := g.deps.Sessions.WithPrefix(g.call.Ctx, ref)
	g.env.Report(err)
	if i := slices.IndexFunc(found, func(m model.Session) bool { return m.Ref == ref }); i >= 0 {
		return found[i]
	}
	return model.Session{Ref: ref, State: model.StateEnded}
}

// add puts a session after those that it inherited from: the parent of a fork,
// and the sessions that it took over.
func (g *gatherer) add(session model.Session) error {
	part, err := g.read(session)
	if err != nil {
		return err
	}
	var earlier []string
	if parent := session.ForkedFrom; parent != "" && !g.seen[parent] {
		earlier = append(earlier, parent)
		g.forked[parent] = session.Updated
		if len(part.Transcript) > 0 {
			g.forked[parent] = part.Transcript[0].Time
		}
	}
	for _, takeover := range kv.Takeovers.Where(g.env.View, g.project, func(t model.Takeover) bool { return t.Successor == session.Ref }) {
		earlier = append(earlier, takeover.Value.Session)
	}
	for _, ref := range earlier {
		if g.seen[ref] {
			continue
		}
		g.seen[ref] = true
		if err := g.add(g.session(ref)); err != nil {
			return err
		}
	}
	g.parts = append(g.parts, part)
	return nil
}

func (g *gatherer) read(session model.Session) (part Part, err error) {
	part = Part{Session: session, Handle: g.deps.Sessions.ShortRef(g.call.Ctx, session)}
	part.Summary, _ = g.env.View.SummaryOf(session)
	if session.Agent == "" {
		part.Missing = fmt.Sprintf("Only the notes of %s are left: no store here holds it, and no host has shared it lately.", session.Ref)
		return part, nil
	}
	latest, until := g.latest, g.forked[session.Ref]
	if !until.IsZero() {
		latest = 0
	}
	part.Transcript, part.Unread, err = g.latestRounds(g.call, session, latest)
	if err != nil && !session.Remote {
		return part, err
	}
	part.Missing = g.missing(part, err)
	credited := g.creditedFiles(session)
	if !until.IsZero() && session.Updated.After(until) { // it went on without the fork
		part.Transcript = slices.DeleteFunc(part.Transcript, func(round model.Round) bool { return !round.Time.Before(until) })
		part.Updated, part.Rounds = until, len(part.Transcript)
		part.Summary, part.Todos, credited = model.Summary{}, nil, nil
	}
	part.Files = mergeFiles(EditedFiles(part.Transcript), credited)
	if part.Commits, err = g.commitsDuring(g.call.Ctx, part.Session); err != nil {
		g.call.Notice("the commits of %s are not known: %v", part.Handle, err)
	}
	return part, nil
}

// missing says which of a part's rounds could not be read, given the error of reading them.
func (g *gatherer) missing(part Part, err error) string {
	switch unsent := part.Rounds - len(part.Transcript); {
	case err != nil:
		return "Prompts, replies, commands and images: " + err.Error()
	case part.Remote && unsent > 0:
		return fmt.Sprintf("%s of %s, which are on %s", text.Count(unsent, "earlier round"), part.Handle, part.Host)
	case part.Remote:
		return ""
	}
	if trimmed, _ := g.deps.Stores.Index.Trimmed(g.call.Ctx, part.Ref); trimmed {
		return fmt.Sprintf("The older rounds of %s: the index dropped them to stay within index.max_megabytes.", part.Handle)
	}
	return ""
}

// notes returns those of the sessions, of their tasks and of the project.
func (g *gatherer) notes(project, task string) []model.Note {
	taskIDs := []string{task}
	if task == "" {
		for _, bound := range g.board.Of(project, g.parts[len(g.parts)-1].Ref) {
			taskIDs = append(taskIDs, bound.ID)
		}
	}
	return g.board.Notes(project, func(note model.Note) bool {
		until := g.forked[note.Session]
		ofProject := note.Session == "" && note.Task == ""
		ofTask := note.Task != "" && slices.Contains(taskIDs, note.Task)
		return ofProject || ofTask || g.seen[note.Session] && (until.IsZero() || note.Created.Before(until))
	})
}
