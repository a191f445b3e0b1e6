package conflicts_test

import (
	"fmt"
	"testing"

	"agentsync/conflicts"
	"agentsync/internal/model"
)

// findAll is Find. It also checks that a focus on each checkout finds just that one's conflicts, alike.
func findAll(t *testing.T, world conflicts.World) []model.Conflict {
	t.Helper()
	all := conflicts.Find(world)
	for _, checkout := range world.Checkouts {
		world.Focus = []string{checkout.ID}
		want := model.Filter(all, func(c model.Conflict) bool {
			return c.Sides[0].Checkout == checkout.ID || c.Sides[1].Checkout == checkout.ID
		})
		if got := conflicts.Find(world); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("with %s in focus:\n got %+v\nwant %+v", checkout.ID, got, want)
		}
	}
	return all
}
