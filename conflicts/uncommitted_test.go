package conflicts_test

import (
	"testing"

	"agentsync/conflicts"
	"agentsync/internal/model"
)

func TestUncommittedWorkIsHeldByTheSessionInItsAuthorsTerminal(t *testing.T) {
	world := conflicts.World{Sessions: map[string]model.Session{"live": {Ref: "live", State: model.StateIdle}}}
	for ref, next := range map[string]string{
		"cleared": "live", "cleared twice": "cleared", "just left": "unlisted", "quit": "", "cleared, then quit": "quit", "circle": "circle",
	} {
		world.Sessions[ref] = model.Session{Ref: ref, State: model.StateEnded, ReplacedBy: next}
	}
	for author, want := range map[string]string{
		"cleared": "live", "cleared twice": "live", "just left": "just left", "quit": "", "cleared, then quit": "", "circle": "",
	} {
		if got, _ := world.Holder(model.Part{By: author}, "other"); got != want {
			t.Errorf("the work of %q is held by %q, want %q", author, got, want)
		}
	}
	if holder, isOther := world.Holder(model.Part{By: "cleared"}, "live"); isOther {
		t.Errorf("%q is kept from the work in its own terminal", holder)
	}
}
