package team_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/testkit/testbed"
)

// circle is a hub on which ann was the first to share the shop.
type circle struct {
	t   *testing.T
	hub *hub.Hub
	ann *servicetest.Host
}

func newCircle(t *testing.T, args api.ShareArgs) circle {
	t.Parallel()
	c := circle{t, startHub(t, ""), servicetest.NewOnNATS(t, "ann")}
	servicetest.Must(c.ann.Team.Join(outside(c.ann), api.JoinArgs{Target: tokenFor(c.hub, "ann")}))
	servicetest.Must(c.ann.Team.Share(c.ann.Call(), args))
	c.settle(c.ann)
	return c
}

// settle waits until the hub and a host each have all that the other has.
func (c circle) settle(h *servicetest.Host) {
	testbed.Eventually(c.t, h.Host+" to catch up", func() bool {
		status := h.Team.Relay().Status()
		return status.Current && status.Flushed
	})
}

func (c circle) join(h *servicetest.Host, token string) *servicetest.Host {
	servicetest.Must(h.Team.Join(h.Call(), api.JoinArgs{Target: token}))
	c.settle(h)
	testbed.Eventually(c.t, "the keys of "+h.Host, func() bool {
		cards, _ := h.Team.Relay().Cards(h.Ctx)
		return slices.ContainsFunc(cards, func(card seal.Card) bool { return card.ID() == h.Origin() })
	})
	return h
}

// joined adds a host by a token of the operator's. It shares nothing.
func (c circle) joined(owner string) *servicetest.Host {
	h := c.ann.CloneOnNATS(owner)
	servicetest.Must(h.Team.Join(outside(h), api.JoinArgs{Target: tokenFor(c.hub, owner)}))
	c.settle(h)
	return h
}

// outsider adds a host that shares the shop, and that nobody has admitted.
func (c circle) outsider(owner string) *servicetest.Host {
	return c.join(c.ann.CloneOnNATS(owner), tokenFor(c.hub, owner))
}

// admitted adds a host that ann has admitted.
func (c circle) admitted(owner string) *servicetest.Host {
	h := c.outsider(owner)
	servicetest.Check(c.t, admit(c.ann, h.Origin()))
	c.awaitMembers(h, c.ann, h)
	return h
}

// invited adds a further host of ann's, by a token that she makes in the shop.
func (c circle) invited(args api.InviteArgs) *servicetest.Host {
	h := c.join(c.ann.CloneOnNATS("ann"), servicetest.Must(c.ann.Team.Invite(c.ann.Call(), args)).Token)
	testbed.Eventually(c.t, "the invite to be used", func() bool {
		isOwn := func(on *servicetest.Host) bool {
			own := on.Team.Relay().Rosters().Own
			return own != nil && own.Roster != nil && slices.Contains(idsOn(own.Roster), h.Origin())
		}
		return isOwn(c.ann) && isOwn(h)
	})
	return h
}

func idsOn(roster *seal.Roster) []string {
	return slices.Sorted(slices.Values(model.Map(roster.Hosts(), seal.Member.ID)))
}

// awaitMembers waits until a host's roster of the shop has just some hosts.
func (c circle) awaitMembers(on *servicetest.Host, members ...*servicetest.Host) {
	c.t.Helper()
	want := slices.Sorted(slices.Values(model.Map(members, func(h *servicetest.Host) string { return h.Origin() })))
	testbed.Eventually(c.t, "the roster on "+on.Host, func() bool {
		access := on.Team.Relay().Rosters().Projects[on.Project]
		return access != nil && access.Roster != nil && slices.Equal(idsOn(access.Roster), want)
	})
}

// admit and expel are the commands with the answer yes: they show a fingerprint, and then pass it back.
func admit(by *servicetest.Host, name string) error {
	shown, err := by.Team.Admit(by.Call(), api.RosterArgs{Host: name})
	if err == nil {
		_, err = by.Team.Admit(by.Call(), api.RosterArgs{Host: name, Fingerprint: shown.Fingerprint})
	}
	return err
}

