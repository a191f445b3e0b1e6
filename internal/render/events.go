package render

import (
	"fmt"
	"time"

	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Event prints one line of the timeline.
func (p Page) Event(event client.Event, withProject bool) {
	style, what := Dim, string(event.State)
	others := shortRefs(event.Sessions[min(len(event.Sessions), 1):])
	files, symbols := text.Count(event.Files, "file"), prefixed(": ", text.List(event.Symbols, 5))
	switch event.Kind {
	case "edit":
		style, what = Green, string(event.Op)+" "+event.Path+prefixed(" from ", event.From)+symbols
	case "conflict":
		style, what = Red, fmt.Sprintf("%s conflict with %s in %s%s", event.Conflict, others, event.Path, symbols)
	case "cleared":
		style, what = Normal, fmt.Sprintf("cleared the %s conflict with %s in %s", event.Conflict, others, event.Path)
	case "commit":
		style, what = Normal, fmt.Sprintf("commit %s of %s%s", event.Commit, files, prefixed(" on ", event.Branch))
	case "landed":
		style, what = Bold, fmt.Sprintf("landed %s%s on %s", files, prefixed(" from ", event.Branch), event.Target)
	case "task":
		style, what = Cyan, "task "+text.Inline(event.Task, 100)+" "+event.Action
	case "message":
		style, what = Yellow, "to "+model.ShortRef(event.To)+": "+event.Text
	}
	where := event.Host + when(withProject, " "+event.Project)
	_, _ = fmt.Fprintf(p.Out, "%s  %s  %s  %s\n", p.paint(Dim, event.Time.Local().Format(time.TimeOnly)), text.Line(where, 100),
		p.paint(Cyan, text.Line(model.ShortRef(event.Session), 100)), p.paint(style, text.Line(what, 300)))
}
