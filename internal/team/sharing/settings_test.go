package sharing

import (
	"bytes"
	"strings"
	"testing"

	"agentsync/bus"
	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

func pin(hub byte) []byte { return bytes.Repeat([]byte{hub}, 32) }

func TestWhichHubAMemberMayJoin(t *testing.T) {
	built, stock := &bus.Membership{URL: "tls://a.test:1", Pin: pin(1)}, &bus.Membership{URL: "nats://ann:old@a.test:1"}
	for _, row := range []struct {
		name    string
		now     *bus.Membership
		next    bus.Membership
		allowed bool
	}{
		{"any, if it has none", nil, *stock, true},
		{"its own at a new address", built, bus.Membership{URL: "tls://b.test:1", Pin: pin(1)}, true},
		{"its own with a new key", built, bus.Membership{URL: "tls://a.test:1", Pin: pin(2)}, true},
		{"its own with a new password", stock, bus.Membership{URL: "nats://ann:new@a.test:1"}, true},
		{"not another", built, bus.Membership{URL: "tls://b.test:1", Pin: pin(2)}, false},
		{"not another stock server, although neither has a key", stock, bus.Membership{URL: "nats://b.test:1"}, false},
	} {
		if err := (Settings{Membership: row.now}).MayJoin(row.next); (err == nil) != row.allowed {
			t.Errorf("%s: got %v", row.name, err)
		}
	}
}

func TestJoiningByTheEnvironment(t *testing.T) {
	token := func(hub byte, secret string) string {
		return protocol.Token{Address: string('a'+hub) + ".test:1", Pin: pin(hub), Owner: "ci", Secret: secret}.Encode()
	}
	old, fresh := token(0, "old"), token(0, "fresh")
	membership, _ := MembershipOf(old, model.LoginFiles{})
	byCommand := Settings{Membership: &membership}
	byVariable := Settings{Membership: &membership, Variable: text.Hash(old)}
	for _, row := range []struct {
		name                  string
		before                Settings
		target, level, domain string
		invite, shareFirst    string // afterwards
		complaint             string
	}{
		{name: "a new host joins, and will share summaries", target: fresh, invite: "fresh", shareFirst: "summaries"},
		{name: "or the level that is given", target: fresh, level: "edits", invite: "fresh", shareFirst: "edits"},
		{name: "a new token replaces the old, and shares no more", before: byVariable, target: fresh, invite: "fresh"},
		{name: "but not one for another hub", before: byVariable, target: token(1, "x"), invite: "old",
			complaint: "leave` first"},
		{name: "a host that joined by a command stays as it is", before: byCommand, target: fresh, invite: "old"},
		{name: "one that has left stays out", before: Settings{Left: true}, target: fresh},
		{name: "a word that is no token joins nothing", target: "hunter2", complaint: "not a token"},
		{name: "nor does a mistyped level", target: fresh, level: "edit", complaint: "level"},
		{name: "nor a domain with a dot", target: "nats://a.test", domain: "a.b", complaint: "one word without dots"},
		{name: "nor a password that is not escaped", target: "nats://ann:a/b@a.test", complaint: "malformed"},
	} {
		t.Run(row.name, func(t *testing.T) {
			settings, invite, complaint := row.before, "", ""
			settings.joinByVariable(row.target, model.Level(row.level), row.domain)
			if settings.Membership != nil {
				invite = settings.Membership.Invite
			}
			if settings.BadVariable != nil {
				complaint = settings.BadVariable.Error()
			}
			if invite != row.invite || string(settings.ShareFirst) != row.shareFirst {
				t.Errorf("the invite is %q, and the first share's level %q", invite, settings.ShareFirst)
			}
			if (complaint == "") != (row.complaint == "") || !strings.Contains(complaint, row.complaint) {
				t.Errorf("the complaint is %q", complaint)
			}
		})
	}
}
