package hub

import (
	"context"
	"crypto/ed25519"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/internal/safewrite"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantRefusal wants an error with some words in it, or none if there are no words.
func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want %q", err, words)
	}
}

// team is a hub on loopback, and the hosts that have tried to join it.
type team struct {
	*Hub
	t     *testing.T
	hosts map[string]*host
}

type host struct {
	protocol.Key
	conn *nats.Conn
}

func newTeam(t *testing.T, options Options) *team {
	t.Parallel()
	options.Dir, options.Listen = t.TempDir(), "127.0.0.1:0"
	m := &team{t: t, hosts: map[string]*host{}}
	m.start(options)
	return m
}

// newOffice has two hosts of ann's, one of bob's, and a container that came by a reusable invite for ann.
func newOffice(t *testing.T) *team {
	m := newTeam(t, Options{})
	check(t, m.join("desk", m.secret("ann")))
	check(t, m.join("laptop", m.secret("ann")))
	check(t, m.join("tower", m.secret("bob")))
	check(t, m.join("container", m.secretFor(protocol.InviteRequest{Owner: "ann", Reusable: true})))
	return m
}

func (m *team) start(options Options) {
	started, err := Start(context.Background(), options)
	check(m.t, err)
	m.t.Cleanup(started.Close)
	m.Hub = started
}

// restart replaces files while the hub is down.
func (m *team) restart(files map[string][]byte) {
	m.Close()
	for name, content := range files {
		check(m.t, os.WriteFile(m.file(name), content, 0o600))
	}
	m.start(m.options)
}

func (m *team) backUp(name string) map[string][]byte {
	content, err := os.ReadFile(m.file(name))
	check(m.t, err)
	return map[string][]byte{name: content}
}

func (m *team) secret(owner string) string { return m.secretFor(protocol.InviteRequest{Owner: owner}) }

func (m *team) secretFor(request protocol.InviteRequest) string {
	invitation, err := m.Invite(request)
	check(m.t, err)
	return m.secretIn(invitation)
}

func (m *team) secretIn(invitation protocol.Invitation) string {
	token, err := protocol.ParseToken(invitation.Token)
	check(m.t, err)
	return token.Secret
}

// join logs a host in and greets the hub. A host keeps its key from one try to the next.
func (m *team) join(name, secret string) (err error) {
	h := m.hosts[name]
	if h == nil {
		key, err := protocol.LoadKey(filepath.Join(m.t.TempDir(), "key"), &safewrite.Guard{})
		check(m.t, err)
		h = &host{Key: key}
		m.hosts[name] = h
	}
	h.conn, err = nats.Connect("tls://"+m.Address(), protocol.Pinned(m.key.Public().(ed25519.PublicKey)),
		h.Login(), nats.Token(secret), nats.NoReconnect(),
		nats.Timeout(time.Minute), nats.CustomInboxPrefix(protocol.InboxPrefix(h.Origin())),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		return err
	}
	m.t.Cleanup(h.conn.Close)
	_, err = protocol.Greet(m.t.Context(), h.conn, h.Origin(), name)
	return err
}

// ask makes a request as a host, or as "operator".
func ask[A, R any](m *team, name string, verb protocol.Verb[A, R], args A) (R, error) {
	if name == "operator" {
		return Operate(m.t.Context(), m.options.Dir, verb, args)
	}
	return verb.Call(m.t.Context(), m.hosts[name].conn, m.hosts[name].Origin(), args)
}

func must[A, R any](m *team, name string, verb protocol.Verb[A, R], args A) R {
	m.t.Helper()
	result, err := ask(m, name, verb, args)
	check(m.t, err)
	return result
}

func (m *team) revokeAll(name string) {
	must(m, "operator", protocol.Revoke, protocol.RevokeRequest{Name: name})
}

// wantGone checks which of the hosts are members no longer, and that each of those has a departure.
func (m *team) wantGone(want string) {
	m.t.Helper()
	members := must(m, "operator", protocol.Members, struct{}{})
	departures := must(m, "operator", protocol.Departures, 0)
	var gone []string
	for _, name := range slices.Sorted(maps.Keys(m.hosts)) {
		origin := m.hosts[name].Origin()
		stays := slices.ContainsFunc(members, func(member protocol.Member) bool { return member.Origin == origin })
		if slices.ContainsFunc(departures, func(d protocol.Departure) bool { return d.Of == origin }) == stays {
			m.t.Errorf("%s is a member: %v, and the departures are %+v", name, stays, departures)
		}
		if !stays {
			gone = append(gone, name)
		}
	}
	if got := strings.Join(gone, " "); got != want {
		m.t.Errorf("gone are %q, want %q", got, want)
	}
}

func (m *team) eventually(what string, holds func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("gave up waiting for %s", what)
		}
	}
}
