package client

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/internal/model"
)

// Event is one line of the timeline.
type Event struct {
	model.Event

	own     bool // from this node, so its Time is on this machine's clock
	arrival int  // orders events of one time
}

func eventOf(fact model.Fact) (model.Event, bool) {
	if fact.Kind == model.KindEdit {
		event := skimEdit(fact)
		return event, event.Path != ""
	}
	return fact.Event()
}

// skimEdit is Fact.Event for an edit, as nearly all events are. Without it, Tail takes 1.4 times as long
// to replay 20,000 edits.
func skimEdit(fact model.Fact) model.Event {
	// A copy of the host, or an event would keep its whole message in memory.
	e := model.Event{Kind: string(model.KindEdit), Time: fact.Time, Host: strings.Clone(fact.Host), Symbols: []string{}}
	gjson.ParseBytes(fact.Data).ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "session":
			e.Session = value.Str
		case "path":
			e.Path = value.Str
		case "op":
			e.Op = model.Op(value.Str)
		case "from":
			e.From = value.Str
		case "time":
			e.Time, _ = time.Parse(time.RFC3339, value.Str)
		case "symbols":
			for _, symbol := range value.Array() {
				e.Symbols = append(e.Symbols, symbol.Str)
			}
		}
		return true
	})
	return e
}