func expel(by *servicetest.Host, name string) error {
	shown, err := by.Team.Expel(by.Call(), api.RosterArgs{Host: name})
	if err == nil {
		_, err = by.Team.Expel(by.Call(), api.RosterArgs{Host: name, Fingerprint: shown.Fingerprint})
	}
	return err
}

func errorOf[T any](_ T, err error) error { return err }

// wantRefusal is servicetest.WantError, or for no words servicetest.Check.
func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if words == "" {
		servicetest.Check(t, err)
	} else {
		servicetest.WantError(t, err, words)
	}
}

var (
	sealed   = api.ShareArgs{Sealed: true}
	reusable = protocol.InviteRequest{Reusable: true}
)

// Ann has sealed the shop, and bob shares it.
func TestWhoIsAdmitted(t *testing.T) {
	t.Parallel()
	type host = *servicetest.Host
	for _, row := range []struct {
		name     string
		do       func(c circle, bob host) error
		admitted bool
		refusal  string
	}{
		{"a host by its name", func(c circle, _ host) error { return admit(c.ann, "bob") }, true, ""},
		{"or by the start of its id",
			func(c circle, bob host) error { return admit(c.ann, bob.Origin()[:6]) }, true, ""},
		{"again after its expulsion", func(c circle, _ host) error {
			return errors.Join(admit(c.ann, "bob"), expel(c.ann, "bob"), admit(c.ann, "bob"))
		}, true, ""},
		{"not before the person has seen its fingerprint", func(c circle, _ host) error {
			return errorOf(c.ann.Team.Admit(c.ann.Call(), api.RosterArgs{Host: "bob"}))
		}, false, ""},
		{"nor with another fingerprint", func(c circle, _ host) error {
			return errorOf(c.ann.Team.Admit(c.ann.Call(), api.RosterArgs{Host: "bob", Fingerprint: "7c1e 90aa"}))
		}, false, "nothing was done"},
		{"nor by a name that two hosts have", func(c circle, _ host) error {
			c.outsider("bob")
			return admit(c.ann, "bob")
		}, false, `several hosts go by "bob"; give an id`},
		{"nor one that has not joined", func(c circle, _ host) error { return admit(c.ann, "eve") },
			false, "no host goes by"},
		{"nor by itself", func(_ circle, bob host) error { return admit(bob, "bob") }, false, "ann (ann) can admit it"},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCircle(t, sealed)
			bob := c.outsider("bob")
			c.awaitMembers(bob, c.ann)
			wantRefusal(t, row.do(c, bob), row.refusal)
			members := []host{c.ann}
			if row.admitted {
				members = append(members, bob)
			}
			c.awaitMembers(c.ann, members...)
			c.awaitMembers(bob, members...)
			servicetest.Want(t, lockedOut(bob) == "", row.admitted)
		})
	}
}

// Each change of a share or a key makes a host write its card again, and an admission often follows one.
func TestAHostIsFoundWhileItsCardIsWrittenAgain(t *testing.T) {
	c := newCircle(t, api.ShareArgs{})
	bob, done := c.outsider("bob"), make(chan struct{})
	go func() {
		defer close(done)
		for range 60 {
			servicetest.Must(bob.Team.Share(bob.Call(), api.ShareArgs{}))
		}
	}()
	for {
		select {
		case <-done:
			return
		default:
			if cards := servicetest.Must(c.ann.Team.Relay().Cards(c.ann.Ctx)); len(cards) != 2 {
				t.Errorf("the hub lists %d hosts", len(cards))
			}
		}
	}
}

// lockedOut is what a host's agents are told of its being no member.
func lockedOut(h *servicetest.Host) string {
	isLock := func(spot api.BlindSpot) bool { return spot.Kind == api.BlindLocked }
	spot, _ := model.Find(h.Team.BlindSpots(h.Project), isLock)
	return spot.Text
}

