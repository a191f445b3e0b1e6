package faults

import (
	"os"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

// newSealedTeam is newTeam with the shop sealed by ann, and further members.
func newSealedTeam(bed *testbed.Bed, others ...string) (hub *testbed.Hub, hosts []*testbed.Host) {
	hub, hosts = bed.Hub(), []*testbed.Host{bed.Host("ann")}
	hosts[0].Run("join", hub.Invite("ann"), "--sealed")
	for _, name := range others {
		hosts = append(hosts, admit(bed, hub, hosts[0], name))
	}
	return hub, hosts
}

func admit(bed *testbed.Bed, hub *testbed.Hub, by *testbed.Host, name string) *testbed.Host {
	host := bed.Host(name)
	host.Run("join", hub.Invite(name))
	by.Run("share", "--admit", name, "--yes")
	return host
}

func TestKillsAtRandomMomentsInASealedProject(t *testing.T) {
	hub, hosts := newSealedTeam(newBed(t), "bob")
	killAtRandom(t, hub, hosts, 8)
}

func TestASealedProjectOutlastsALostStoreAWipedHubAndAnExpulsionMeanwhile(t *testing.T) {
	bed := newBed(t)
	hub, hosts := newSealedTeam(bed, "bob", "max")
	ann, bob, expelled := hosts[0], hosts[1], hosts[2]
	written := newLedger(t)
	for _, h := range hosts {
		written.write(h)
	}
	written.settle(hosts...)

	bob.Run("node", "stop")
	check(t, os.RemoveAll(bob.State("bus")))
	rewrite(t, bob.State("seals.json"), func(_ string, content []byte) []byte { return content[:len(content)/2] })
	written.settle(ann, bob)

	hub.Wipe("streams", "rosters.jsonl")
	testbed.WantText(t, ann.Run("share", "--expel", "max"), "has yet to confirm")
	before := holdings(t, expelled)
	written.write(ann)
	hub.Restart()
	testbed.Eventually(t, "bob to learn of the expulsion", func() bool {
		team := testbed.JSON[api.Team](bob, "hosts")
		return team.Connected && len(team.Shares[0].Members) == 2
	})
	written.write(bob)
	written.settle(ann, bob, admit(bed, hub, bob, "cy"))
	testbed.Eventually(t, "max to be told", func() bool { return strings.Contains(expelled.Try("conflicts").Stderr, "was expelled") })
	if after := holdings(t, expelled); !slices.Equal(before, after) {
		t.Errorf("the expelled host had %q, and has %q", before, after)
	}
}

func TestWhenEveryMemberLosesItsKeyANewRosterKeepsTheNotes(t *testing.T) {
	bed := newBed(t)
	hub, hosts := newSealedTeam(bed, "bob")
	ann, written := hosts[0], newLedger(t)
	for _, h := range hosts {
		written.try(h, writings[0])
	}
	written.settle(hosts...)
	for _, h := range hosts {
		h.Run("node", "stop")
		check(t, os.Remove(h.State("host.key")))
	}
	testbed.WantText(t, ann.Run("join", hub.Invite("ann")), "this host is not a member")
	ann.Run("share", "--roster", "new")

	cy := admit(bed, hub, ann, "cy")
	testbed.WantText(t, cy.Run("hosts"), "this host is not a member") // it took the hub's first roster
	cy.Run("share", "--roster", testbed.JSON[api.Team](ann, "hosts").Shares[0].Roster)
	written.settle(ann, cy)
}
