package node

import (
	"cmp"
	"math"
	"slices"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/model"
	"agentsync/kv"
)

// claim is a claim that has neither expired nor been released.
type claim struct {
	conflicts.Lease
	fact  model.Fact
	own   bool
	order uint64 // its place on the hub; math.MaxUint64 until it is there
	// lostTo is the earlier claim that overlaps it, if there is one.
	lostTo *claim
}

func orderMemo(writer, id string) string { return "order " + writer + id }

// noteOrder keeps the first place that the hub gave a claim: renewals come later.
func (n *node) noteOrder(fact model.Fact, order uint64) {
	var earlier uint64
	if name := orderMemo(fact.Writer(), fact.Key); !n.bus.Memo().Get(name, &earlier) {
		n.report(n.bus.Memo().Set(n.ctx, name, order))
	}
}

// claims returns a project's claims, earliest first. Of two that overlap, the
// one that reached the hub first holds.
func (n *node) claims(project string, now time.Time) []*claim {
	items := kv.Claims.Where(n.view, project, func(c model.Claim) bool { return !c.Released })
	if len(items) == 0 {
		return nil
	}
	line := conflicts.World{Heirs: n.heirs(project), Sessions: map[string]model.Session{}}
	for _, session := range n.view.Roster(project, now) {
		line.Sessions[session.Ref] = session
	}
	var all []*claim
	for _, item := range items {
		c := &claim{Lease: conflicts.Lease{Claim: item.Value, Host: item.Fact.Host}, fact: item.Fact, own: item.Own, order: math.MaxUint64}
		c.Expires, c.Holder = item.Fact.Received.Add(time.Duration(c.Seconds)*time.Second), line.Heir(c.Holder)
		n.bus.Memo().Get(orderMemo(item.Fact.Writer(), c.ID), &c.order)
		if now.Before(c.Expires) && line.Sessions[c.Holder].State != model.StateEnded {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b *claim) int { return cmp.Compare(a.order, b.order) })
	for i, c := range all {
		if at := slices.IndexFunc(all[:i], func(earlier *claim) bool {
			return earlier.lostTo == nil && earlier.Holder != c.Holder && conflicts.Clash(earlier.Patterns, c.Patterns)
		}); at >= 0 {
			c.lostTo = all[at]
		}
	}
	return all
}

// leases returns the claims that hold.
func (n *node) leases(project string, now time.Time) []conflicts.Lease {
	var leases []conflicts.Lease
	for _, c := range n.claims(project, now) {
		if c.lostTo == nil {
			leases = append(leases, c.Lease)
		}
	}
	return leases
}
