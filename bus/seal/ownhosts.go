package seal

import "slices"

// OwnHosts returns the other hosts on the roster of this person's own, and those of listed that were not
// expelled from it. It needs no hub: a change that is yet to be written there counts already.
func (k *Keyring) OwnHosts(listed []string) (onRoster []Member, stillListed []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	own, self := k.saved.Own, k.identity.public.ID()
	if own == nil {
		return nil, slices.Clone(listed)
	}
	expelled := func(id string) bool { return own.roster.Expelled(id) || slices.Contains(own.Expel, id) }
	onRoster = slices.DeleteFunc(own.roster.Hosts(), func(host Member) bool {
		return host.ID() == self || host.ListedBy == self || expelled(host.ID())
	})
	return onRoster, slices.DeleteFunc(slices.Clone(listed), expelled)
}
