package team_test

import (
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/team"
	"agentsync/internal/testkit/servicetest"
)

func TestWhichHostsAreOnesOwn(t *testing.T) {
	t.Parallel()
	const laptop, other = "3f9c2a71d04be658", "00000000000000aa"
	ann := servicetest.New(t, "ann")
	for _, row := range []struct {
		name    string
		listed  []string
		login   string // the laptop's
		vouched bool   // by the built-in hub
		shown   string // its owner's name here, which is ann only if it is hers
	}{
		{"one that the hub admitted under the name", nil, "ann", true, "ann"},
		{"but only while none is listed", []string{other}, "ann", true, "ann@3f9c2a"},
		{"not a namesake on a stock server", nil, "ann", false, "ann@3f9c2a"},
		{"one that is listed, whatever its login", []string{laptop}, "ubuntu", false, "ann"},
		{"not another person's", nil, "bob", true, "bob"},
	} {
		t.Run(row.name, func(t *testing.T) {
			ann.Config.Team.OwnHosts = row.listed
			fact := model.Fact{Origin: laptop, Owner: row.login, Vouched: row.vouched}
			servicetest.Want(t, team.Owners(ann.Run, ann.Store.Keyring()).Localise(fact).Owner, row.shown)
		})
	}
}
