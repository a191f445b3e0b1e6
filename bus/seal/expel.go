package seal

import (
	"maps"
	"slices"

	"agentsync/internal/model"
)

// An expulsion is owed until the hub has it, also in a project that this host no longer
// shares, and on a roster that it has left for another.

// Expel asks for a host to be removed from a project's roster. It is then no longer
// this person's own, and so loses the other projects that it was in for that reason.
func (k *Keyring) Expel(project, id string) error {
	return k.change(func() error {
		own := k.saved.Own
		for name, p := range k.saved.Projects {
			if name == project || own != nil && own.roster.brought(p.roster.members[id]) {
				p.expel(id)
			}
		}
		if own != nil {
			own.expel(id)
		}
		return nil
	})
}

func (p *pin) expel(id string) {
	p.Admit = slices.DeleteFunc(p.Admit, func(member Member) bool { return member.ID() == id })
	if _, isMember := p.roster.members[id]; isMember {
		p.Expel = model.Union(p.Expel, id)
	}
}

// brought reports whether a project's member is there because it was on this roster, which is a person's.
func (r *Roster) brought(member Member) bool {
	_, was := r.everyone[member.ID()]
	_, byInvite := r.everyone[member.Via]
	return was && (member.IsInvite() || byInvite || member.Via == r.ID())
}

// pins lists all the rosters that the keyring holds.
func (s *saved) pins() (all []*pin) {
	if s.Own != nil {
		all = append(all, s.Own)
	}
	for _, project := range slices.Sorted(maps.Keys(s.Projects)) {
		all = append(all, s.Projects[project])
	}
	return append(all, s.Former...)
}

// keepOwed makes Former hold those of some pins that have been replaced, and still owe an expulsion.
func (s *saved) keepOwed(before []*pin) {
	s.Former = nil
	current := s.pins()
	for _, p := range before {
		if len(p.Expel) > 0 && !slices.Contains(current, p) {
			s.Former = append(s.Former, p)
		}
	}
}

// settleOwed makes the expulsions on rosters that no share has looked after. It waits until the hub
// shows such a roster, which may be another team's, and adds nobody.
func (r reconciler) settleOwed() error {
	for _, p := range r.saved.pins() {
		if r.maintained[p] || len(p.Expel) == 0 || !r.Log.Has(p.roster.entries[0]) {
			continue
		}
		p.Admit = nil
		if err := r.maintain(p, r.advance(p), func(*Roster, *Entry) {}); err != nil {
			return err
		}
	}
	return nil
}
