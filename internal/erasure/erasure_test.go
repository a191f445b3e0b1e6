package erasure_test

import (
	"context"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/erasure"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

func TestForgettingASessionTakesItsCreditAndClaimsAndLeavesOthers(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	var erased, withdrawn []string
	s := erasure.New(h.Env, erasure.Deps{
		Stores: h.Stores, Sessions: h.Sessions, Checkouts: h.Checkouts, ReleaseClaims: h.Claims.ReleaseAll,
		EraseBus:      func(_ context.Context, refs []string) error { erased = refs; return nil },
		DropImages:    func() error { return nil },
		DropSnapshots: func(_ string, checkouts []string) error { withdrawn = checkouts; return nil },
	})
	gone, kept := h.Session(h.Dir, "A private matter"), h.Session(h.Dir, "Add VAT")
	gone.Edit("cart.go", "return sum", "return sum * 2")
	servicetest.Must(h.Claims.Claim(gone.Call(), api.ClaimArgs{Patterns: []string{"cart.go"}}))

	servicetest.Must(s.Forget(h.Call(), api.ForgetArgs{Target: gone.ID}))
	gone.Prompt("Still here?")
	listed := servicetest.Must(h.Sessions.List(h.Call(), api.ListArgs{})).Sessions
	servicetest.Want(t, len(listed), 1)
	servicetest.Want(t, listed[0].Ref, kept.Ref)
	servicetest.Want(t, erased, []string{gone.Ref})
	servicetest.Want(t, withdrawn, []string{h.CheckoutID(h.Dir)})
	servicetest.Want(t, len(h.Claims.Leases(h.Project)), 0)
	servicetest.Want(t, kv.Changes.Values(h.View, h.Project)[0].Touched, nil)

	servicetest.Want(t, servicetest.Must(s.Forget(h.Call(), api.ForgetArgs{Target: "shop"})), api.Forgotten{Project: "shop", Sessions: []string{kept.Ref}})
}
