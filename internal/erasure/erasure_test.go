package erasure_test

import (
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

func TestForgettingASessionTakesItsCreditAndClaimsAndLeavesOthers(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	gone, kept := h.Session(h.Dir, "A private matter"), h.Session(h.Dir, "Add VAT")
	gone.Edit("cart.go", "return sum", "return sum * 2")
	servicetest.Must(h.Claims.Claim(gone.Call(), api.ClaimArgs{Patterns: []string{"cart.go"}}))
	h.Publish(kv.Snapshots.Put(model.SharedSnapshot{Checkout: h.CheckoutID(h.Dir), Part: "0"}))

	servicetest.Must(h.Erasure.Forget(h.Call(), api.ForgetArgs{Target: gone.ID}))
	gone.Prompt("Still here?")
	listed := servicetest.Must(h.Sessions.List(h.Call(), api.ListArgs{})).Sessions
	servicetest.Want(t, len(listed), 1)
	servicetest.Want(t, listed[0].Ref, kept.Ref)
	servicetest.Want(t, h.Store.Erased(), []string{gone.Ref})
	servicetest.Want(t, kv.Snapshots.Values(h.View, h.Project), nil)
	servicetest.Want(t, len(h.Claims.Leases(h.Project)), 0)
	servicetest.Want(t, kv.Changes.Values(h.View, h.Project)[0].Touched, nil)

	servicetest.Want(t, servicetest.Must(h.Erasure.Forget(h.Call(), api.ForgetArgs{Target: "shop"})), api.Forgotten{Project: "shop", Sessions: []string{kept.Ref}})
}
