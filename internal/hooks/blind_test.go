package hooks_test

import (
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testkit/servicetest"
)

func TestABlindSpotIsToldOnceAndAgainIfItReturns(t *testing.T) {
	f := serve(t)
	session := f.Session(f.Dir, "Add VAT")
	away := []api.BlindSpot{{Kind: api.BlindAway, Text: "no connection to the hub"}}
	for _, step := range []struct {
		spots []api.BlindSpot
		told  bool
	}{{away, true}, {away, false}, {nil, false}, {away, true}} {
		*f.blind = step.spots
		servicetest.Want(t, strings.Contains(f.prompt(session), "no connection to the hub"), step.told)
	}
}
