package seal

import (
	"errors"
	"testing"
	"time"

	"agentsync/bus/protocol"
)

func (w *world) leave(h *host) { check(w.t, w.log.Add(must(h.Leave()), w.now)) }

func TestAHostThatHasLeftGetsNoLaterKey(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	bob, token := w.admit(ann, "bob"), w.invite(ann, false)
	w.leave(bob)
	// The newcomer starts a key while bob is still listed, and ann another.
	server := w.host("server")
	check(t, server.Accept(token))
	for _, h := range []*host{server, ann} {
		for _, entry := range w.access(h).Roster.entries[3:] {
			if entry.Wraps[bob.id()] != nil {
				t.Errorf("a key was wrapped for bob by %s", entry.signer())
			}
		}
	}
	w.wantMembers(ann, "ann", "server")
}

func TestAnAdmissionDoesNotOutlastTheMembershipThatItWasFor(t *testing.T) {
	w := newWorld(t)
	ann, bob := w.founder(), w.host("bob")
	admit := func() { check(t, ann.Admit(project, must(ReadCard(must(bob.Card("1.0")))).Member)) }
	admit()
	w.departed.Add(protocol.Departure{ID: "1", Of: bob.id()})
	w.wantMembers(ann, "ann")
	w.sync(bob)
	admit()
	w.wantMembers(ann, "ann", "bob")
}

func TestOnlyAMembersFarewellExpels(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	bob, eve := w.admit(ann, "bob"), w.admit(ann, "eve")
	w.sync(eve)
	check(t, eve.Expel(project, bob.id()))
	check(t, ann.Expel(project, eve.id()))
	w.sync(ann)
	w.leave(eve)
	w.wantMembers(ann, "ann", "bob")
}

func TestAHostForOneProjectCannotWidenItsPlace(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	token := must(ann.Invite(Terms{Token: "t", Expires: w.now.Add(time.Hour), Reusable: true, Only: "another"}))
	w.sync(ann)
	box := w.join("box", token)
	w.wantMembers(ann, "ann")
	own, invite := w.sync(ann).Own.Roster, must(parseGrant(token)).identity()
	if !own.Has(box.identity.public.Key) || own.unlock(box.identity).Admitted() || own.unlock(invite).Admitted() {
		t.Fatal("the box is not ann's own, or it or its token has her key")
	}
	for _, signer := range []Identity{box.identity, invite} {
		for _, entry := range []Entry{
			{Add: []Member{w.host("eve").identity.public}},
			{Expel: []string{ann.id()}, Period: &Period{ID: "mine"}},
		} {
			if _, err := own.sign(signer, entry); !errors.Is(err, ErrNotAuthorised) {
				t.Errorf("%+v: %v", entry, err)
			}
		}
	}
}

func TestAnInviteStoredWithoutAnIDEndsWithAnyOfItsMakers(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	must(ann.Invite(Terms{Expires: w.now.Add(time.Hour), Reusable: true}))
	w.wantMembers(ann, "", "ann")
	w.departed.Add(protocol.Departure{ID: "1", Of: "token", Issuer: ann.id()})
	w.wantMembers(ann, "ann")
}
