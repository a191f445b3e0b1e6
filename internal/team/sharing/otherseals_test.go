package sharing_test

import (
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/team/sharing"
	"agentsync/internal/testkit/servicetest"
)

// Where a host knows of another seal, a session in the shop that cannot be followed counts as having seen that.
func TestWhichSealsAHostKnowsOfBesideTheShop(t *testing.T) {
	t.Parallel()
	vault := func(h *servicetest.Host) model.Project { return h.ProjectOf(repository(h, "vault")) }
	inKeyring := func(h *servicetest.Host, id string) { servicetest.Check(t, h.Store.Keyring().Seal(id)) }
	onHub := func(h *servicetest.Host, keys model.ProjectKeys) {
		h.Sharing.Set(sharing.Settings{}, relay{sealed: map[string]model.ProjectKeys{"its id elsewhere": keys}})
	}
	type known struct {
		Any   bool   // the shop's own counts too
		Here  string // another, by the keyring or a checkout
		OnHub bool   // another, by the hub
	}
	for _, row := range []struct {
		name    string
		prepare func(*servicetest.Host)
		want    known
	}{
		{"none, among plain projects", func(h *servicetest.Host) { vault(h) }, known{}},
		{"the shop's own is no other", func(h *servicetest.Host) { inKeyring(h, h.Project) }, known{Any: true}},
		{"also if the hub has it under another id",
			func(h *servicetest.Host) { onHub(h, h.ProjectOf(h.Dir).Keys) }, known{Any: true}},
		{"one that it has seen, though it does not share that",
			func(h *servicetest.Host) { inKeyring(h, vault(h).ID) }, known{Any: true, Here: "vault"}},
		{"or has no checkout of it",
			func(h *servicetest.Host) { inKeyring(h, "far") }, known{Any: true, Here: "another project"}},
		{"one that it shares sealed, though the keyring is lost",
			func(h *servicetest.Host) { h.Join(model.Share{Project: vault(h).ID, Sealed: true}) },
			known{Any: true, Here: "vault"}},
		{"a checkout with the roster's file", func(h *servicetest.Host) {
			dir := repository(h, "vault")
			writeRoster(t, dir, "")
			h.ProjectOf(dir)
		}, known{Any: true, Here: "vault"}},
		{"a checkout that only the hub knows to be sealed",
			func(h *servicetest.Host) { onHub(h, vault(h).Keys) }, known{Any: true, Here: "vault", OnHub: true}},
		{"one on the hub of which it has no checkout",
			func(h *servicetest.Host) { onHub(h, model.ProjectKeys{Named: "far"}) }, known{Any: true, OnHub: true}},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			ann := servicetest.New(t, "ann")
			row.prepare(ann)
			state, shop := ann.Sharing, ann.Project
			servicetest.Want(t, known{state.KnowsSeal(), state.AnySeal(shop), state.HubHasSeal(shop)}, row.want)
		})
	}
}
