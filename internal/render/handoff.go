package render

import (
	"cmp"
	"slices"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Brief prints a brief as a model would get it.
func (p Page) Brief(brief api.Brief) { p.Printf("%s", strings.TrimSuffix(brief.Text, "\n")) }

// Last prints a session's latest rounds, with its prompts word for word.
func (p Page) Last(last api.Transcript) {
	s := last.Session
	p.Styled(Bold, "%s: the last %d of %s", s.Ref, len(last.Rounds), text.Count(max(s.Rounds, len(last.Rounds)), "round"))
	for _, round := range last.Rounds {
		p.Styled(Cyan, "\nRound %d, the user:", round.Number)
		p.words(Bold, round.Prompt)
		for _, image := range round.Images {
			p.Printf("Image: %s", cmp.Or(strings.ReplaceAll(image.Path, "\n", " "), "not on this host"))
		}
		if round.Reply != "" {
			p.Styled(Cyan, "The reply:")
			p.words(Normal, round.Reply)
		}
	}
}

// words prints what someone wrote: quoted for a model, and for a person as it
// is, so that it can be copied.
func (p Page) words(style Style, words string) {
	if p.ForModel {
		words = text.Quote(words)
	}
	p.Styled(style, "%s", words)
}

// Summary prints a session's summary, and who wrote it.
func (p Page) Summary(s api.SessionSummary) {
	p.Styled(Bold, "%s  %s on %s", s.Session, s.SessionState, s.Host)
	box := map[bool]string{false: "[ ] ", true: "[x] "}
	todos := model.Map(s.Todos, func(todo model.Todo) string { return box[todo.Done] + todo.Text })
	files := s.Files
	if s.MoreFiles > 0 {
		rest := "and " + text.Count(s.MoreFiles, "other") + "; see " + p.Hint("show "+text.ShellWord(s.Session), "")
		files = append(slices.Clip(files), rest)
	}
	var conflicts []string
	for _, c := range s.Conflicts {
		conflicts = append(conflicts, string(c.Kind)+"  "+placeOf(c)+"  "+shortRefs(c.Sessions))
	}
	p.field("Goal", s.Goal)
	p.field("State", s.State)
	p.field("Latest request", s.LatestRequest)
	p.field("Latest reply", s.LatestReply)
	p.field("Decisions", s.Decisions...)
	p.field("Files", files...)
	p.field("To-dos", todos...)
	p.field("Next steps", s.NextSteps...)
	p.field("Conflicts", conflicts...)
	switch {
	case !s.ByModel:
		p.Styled(Dim, "Extracted without a model: %s.", s.Why)
	case s.Stale:
		rounds, why := text.Count(s.Rounds, "round"), prefixed(", and ", s.Why)
		p.Styled(Dim, "Written by a model after %s; the session has moved on since%s.", rounds, why)
	default:
		p.Styled(Dim, "Written by a model.")
	}
}

// field prints a label with a line for each value, or nothing if there is none.
func (p Page) field(label string, values ...string) {
	for _, value := range values {
		if value != "" {
			p.Printf("%-15s %s", label, text.Line(value, 1000))
			label = ""
		}
	}
}
