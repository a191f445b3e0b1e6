package render

import (
	"os"
	"strings"
	"testing"

	"agentsync/internal/client"
	"agentsync/internal/model"
)

// Both faces word an event that they do not know as a change of state.
func TestEachKindOfEventHasItsWords(t *testing.T) {
	timeline, err := os.ReadFile("../ui/web/views/timeline.js")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range client.TailKinds() {
		var line strings.Builder
		Page{Out: &line}.Event(client.Event{Event: model.Event{Kind: kind, State: model.StateIdle}}, false)
		isStatus := kind == string(model.KindStatus)
		if strings.Contains(line.String(), string(model.StateIdle)) != isStatus {
			t.Errorf("`tail` prints an event of kind %s as %q", kind, line.String())
		}
		if !isStatus && !strings.Contains(string(timeline), `event.kind === "`+kind+`"`) {
			t.Errorf("the dashboard's timeline has no words for an event of kind %s", kind)
		}
	}
}
