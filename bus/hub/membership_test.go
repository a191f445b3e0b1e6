package hub

import (
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

func TestWhoMayJoin(t *testing.T) {
	reusable := protocol.InviteRequest{Owner: "ann", Reusable: true}
	joined := func(m *team, name, secret string) string {
		check(m.t, m.join(name, secret))
		return secret
	}
	for _, row := range []struct {
		name string
		// offer returns the secret with which the host "desk" then comes.
		offer   func(m *team) string
		refusal string
	}{
		{"a fresh invite admits", func(m *team) string { return m.secret("ann") }, ""},
		{"a stranger is told nothing", func(*team) string { return "guess" }, "Authorization Violation"},
		{"an invite is for one host", func(m *team) string { return joined(m, "other", m.secret("ann")) },
			"already been used"},
		{"a reusable one is for many", func(m *team) string { return joined(m, "other", m.secretFor(reusable)) }, ""},
		{"an invite expires", func(m *team) string {
			return m.secretFor(protocol.InviteRequest{Owner: "ann", Lifetime: -time.Second})
		}, "has expired"},
		{"a reusable one does too", func(m *team) string {
			return m.secretFor(protocol.InviteRequest{Owner: "ann", Reusable: true, Lifetime: -time.Second})
		}, "has expired"},
		{"a cancelled invite admits nobody", func(m *team) string {
			secret := m.secretFor(reusable)
			must(m, "operator", protocol.Cancel, protocol.CancelRequest{ID: inviteID(text.Digest(secret))})
			return secret
		}, "token was revoked"},
		{"but a host that came by it stays", func(m *team) string {
			secret := joined(m, "desk", m.secretFor(reusable))
			must(m, "operator", protocol.Cancel, protocol.CancelRequest{ID: inviteID(text.Digest(secret))})
			return secret
		}, ""},
		{"a member returns by its key alone, after a restart too", func(m *team) string {
			joined(m, "desk", m.secret("ann"))
			m.restart(nil)
			return ""
		}, ""},
		{"a revoked host stays out", func(m *team) string {
			defer m.revokeAll("desk")
			return joined(m, "desk", m.secret("ann"))
		}, "key was revoked"},
		{"until it has a new invite", func(m *team) string {
			joined(m, "desk", m.secret("ann"))
			m.revokeAll("desk")
			return m.secret("ann")
		}, ""},
		{"a new key does not bring it back by its reusable invite", func(m *team) string {
			defer m.revokeAll("other")
			return joined(m, "other", m.secretFor(reusable))
		}, "token was revoked"},
		{"nor by an invite that it made", func(m *team) string {
			defer m.revokeAll("other")
			joined(m, "other", m.secret("ann"))
			return m.secretIn(must(m, "other", protocol.Invite, protocol.InviteRequest{}))
		}, "token was revoked"},
		{"revoking a person ends their open invites", func(m *team) string {
			defer m.revokeAll("ann")
			return m.secret("ann")
		}, "token was revoked"},
		{"and not another's", func(m *team) string {
			defer m.revokeAll("bob")
			m.secret("bob")
			return m.secret("ann")
		}, ""},
		{"a host that leaves takes its invites along", func(m *team) string {
			own := joined(m, "other", m.secret("ann"))
			made := must(m, "other", protocol.Invite, protocol.InviteRequest{})
			must(m, "other", protocol.Leave, protocol.LeaveRequest{Invite: own})
			return m.secretIn(made)
		}, "token was revoked"},
		{"restoring the members does not undo a revocation", func(m *team) string {
			secret := joined(m, "desk", m.secret("ann"))
			backup := m.backUp(membersFile)
			m.revokeAll("ann")
			m.restart(backup)
			return secret
		}, "key was revoked"},
		{"nor does a backup from before the host joined", func(m *team) string {
			secret := m.secret("ann")
			backup := m.backUp(membersFile)
			joined(m, "desk", secret)
			m.revokeAll("ann")
			m.restart(backup)
			return secret
		}, "already been used"},
	} {
		t.Run(row.name, func(t *testing.T) {
			m := newTeam(t, Options{})
			wantRefusal(t, m.join("desk", row.offer(m)), row.refusal)
		})
	}
}

func TestWhoMayInvite(t *testing.T) {
	for _, row := range []struct{ name, asker, asked, owner, refusal string }{
		{"the operator invites anyone", "operator", "carl", "carl", ""},
		{"a member adds a host of its own person", "desk", "ann", "ann", ""},
		{"which is whom it means if it names nobody", "tower", "", "bob", ""},
		{"a member invites no other person", "tower", "ann", "", "only further hosts of bob"},
		{"a temporary host invites nobody", "container", "ann", "", "cannot invite others"},
		{"a name may be a Windows login", "operator", `CORP\zoë.b`, `CORP\zoë.b`, ""},
		{"a name is one word", "operator", "two words", "", "cannot name a person"},
		{"a name is short", "operator", strings.Repeat("a", 65), "", "cannot name a person"},
	} {
		t.Run(row.name, func(t *testing.T) {
			m := newOffice(t)
			invitation, err := ask(m, row.asker, protocol.Invite, protocol.InviteRequest{Owner: row.asked})
			if wantRefusal(t, err, row.refusal); err != nil {
				return
			}
			check(t, m.join("new", m.secretIn(invitation)))
			welcome := must(m, "new", protocol.Hello, protocol.Greeting{Protocol: protocol.Version})
			left := time.Until(invitation.Expires).Round(time.Hour)
			if welcome.Owner != row.owner || left != 24*time.Hour {
				t.Errorf("the host is %s's, by an invite that was good for %v", welcome.Owner, left)
			}
		})
	}
}

func TestWhoMayRevoke(t *testing.T) {
	for _, row := range []struct{ name, asker, named, gone, refusal string }{
		{"the operator revokes a person, with all their hosts", "operator", "ann", "container desk laptop", ""},
		{"or one host by its name", "operator", "tower", "tower", ""},
		{"a member revokes another host of its person", "desk", "laptop", "laptop", ""},
		{"but not another person's", "tower", "laptop", "", "may not revoke what is ann's"},
		{"nor another person", "desk", "bob", "", "may not revoke what is bob's"},
		{"a temporary host revokes nothing", "container", "desk", "", "may not revoke"},
		{"an unknown name is an error", "operator", "carl", "", "no member or open invite"},
	} {
		t.Run(row.name, func(t *testing.T) {
			m := newOffice(t)
			_, err := ask(m, row.asker, protocol.Revoke, protocol.RevokeRequest{Name: row.named})
			wantRefusal(t, err, row.refusal)
			m.wantGone(row.gone)
			for name := range strings.FieldsSeq(row.gone) {
				m.eventually(name+" to be cut off", m.hosts[name].conn.IsClosed)
			}
		})
	}
}

func TestHostsOfOneNameAreRevokedByTheStartOfAnID(t *testing.T) {
	m := newOffice(t)
	must(m, "laptop", protocol.Hello, protocol.Greeting{Host: "desk", Protocol: protocol.Version})
	id := m.hosts["laptop"].Origin()
	for named, refusal := range map[string]string{"desk": "several hosts are named", id[:5]: "no member"} {
		_, err := ask(m, "operator", protocol.Revoke, protocol.RevokeRequest{Name: named})
		wantRefusal(t, err, refusal)
	}
	m.revokeAll(id[:6])
	m.wantGone("laptop")
}

func TestWhoSeesAndCancelsAnInviteForAnn(t *testing.T) {
	for asker, may := range map[string]bool{"operator": true, "laptop": true, "tower": false, "container": false} {
		t.Run(asker, func(t *testing.T) {
			m := newOffice(t)
			id := must(m, "desk", protocol.Invite, protocol.InviteRequest{}).ID
			sees := func() bool {
				open := must(m, asker, protocol.Status, struct{}{}).Invites
				return slices.ContainsFunc(open, func(invite protocol.OpenInvite) bool { return invite.ID == id })
			}
			saw := sees()
			_, err := ask(m, asker, protocol.Cancel, protocol.CancelRequest{ID: id[:6]})
			if saw != may || (err == nil) != may {
				t.Errorf("it saw the invite: %v, and cancelling gave %v", saw, err)
			}
			if sees() {
				t.Error("the invite is still listed")
			}
		})
	}
}

func TestWhoAgesOut(t *testing.T) {
	const day = DefaultAgeOut
	for _, row := range []struct {
		name, host   string
		away, uptime time.Duration
		online       bool
		gone         string
	}{
		{name: "a temporary host that is away for over a day", host: "container", away: 2 * day, uptime: 2 * day,
			gone: "container"},
		{name: "not one that is away for less", host: "container", away: day - time.Hour, uptime: 2 * day},
		{name: "not one that is connected", host: "container", away: 2 * day, uptime: 2 * day, online: true},
		{name: "not for the time that the hub was down", host: "container", away: 2 * day, uptime: time.Hour},
		{name: "never a host with an invite of its own", host: "desk", away: 99 * day, uptime: 99 * day},
	} {
		t.Run(row.name, func(t *testing.T) {
			m := newOffice(t)
			if !row.online {
				m.hosts[row.host].conn.Close()
				m.eventually("the hub to miss the host", func() bool {
					isAway := func(member protocol.Member) bool { return !member.Online }
					return slices.ContainsFunc(must(m, "tower", protocol.Members, struct{}{}), isAway)
				})
			}
			check(t, m.forgetAbsent(time.Now().Add(row.away), row.uptime))
			m.wantGone(row.gone)
		})
	}
}

func TestAGreeting(t *testing.T) {
	m := newTeam(t, Options{MaxLevel: model.LevelEdits})
	check(t, m.join("desk", m.secret("ann")))
	for _, row := range []struct {
		name    string
		version int
		refusal string
	}{
		{"of the hub's protocol is answered with the ceiling", protocol.Version, ""},
		{"of an older one has the host upgrade", protocol.Version - 1, "upgrade agentsync on this host"},
		{"of a newer one has the hub upgrade", protocol.Version + 1, "upgrade agentsync on the hub"},
	} {
		t.Run(row.name, func(t *testing.T) {
			welcome, err := ask(m, "desk", protocol.Hello, protocol.Greeting{Protocol: row.version})
			if wantRefusal(t, err, row.refusal); err == nil && welcome.MaxLevel != model.LevelEdits {
				t.Errorf("the ceiling is %q", welcome.MaxLevel)
			}
		})
	}
}
