package seal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

const project = "00000000000000aa"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world is a hub's log and a clock, with hosts that take turns.
type world struct {
	t        testing.TB
	log      Log
	now      time.Time
	departed Departures
}

type host struct {
	*Keyring
	listed map[string]Member
}

func newWorld(t testing.TB) *world { return &world{t: t, now: time.Now()} }

func (w *world) host(name string) *host {
	seed := sha256.Sum256([]byte(name))
	identity := NewIdentity(must(protocol.KeyFromSeed(seed[:])), name, name)
	keyring, err := OpenKeyring(filepath.Join(w.t.TempDir(), File), identity, &safewrite.Guard{})
	check(w.t, err)
	return &host{Keyring: keyring}
}

func (h *host) id() string { return h.identity.public.ID() }

// sync lets a host write all that is due, as the relay would.
func (w *world) sync(h *host) *View {
	w.t.Helper()
	for range 10 {
		view, err := h.Reconcile(Situation{
			Log: &w.log, Shares: []model.Share{{Project: project}}, Departures: w.departed, Listed: h.listed, Now: w.now,
		})
		check(w.t, err)
		if !view.Unsettled() {
			return view
		}
		entries := view.Missing
		if entries == nil {
			entries = []*Entry{view.Due}
		}
		for _, entry := range entries {
			check(w.t, w.log.Add(entry.Message(), w.now))
		}
	}
	w.t.Fatal("the host goes on writing")
	return nil
}

func (w *world) access(h *host) *Access { return w.sync(h).Projects[project] }

func (w *world) founder() *host {
	ann := w.host("ann")
	check(w.t, ann.Seal(project))
	w.sync(ann)
	return ann
}

func (w *world) admit(by *host, name string) *host {
	h := w.host(name)
	check(w.t, by.Admit(project, h.identity.public))
	w.sync(by)
	return h
}

func (w *world) invite(by *host, reusable bool) string {
	word, err := by.Invite(Terms{Token: "token", Expires: w.now.Add(time.Hour), Reusable: reusable})
	check(w.t, err)
	w.sync(by)
	return word
}

func (w *world) join(name, grant string) *host {
	h := w.host(name)
	check(w.t, h.Accept(grant))
	w.sync(h)
	return h
}

func (w *world) wantMembers(h *host, want ...string) {
	w.t.Helper()
	var got []string
	for _, member := range w.access(h).Roster.Members() {
		got = append(got, member.Host) // "" for an invite
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the members are %q, want %q", got, want)
	}
}

func TestANewcomerReadsThePastAndAnExpelledHostNothingNew(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	expelled := Audience{w.access(w.admit(ann, "max"))}
	past := must(Audience{w.access(ann)}.Seal("here", "", []byte("past")))
	check(t, ann.Expel(project, w.host("max").id()))
	present := must(Audience{w.access(ann)}.Seal("here", "", []byte("present")))
	newcomer := Audience{w.access(w.admit(ann, "cy"))}

	for want, box := range map[string]Box{"past": past, "present": present} {
		if got, err := newcomer.Open("here", "", box); string(got) != want {
			t.Errorf("the newcomer reads %q, %v", got, err)
		}
	}
	if _, err := expelled.Open("here", "", present); !errors.Is(err, ErrUnknownKey) {
		t.Errorf("the expelled host: %v", err)
	}
	for _, elsewhere := range [][2]string{{"there", ""}, {"here", "label"}} {
		if _, err := newcomer.Open(elsewhere[0], elsewhere[1], present); !errors.Is(err, ErrTampered) {
			t.Errorf("at %q: %v", elsewhere, err)
		}
	}
}

func TestOnlyAMemberChangesARoster(t *testing.T) {
	for _, name := range []string{"stranger", "max"} {
		w := newWorld(t)
		ann := w.founder()
		beforeExpulsion := w.access(w.admit(ann, "max")).Roster.head()
		check(t, ann.Expel(project, w.host("max").id()))
		afterExpulsion := w.access(ann).Roster.head()

		// The forgeries come first on a hub that shows nothing else.
		w.log = Log{}
		forger := w.host(name).identity
		for _, prev := range []string{beforeExpulsion, afterExpulsion} {
			signed := must(forger.sign("roster", Entry{Prev: prev, Add: []Member{w.host("eve").identity.public}}))
			check(t, w.log.Add(must(parseEntry(signed)).Message(), w.now))
		}
		w.wantMembers(ann, "ann")
		if refused := slices.Collect(maps.Values(w.sync(ann).Refused)); !slices.Equal(refused, []error{ErrNotAuthorised, ErrNotAuthorised}) {
			t.Errorf("%s: refused %v", name, refused)
		}
	}
}

func TestARemovalMustStartANewKey(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	bob := w.admit(ann, "bob")
	roster := w.access(ann).Roster
	entry := must(parseEntry(must(ann.identity.sign("roster", Entry{Prev: roster.head(), Expel: []string{bob.id()}}))))
	if err := roster.check(entry); !errors.Is(err, protocol.ErrMalformed) {
		t.Fatalf("got %v", err)
	}
}

