package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

func stateCell(s model.Session) Cell {
	if s.Waiting {
		return Cell{"waiting", Yellow}
	}
	if s.Limited(time.Now()) {
		return Cell{"limited", Yellow}
	}
	return Cell{string(s.State), map[model.State]Style{model.StateWorking: Green, model.StateEnded: Dim, model.StateOffline: Dim}[s.State]}
}

// Listing prints sessions, and says what was left out or could not be read.
func (p Page) Listing(listing api.Listing, caller string) {
	if len(listing.Sessions) == 0 {
		p.Printf("No sessions. `agentsync list --all` shows every project's, and `agentsync agents` which agents were found.")
	} else {
		p.sessionTable(listing.Sessions, caller)
	}
	if shown := len(listing.Sessions); shown < listing.Total {
		hint := p.Hint("list --limit "+strconv.Itoa(listing.Total), "session_list with a limit or a query")
		p.Styled(Dim, "%d of %d shown; %s shows the rest.", shown, listing.Total, hint)
	}
	p.usageLimits(listing.Sessions)
	p.waits(listing.Sessions)
	p.Problems(listing.Problems)
}

// usageLimits says of each session that a limit holds up when it can go on, and how to go on now.
func (p Page) usageLimits(sessions []model.Session) {
	refs := refsOf(sessions)
	for _, s := range sessions {
		if !s.Limited(time.Now()) {
			continue
		}
		until, ref := "", model.ShortRef(s.Ref, refs...)
		if resets := s.UsageLimit.Resets; !resets.IsZero() {
			until = fmt.Sprintf(" until %s (in %s)", resets.Local().Format("Mon 15:04"), text.Span(time.Until(resets)))
		}
		resume := p.Hint("resume "+text.ShellWord(ref)+prefixed(" --in ", s.UsageLimit.ResumeIn), "session_task_resume")
		p.Styled(Yellow, "%s is stopped by a usage limit%s; %s continues it.", ref, until, resume)
	}
}

func (p Page) waits(sessions []model.Session) {
	refs := refsOf(sessions)
	for _, s := range sessions {
		if len(s.WaitsFor) > 0 {
			p.Styled(Yellow, "%s waits for %s.", model.ShortRef(s.Ref, refs...), text.List(s.WaitsFor, 3))
		}
	}
}

func refsOf(sessions []model.Session) []string {
	return model.Map(sessions, func(s model.Session) string { return s.Ref })
}

func (p Page) sessionTable(sessions []model.Session, caller string) {
	refs := refsOf(sessions)
	hosts := slices.ContainsFunc(sessions, func(s model.Session) bool { return s.Remote })
	projects := slices.ContainsFunc(sessions, func(s model.Session) bool { return s.ProjectID != sessions[0].ProjectID })
	var rows [][]Cell
	for i, s := range sessions {
		about := cmp.Or(s.Title, s.Preview, s.Goal)
		if p.ForModel && about != "" {
			about = text.Inline(about, 100)
		}
		about = when(s.Ref == caller, "(you) ") + about
		name := []Cell{{strconv.Itoa(i + 1), Dim}, {model.ShortRef(s.Ref, refs...), Cyan}, stateCell(s)}
		details := Cells(Ago(s.Updated), when(hosts, s.Host), when(projects, s.Project), s.Branch, about)
		rows = append(rows, append(name, details...))
	}
	p.Table([]string{"#", "SESSION", "STATE", "AGE", "HOST", "PROJECT", "BRANCH", "ABOUT"}, 4, rows)
}

// Problems prints what could not be read.
func (p Page) Problems(problems []model.Problem) {
	const shown = 5
	for _, problem := range problems[:min(len(problems), shown)] {
		p.Styled(Yellow, "problem: %s: %s: %s", problem.Agent, text.Line(problem.Path, 300), problem.Reason)
	}
	if len(problems) > shown {
		p.Styled(Yellow, "%s more; `agentsync list --json` has them all.", text.Count(len(problems)-shown, "problem"))
	}
}

// FirstScreen prints which sessions there are, and whether any collide.
func (p Page) FirstScreen(screen api.FirstScreen) {
	p.Styled(Bold, "%s: %s", cmp.Or(screen.Project, "All projects"), text.Count(screen.Total, "session"))
	p.Listing(screen.Listing, screen.Caller)
	p.forUser(screen.Messages)
	if len(screen.Conflicts) > 0 {
		const shown = 3
		p.Printf("")
		p.Styled(Red, "%s; %s has the details.", text.Count(len(screen.Conflicts), "conflict"), p.Hint("conflicts", "list_sessions"))
		for _, c := range screen.Conflicts[:min(len(screen.Conflicts), shown)] {
			p.Printf("  %s  %s  %s", c.Kind, placeOf(c), shortRefs(c.Sessions))
		}
	}
	if screen.Landing != "" {
		p.Printf("")
		p.Printf("%s; %s has the order.", screen.Landing, p.Hint("try", "try_merge"))
	}
	p.openTasks(screen.Tasks)
}

// Transcript prints a session in full.
func (p Page) Transcript(transcript api.Transcript) {
	s := transcript.Session
	p.Styled(Bold, "%s  %s", s.Ref, s.Title)
	p.Styled(Dim, "%s, %s, in %s on %s%s", s.State, text.Count(s.Rounds, "round"), s.Cwd, s.Host, prefixed(", branch ", s.Branch))
	if s.ForkedFrom != "" {
		p.Styled(Dim, "Forked from %s, which has the earlier rounds.", s.ForkedFrom)
	}
	for _, round := range transcript.Rounds {
		p.Printf("")
		p.Round(round)
	}
}

// Round prints one prompt and what followed.
func (p Page) Round(round model.Round) {
	began := when(!round.Time.IsZero(), round.Time.Local().Format("  2006-01-02 15:04"))
	p.Styled(Cyan, "Round %d%s%s", round.Number, began, when(round.TakenBack, "  (taken back)"))
	if round.Question != "" {
		p.Styled(Dim, "Asked: %s", round.Question)
	} else if round.Refused != "" {
		p.Styled(Dim, "Refusing: %s", text.Line(round.Refused, 200))
	}
	p.Styled(Bold, "> %s", strings.ReplaceAll(round.Prompt, "\n", "\n> "))
	for _, image := range round.Images {
		p.Styled(Dim, "  image: %s%s", image.MediaType, prefixed(" ", image.Path))
	}
	if round.Reply != "" {
		p.Printf("%s", round.Reply)
	}
	for _, edit := range round.Edits {
		p.Styled(Green, "  %s %s%s%s", edit.Op, edit.Path, prefixed(" from ", edit.From), prefixed("  ", text.List(edit.Symbols, 6)))
	}
	if round.Stop != nil {
		p.Styled(Yellow, "  cut off: %s", text.Line(string(round.Stop.Kind), 40))
	}
}

// prefixed is prefix and s, or nothing if s is empty.
func prefixed(prefix, s string) string { return when(s != "", prefix+s) }
