package tasks_test

import (
	"testing"
	"testing/synctest"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

func claim(h *servicetest.Host, s *servicetest.Session, seconds int, patterns ...string) ([]api.Lease, error) {
	list, err := h.Claims.Claim(s.Call(), api.ClaimArgs{Patterns: patterns, Seconds: seconds})
	return list.Claims, err
}

func TestAClaimHoldsUntilItIsReleased(t *testing.T) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	first, second := h.Session(h.Dir, "Add VAT"), h.Session(h.Dir, "Fix discounts")
	servicetest.Must(claim(h, first, 0, "cart.go:Total", "docs/**"))
	servicetest.Must(claim(h, second, 0, "cart.go:Discount"))
	_, err := claim(h, second, 0, "docs/vat.md")
	servicetest.WantError(t, err, first.Ref+" on ann holds")
	servicetest.Must(h.Claims.Release(first.Call(), api.ClaimArgs{Patterns: []string{"docs/**"}}))
	servicetest.Must(claim(h, second, 0, "docs/vat.md"))
	servicetest.Want(t, h.Claims.Leases(h.Project)[1].Patterns, []string{"cart.go:Total"})
}

func TestAClaimRenewsOnlyWhileItsSessionWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		s := h.Session(h.Dir, "Add VAT")
		h.Claims.Start()
		servicetest.Must(claim(h, s, 10, "cart.go"))
		time.Sleep(time.Minute)
		servicetest.Want(t, len(h.Claims.Leases(h.Project)), 1)
		s.Reply("Done.")
		time.Sleep(12 * time.Second)
		servicetest.Want(t, len(h.Claims.Leases(h.Project)), 0)
		servicetest.Want(t, kv.Claims.Values(h.View, h.Project)[0].Released, true)
	})
}

func TestAProvisionalClaimLosesToOneThatReachedTheHubFirst(t *testing.T) {
	t.Parallel()
	ann := servicetest.New(t, "ann")
	bob := ann.Teammate("bob", model.LevelEdits)
	ann.Hub.Away = true
	mine, theirs := ann.Session(ann.Dir, "Add VAT"), bob.Session(bob.Dir, "Fix totals")
	servicetest.Want(t, servicetest.Must(claim(ann, mine, 0, "cart.go"))[0].Provisional, true)

	bob.Publish(kv.Claims.Put(model.Claim{ID: "rival", Holder: theirs.Ref, Patterns: []string{"*.go"}, Seconds: 600}))
	ann.Claims.NoteOrder(kv.Claims.All(ann.View, ann.Project)[1].Fact, 1)
	texts, release := ann.Claims.Lost(ann.Project, mine.Ref)
	servicetest.WantText(t, texts[0], "Your claim on cart.go is void: "+theirs.Ref)
	release()
	texts, _ = ann.Claims.Lost(ann.Project, mine.Ref)
	servicetest.Want(t, texts, nil)
}