func TestAnInviteAdmitsItsHolderForAsLongAsItIsGood(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	once, many := w.invite(ann, false), w.invite(ann, true)
	for _, step := range []struct {
		name, grant string
		later       time.Duration
		admitted    bool
	}{{"server", once, 0, true}, {"thief", once, 0, false}, {"box1", many, 0, true}, {"box2", many, 0, true}, {"late", many, 2 * time.Hour, false}} {
		w.now = w.now.Add(step.later)
		w.sync(ann)
		if got := w.access(w.join(step.name, step.grant)).Admitted(); got != step.admitted {
			t.Errorf("%s: admitted is %v", step.name, got)
		}
	}
	w.wantMembers(ann, "ann", "box1", "box2", "server")
}

func TestAnInvitesHolderTrustsOnlyItsMakersRoster(t *testing.T) {
	w := newWorld(t)
	grant := w.invite(w.founder(), false)
	w.log = Log{}
	operator := w.host("operator")
	check(t, operator.Seal(project))
	w.sync(operator)
	w.admit(operator, "server")
	if access := w.access(w.join("server", grant)); access == nil || access.Admitted() {
		t.Fatalf("the newcomer has %+v", access)
	}
}

func TestAnExpelledHostComesBackByNoInviteAndNoStandIn(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	bob := w.admit(ann, "bob")
	w.sync(bob)
	token := w.invite(ann, true)
	box := w.join("box", token)
	made := w.invite(box, false)
	w.sync(bob)
	check(t, bob.Expel(project, box.id()))
	w.sync(bob)

	// To ann it is still her own, and so is whatever it adds.
	w.join("by its token", token)
	w.join("by its invite", made)
	w.join("by a new invite", w.invite(box, false))
	w.wantMembers(ann, "ann", "bob")
}

func TestTheHubsRevocationExpelsAndHoldsUntilThen(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	w.departed.Add(protocol.Departure{ID: "1", Of: w.admit(ann, "max").id(), Revoked: true})
	view := must(ann.Reconcile(Situation{Log: &w.log, Shares: []model.Share{{Project: project}}, Departures: w.departed}))
	if view.Team(project).Writable() {
		t.Fatal("ann may write under the revoked host's key")
	}
	w.wantMembers(ann, "ann")
}

func TestAListedHostIsOwnForAsLongAsItIsListed(t *testing.T) {
	w := newWorld(t)
	ann, server := w.founder(), w.host("server")
	w.invite(ann, false)
	for _, listed := range []bool{true, false, true} {
		ann.listed = map[string]Member{}
		if listed {
			ann.listed[server.id()] = server.identity.public
		}
		own := w.sync(ann).Own.Roster.ID()
		if got := w.sync(server).Personal[own].Admitted(); got != listed {
			t.Fatalf("listed is %v, and admitted %v", listed, got)
		}
	}
}

func TestTheKeyringOutlastsARestartAndDamageUnsealsNothing(t *testing.T) {
	w := newWorld(t)
	ann := w.founder()
	before := w.access(ann)
	ann.Keyring = must(OpenKeyring(ann.path, ann.identity, ann.guard))
	w.log = Log{}
	if after := w.access(ann); after.Current() != before.Current() {
		t.Fatalf("the key was %s, and is %s", before.Current(), after.Current())
	}
	for _, damaged := range []string{"", "{", `{"projects": {"p": null}}`, string(bytes.Replace(ann.onDisk, []byte("ann"), []byte("eve"), 1))} {
		check(t, os.WriteFile(ann.path, []byte(damaged), 0o600))
		keyring := must(OpenKeyring(ann.path, ann.identity, ann.guard))
		view := must(keyring.Reconcile(Situation{Log: &Log{}, Shares: []model.Share{{Project: project, Sealed: true}}}))
		if team := view.Team(project); len(team) == 0 || team.Writable() {
			t.Errorf("with a keyring of %.20q, the project can be written", damaged)
		}
	}
}

func TestADamagedKeyringIsNewsHoweverOldTheFile(t *testing.T) {
	ann, lastWeek := newWorld(t).host("ann"), time.Now().AddDate(0, 0, -7)
	check(t, os.WriteFile(ann.path, []byte("{"), 0o600))
	check(t, os.Chtimes(ann.path, lastWeek, lastWeek))
	must(OpenKeyring(ann.path, ann.identity, ann.guard))
	if found := safewrite.FindDamage(filepath.Dir(ann.path)); len(found) != 1 || !found[0].Recent {
		t.Errorf("got %+v", found)
	}
}

func TestACardCountsOnlyUnderItsOwnKey(t *testing.T) {
	w := newWorld(t)
	bob, eve := w.host("bob").identity, w.host("eve")
	card, err := ReadCard(must(w.host("bob").Card("1.0")))
	if err != nil || Fingerprint("r", card.Member) != Fingerprint("r", bob.public) {
		t.Fatalf("got %+v, %v", card, err)
	}
	swapped := bob.public
	swapped.Box = eve.identity.public.Box
	eve.identity.public = swapped
	if _, err := ReadCard(must(eve.Card("1.0"))); err == nil {
		t.Error("eve has signed a card for bob")
	}
	if genuine := Fingerprint("r", bob.public); genuine == Fingerprint("r", swapped) || genuine == Fingerprint("other", bob.public) {
		t.Error("the fingerprint misses the box key or the roster")
	}
}
