package hooks_test

import (
	"strings"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

func TestABlindSpotIsToldOnceAndAgainIfItReturns(t *testing.T) {
	f := serve(t)
	session := f.Session(f.Dir, "Add VAT")
	f.Share(model.Terms{Level: model.LevelEdits})
	for _, step := range []struct{ away, told bool }{{true, true}, {true, false}, {false, false}, {true, true}} {
		f.Hub.Away = step.away
		servicetest.Want(t, strings.Contains(f.prompt(session), "no connection to the hub"), step.told)
	}
}