func TestBothPeopleSeeOneFingerprintAndAnyMemberCanAdmit(t *testing.T) {
	c := newCircle(t, sealed)
	bob, eve := c.admitted("bob"), c.outsider("eve")
	c.awaitMembers(eve, c.ann, bob)
	shown := servicetest.Must(bob.Team.Admit(bob.Call(), api.RosterArgs{Host: "eve"}))
	servicetest.WantText(t, lockedOut(eve), "the fingerprint "+shown.Fingerprint)
	servicetest.Check(t, admit(bob, "eve"))
	c.awaitMembers(c.ann, c.ann, bob, eve)
}

// Ann has sealed the shop, and admitted bob.
func TestWhatEndsAPlaceOnARoster(t *testing.T) {
	t.Parallel()
	type host = *servicetest.Host
	leave := func(h host) error { return errorOf(h.Team.Leave(h.Call(), api.None{})) }
	for _, row := range []struct {
		name    string
		do      func(c circle, bob host) error
		bobIs   api.Access // in ann's list of hosts
		refusal string
	}{
		{"an expulsion", func(c circle, _ host) error { return expel(c.ann, "bob") }, api.AccessExpelled, ""},
		{"leaving, though the host joins again", func(c circle, bob host) error {
			defer c.join(bob, tokenFor(c.hub, "bob"))
			return leave(bob)
		}, api.AccessNone, ""},
		{"a revocation, which counts as an expulsion", func(c circle, bob host) error {
			laptop := c.joined("bob")
			defer c.join(bob, tokenFor(c.hub, "bob"))
			return errorOf(laptop.Team.Revoke(laptop.Call(), protocol.RevokeRequest{Name: bob.Origin()}))
		}, api.AccessExpelled, ""},
		{"not unsharing", func(_ circle, bob host) error { return errorOf(bob.Team.Unshare(bob.Call(), api.None{})) },
			api.AccessMember, ""},
		{"nor an expulsion that was only shown", func(c circle, _ host) error {
			return errorOf(c.ann.Team.Expel(c.ann.Call(), api.RosterArgs{Host: "bob"}))
		}, api.AccessMember, ""},
		{"nor one by the host itself", func(_ circle, bob host) error { return expel(bob, "bob") },
			api.AccessMember, "cannot expel itself"},
		{"nor one by a host that is no member", func(c circle, _ host) error { return expel(c.outsider("eve"), "bob") },
			api.AccessMember, "is not admitted"},
		{"nor one of a mistyped name", func(c circle, _ host) error { return expel(c.ann, "bo") },
			api.AccessMember, "the members are ann (ann), bob (bob)"},
		{"nor a revocation by another person", func(c circle, _ host) error {
			return errorOf(c.ann.Team.Revoke(c.ann.Call(), protocol.RevokeRequest{Name: "bob"}))
		}, api.AccessMember, "may not revoke"},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCircle(t, sealed)
			bob := c.admitted("bob")
			key := func() string { return c.ann.Team.Relay().Rosters().Projects[c.ann.Project].Current() }
			before := key()
			wantRefusal(t, row.do(c, bob), row.refusal)
			if row.bobIs != api.AccessMember {
				c.awaitMembers(c.ann, c.ann)
			}
			hosts := servicetest.Must(c.ann.Team.Hosts(c.ann.Call(), api.None{})).Hosts
			listed, _ := model.Find(hosts, func(host api.TeamHost) bool { return host.Origin == bob.Origin() })
			servicetest.Want(t, listed.Access, row.bobIs)
			servicetest.Want(t, key() == before, row.bobIs == api.AccessMember)
		})
	}
}

func TestAPlainProjectHasNoRosterButThatOfOwnHosts(t *testing.T) {
	c := newCircle(t, api.ShareArgs{OwnLevel: transcripts})
	server := c.invited(api.InviteArgs{})
	ownHosts := func() []string {
		return servicetest.Must(c.ann.Team.Hosts(c.ann.Call(), api.None{})).Shares[0].OwnHosts
	}
	servicetest.WantError(t, admit(c.ann, server.Origin()), "`agentsync share --sealed` seals it")
	servicetest.Want(t, ownHosts(), []string{"ann (ann)"})
	servicetest.Check(t, expel(c.ann, server.Origin()))
	servicetest.Want(t, ownHosts(), nil)
}

