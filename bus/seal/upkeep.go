package seal

import (
	"cmp"
	"maps"
	"slices"

	"agentsync/internal/model"
)

// maintain works out the change that a roster needs from this host. Further adds
// what follows from the kind of roster.
func (r reconciler) maintain(p *pin, access *Access, further func(*Roster, *Entry)) (err error) {
	r.maintained[p] = true
	roster := access.Roster
	if roster == nil {
		return nil
	}
	if !access.Admitted() {
		p.Admit = model.Filter(p.Admit, Member.IsInvite) // what was asked as a member does not outlast an expulsion
		p.Expel = slices.DeleteFunc(p.Expel, roster.Expelled)
		return r.enter(roster)
	}
	p.forgetDone()
	p.Admit = slices.DeleteFunc(p.Admit, r.Departed)
	change := r.removals(roster, roster.Members())
	// A host that has come back is added once its former place has gone.
	change.Add = model.Filter(p.Admit, func(member Member) bool { return !roster.Has(member.Key) })
	change.Expel = model.Union(change.Expel, p.Expel...)
	change.Expel = model.Union(change.Expel, roster.invites(change.Expel, true)...)
	further(roster, &change)
	change.Add = r.admissible(change)
	access.Held = len(change.Expel)+len(change.Retire) > 0 || p.Retire != ""
	if r.view.Due == nil && (access.Held || len(change.Add) > 0) {
		r.view.Due, err = access.write(r.identity, change, p.Retire != "")
	}
	return err
}

// forgetDone drops the wishes that the roster fulfils.
func (p *pin) forgetDone() {
	p.Admit = slices.DeleteFunc(p.Admit, func(member Member) bool {
		listed, isMember := p.roster.members[member.ID()]
		return isMember && listed.cameAfter(member.After) || member.IsInvite() && p.roster.removed(member.ID())
	})
	p.Expel = slices.DeleteFunc(p.Expel, p.roster.Expelled)
	if p.Retire != p.roster.period().ID {
		p.Retire = ""
	}
}

// admissible returns those of a change's newcomers that it does not also shut out, each once.
func (r reconciler) admissible(change Entry) (members []Member) {
	barred := slices.Concat(change.Expel, change.Retire)
	for _, member := range change.Add {
		if !slices.Contains(barred, member.ID()) && !member.expired(r.Now) && !r.Departed(member) {
			members, barred = append(members, member), append(barred, member.ID())
		}
	}
	return members
}

// invites lists those with which some hosts could come back: the ones that they made, and if asked, came by.
func (r *Roster) invites(hosts []string, cameBy bool) (ids []string) {
	for _, invite := range r.Members() {
		linked := func(host string) bool {
			return invite.Via == host || cameBy && (invite.addedBy == host || r.everyone[host].Via == invite.ID())
		}
		if invite.IsInvite() && slices.ContainsFunc(hosts, linked) {
			ids = append(ids, invite.ID())
		}
	}
	return ids
}

// enter adds this host on the strength of the invite that it came by. An invite
// for one host is retired with that, so its token reads nothing that comes later.
func (r reconciler) enter(roster *Roster) error {
	self := r.self()
	if r.saved.Grant == "" || r.view.Due != nil || r.hasPlace(roster) {
		return nil
	}
	g, err := parseGrant(r.saved.Grant)
	if err != nil {
		return err
	}
	key := g.identity()
	invite, access := roster.members[key.public.ID()], roster.unlock(key)
	due := r.removals(roster, roster.Members())
	void := due.removes(invite.ID()) || slices.Contains(roster.invites(due.Expel, true), invite.ID())
	// Only an invite from after an expulsion undoes it.
	expelled := slices.Contains(due.Expel, self.ID()) || invite.addedAt < roster.expelled[self.ID()]
	if !roster.Has(key.public.Key) || void || expelled {
		return nil
	}
	change := Entry{Add: []Member{self}}
	switch {
	case invite.Only != "":
		if roster.Has(self.Key) && roster.members[self.ID()].Only == "" {
			return nil // it has had the key, so a member must first start another
		}
		change.Add[0].Only = invite.Only
		r.view.Due, err = roster.sign(key, change)
		return err
	case !access.Admitted():
		return nil
	case roster.Has(self.Key): // its former place goes first
		change = r.removals(roster, []Member{roster.members[self.ID()]})
		change.Retire = model.Union(change.Retire, self.ID())
	case !invite.Reusable:
		change.Retire = []string{invite.ID()}
	}
	// Others' removals are left to a host that has read their notes, and can put those under the new key.
	access.departed = func(member Member) bool { return member.Key != self.Key && due.removes(member.ID()) }
	r.view.Due, err = access.write(key, change, false)
	return err
}

// listedHosts keeps the person's roster in step with this host's own_hosts.
func (r reconciler) listedHosts(own *Roster, change *Entry) {
	self := r.identity.public.ID()
	for _, id := range slices.Sorted(maps.Keys(r.Listed)) {
		host := r.Listed[id]
		if _, isMember := own.members[id]; !isMember && host.Key != "" && !own.Expelled(id) {
			host.ListedBy = self
			change.Add = append(change.Add, host)
		}
	}
	for _, member := range own.Members() {
		if _, listed := r.Listed[member.ID()]; member.ListedBy == self && !listed {
			change.Retire = append(change.Retire, member.ID())
		}
	}
}

// ownHosts keeps a project's roster in step with this person's hosts and open invites.
func (r reconciler) ownHosts(id string, project *Roster, change *Entry) {
	if !r.view.Own.Admitted() {
		return
	}
	own := r.view.Own.Roster
	for _, member := range project.Members() {
		if own.brought(member) && member.Key != r.identity.public.Key && own.removed(member.ID()) {
			change.Retire = model.Union(change.Retire, member.ID())
		}
	}
	if r.view.Own.Held {
		return
	}
	barred := func(id string) bool { return project.Expelled(id) || slices.Contains(change.Expel, id) }
	for _, member := range own.Members() {
		spent := member.IsInvite() && project.removed(member.ID())
		covered := slices.Contains([]string{"", id, project.entries[0].Project}, member.Only)
		if covered && !spent && !project.Has(member.Key) && !own.descends(member.ID(), barred) {
			member.Via, member.ListedBy, member.Only = cmp.Or(member.Via, own.ID()), "", ""
			change.Add = append(change.Add, member)
		}
	}
}

// descends reports whether a member passes a test, or whoever added it does, and so on. A host that a
// teammate has expelled from a project is still its person's own, and must not bring in a stand-in.
func (r *Roster) descends(id string, test func(id string) bool) bool {
	for seen := map[string]bool{}; !seen[id]; id = r.everyone[id].addedBy {
		if test(id) {
			return true
		}
		seen[id] = true
	}
	return false
}
