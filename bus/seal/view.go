package seal

import (
	"maps"
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
)

// Situation is all that decides, beside the keyring, what this host may do.
type Situation struct {
	Log    *Log // empty while the hub is away
	Shares []model.Share
	// Departures are the hub's word, which can remove a member, and never add one.
	Departures Departures
	// Listed holds the hosts of own_hosts by id, each with its keys once its card has been read.
	Listed map[string]Member
	Now    time.Time
}

// View is the rosters at one moment. It does not change.
type View struct {
	// Projects has an entry for each shared project that is sealed.
	Projects map[string]*Access
	// Own is the roster of this person's hosts, if this host has one.
	Own *Access
	// Personal holds, by id, each person's roster that this host is in: Own, and those of hosts that list it.
	Personal map[string]*Access
	// OnHub holds, by id, the keys of each project that the hub has a roster for, whether this host shares it or not.
	OnHub map[string]model.ProjectKeys

	// Missing are entries that the hub should have and lacks, in order.
	Missing []*Entry
	// Due is the next entry that this host should write, if there is one.
	Due *Entry
	// Refused says what was wrong with the hub's entries, by their digests.
	Refused map[string]error
}

// Unsettled reports whether this host has entries to write.
func (v *View) Unsettled() bool { return len(v.Missing) > 0 || v.Due != nil }

// Team is the audience of a project's facts.
func (v *View) Team(project string) Audience {
	if access := v.Projects[project]; access != nil {
		return Audience{access}
	}
	return nil
}

// Within is the audience of a person's own hosts in a project. Where that is
// sealed, reading takes its key too, so an expulsion holds for these hosts as well.
func (v *View) Within(personal *Access, project string) Audience {
	return append(Audience{personal}, v.Team(project)...)
}

// Keys is equal for two views in which this host sends and reads under the same keys.
func (v *View) Keys() string {
	var parts []string
	describe := func(name string, access *Access) {
		if !access.Writable() {
			name += " held"
		}
		parts = append(parts, name+" "+access.Current())
	}
	describe("own", v.Own)
	for _, all := range []map[string]*Access{v.Projects, v.Personal} {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			describe(name, all[name])
		}
	}
	return strings.Join(parts, ",")
}

// Reconcile takes in what the hub has shown, and works out what to do about it.
func (k *Keyring) Reconcile(now Situation) (*View, error) {
	r := reconciler{Keyring: k, Situation: now, maintained: map[*pin]bool{}, view: &View{
		Projects: map[string]*Access{}, Personal: map[string]*Access{}, Refused: map[string]error{},
		OnHub: map[string]model.ProjectKeys{},
	}}
	return r.view, k.change(r.run)
}

type reconciler struct {
	*Keyring
	Situation
	view       *View
	maintained map[*pin]bool
}

func (r reconciler) refuse(entry *Entry, reason error) { r.view.Refused[entry.digest] = reason }

// run takes the person's roster first, since the projects' rosters follow it.
func (r reconciler) run() (err error) {
	r.saved.Departures = model.Union(r.saved.Departures, r.departuresOf(r.identity.public.ID())...)
	if err := r.repeatFarewells(); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Shares, func(share model.Share) bool { return share.OwnLevel != "" && !share.Withdrawn }) {
		if _, err := r.ownPin(); err != nil {
			return err
		}
	}
	if own := r.saved.Own; own != nil {
		r.view.Own = r.advance(own)
		if err := r.maintain(own, r.view.Own, r.listedHosts); err != nil {
			return err
		}
	}
	r.findPersonal()
	for _, first := range r.Log.founding(func(first *Entry) bool { return first.Project != "" }) {
		r.view.OnHub[first.Project] = r.view.OnHub[first.Project].With(first.Keys)
	}
	for _, share := range r.Shares {
		if err := r.project(share); err != nil {
			return err
		}
	}
	return r.settleOwed()
}

func (r reconciler) findPersonal() {
	listsThisHost := func(first *Entry) bool { return first.Project == "" && r.Log.mentions(first, r.identity.public.Key) }
	for _, first := range r.Log.founding(listsThisHost) {
		r.view.Personal[first.rosterID()] = r.open(r.Log.follow(first, newRoster(), func(*Entry, error) {}))
	}
	if own := r.saved.Own; own != nil {
		r.view.Personal[own.ID] = r.view.Own
	}
	maps.DeleteFunc(r.view.Personal, func(_ string, access *Access) bool { return !access.Admitted() })
}

func (r reconciler) project(share model.Share) error {
	onHub := r.Log.founding(func(first *Entry) bool { return first.seals(share) })
	p := r.pinOf(share, onHub)
	if p == nil {
		return nil
	}
	access := r.advance(p)
	r.view.Projects[share.Project] = access
	// A later one may be from the loser of a race, but an earlier one is what a newcomer would take.
	if len(onHub) > 0 && onHub[0].rosterID() != p.ID {
		r.refuse(onHub[0], ErrOtherRoster)
	}
	if share.Withdrawn {
		return nil
	}
	if p.Found && r.view.Due == nil {
		first := Entry{Project: share.Project, Keys: share.Keys, Add: []Member{r.self()}}
		due, err := (&Access{Roster: newRoster()}).write(r.identity, first, true)
		r.view.Due = due
		return err
	}
	return r.maintain(p, access, func(roster *Roster, change *Entry) { r.ownHosts(share.Project, roster, change) })
}

// pinOf returns a project's pin, or nil if it is not sealed. A project without a roster takes one
// that this host knows under another id for the project, or else the first on the hub.
func (r reconciler) pinOf(share model.Share, onHub []*Entry) *pin {
	p := r.saved.Projects[share.Project]
	if p != nil && p.ID != "" {
		return p
	}
	for _, other := range r.saved.Projects {
		known := len(other.Entries) > 0 && other.roster.entries[0].seals(share)
		if known || slices.ContainsFunc(onHub, func(first *Entry) bool { return first.rosterID() == other.ID }) {
			p = &pin{ID: other.ID, Entries: other.Entries, roster: other.roster}
			r.saved.Projects[share.Project] = p
			return p
		}
	}
	switch {
	case len(onHub) > 0:
		p = newPin(onHub[0].rosterID())
	case p == nil && share.Sealed:
		p = newPin("")
	case p == nil:
		return nil
	}
	r.saved.Projects[share.Project] = p
	return p
}

// advance moves a pin on by the hub's entries, and never back.
func (r reconciler) advance(p *pin) *Access {
	known := p.roster
	starts := slices.Concat(known.entries, r.Log.founding(func(first *Entry) bool { return first.rosterID() == p.ID }))
	if len(starts) == 0 {
		return &Access{}
	}
	roster := r.Log.follow(starts[0], known, r.refuse)
	if !roster.extends(known) {
		// The entries that were left behind may have expelled hosts, and have given this key to others.
		p.Expel = model.Union(p.Expel, slices.Sorted(maps.Keys(known.expelled))...)
		p.Retire = roster.period().ID
	}
	p.adopt(roster)
	access := r.open(roster)
	missing := model.Filter(roster.entries, func(entry *Entry) bool { return !r.Log.Has(entry) })
	if access.Admitted() {
		r.view.Missing = append(r.view.Missing, missing...)
	}
	// A roster that was founded here a moment ago has not been on the hub.
	if len(missing) > 0 && !p.Unsent {
		r.refuse(missing[0], ErrOldRoster)
	}
	p.Unsent = p.Unsent && len(missing) > 0
	return access
}