// Ann has sealed the shop, and bob shares it for the first time.
func TestWhichRosterANewcomerTakes(t *testing.T) {
	t.Parallel()
	const anns = "ann's"
	for _, row := range []struct {
		name      string
		args      api.ShareArgs
		lockedOut string
		refusal   string
	}{
		{name: "the hub's, though it asked for no seal", lockedOut: "ann (ann) can admit it"},
		{name: "or for one of its own", args: sealed, lockedOut: "ann (ann) can admit it",
			refusal: "another host has sealed it first"},
		{name: "the one that it names", args: api.ShareArgs{Roster: anns}, lockedOut: "ann (ann) can admit it"},
		{name: "and no other", args: api.ShareArgs{Roster: strings.Repeat("a", 32)}, lockedOut: "has no roster for it"},
		{name: "a new one, of itself alone", args: api.ShareArgs{Roster: api.NewRoster}},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCircle(t, sealed)
			c.awaitMembers(c.ann, c.ann)
			bob := c.joined("bob")
			if row.args.Roster == anns {
				row.args.Roster = c.ann.Ground.Bus.Keyring().RosterOf(c.ann.Project)
			}
			wantRefusal(t, errorOf(bob.Team.Share(bob.Call(), row.args)), row.refusal)
			servicetest.Want(t, awaitTerms(t, bob), "summaries sealed")
			if row.lockedOut == "" {
				c.awaitMembers(bob, bob)
			}
			servicetest.WantText(t, lockedOut(bob), row.lockedOut)
			c.awaitMembers(c.ann, c.ann)
		})
	}
}

func TestWhoIsAnswered(t *testing.T) {
	t.Parallel()
	type host = *servicetest.Host
	var (
		toAll     = api.ShareArgs{Level: transcripts}
		toMembers = api.ShareArgs{Level: transcripts, Sealed: true}
		toOwn     = api.ShareArgs{Level: edits, OwnLevel: transcripts}
	)
	for _, row := range []struct {
		name     string
		share    api.ShareArgs
		asker    func(circle) host
		answered bool
	}{
		{"any host, in a plain project", toAll, func(c circle) host { return c.outsider("bob") }, true},
		{"a member, in a sealed one", toMembers, func(c circle) host { return c.admitted("bob") }, true},
		{"and not another host of the hub", toMembers, func(c circle) host { return c.joined("bob") }, false},
		{"an own host, at the own level", toOwn, func(c circle) host { return c.invited(api.InviteArgs{}) }, true},
		{"also a container for all projects", toOwn,
			func(c circle) host { return c.invited(api.InviteArgs{InviteRequest: reusable, AllProjects: true}) }, true},
		{"but not one for a single project", toOwn,
			func(c circle) host { return c.invited(api.InviteArgs{InviteRequest: reusable}) }, false},
		{"nor a host that the operator gave the owner's name", toOwn,
			func(c circle) host { return c.outsider("ann") }, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCircle(t, row.share)
			session := c.ann.Session(c.ann.Dir, "Build the falcon")
			asker := row.asker(c)
			question := []byte(`{"want": "rounds", "session": "` + session.Ref + `"}`)
			if !row.answered {
				_, err := asker.Sharing.Ask(asker.Ctx, c.ann.Project, c.ann.Writer, question)
				servicetest.WantError(t, err, "does not share this session")
				return
			}
			testbed.Eventually(t, "the rounds", func() bool {
				answer, _ := asker.Sharing.Ask(asker.Ctx, c.ann.Project, c.ann.Writer, question)
				return strings.Contains(string(answer), "Build the falcon")
			})
		})
	}
}
