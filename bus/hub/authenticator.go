package hub

import (
	"errors"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/nats-io/nats-server/v2/server"

	"agentsync/bus/protocol"
)

// lobbyHello is how a greeting arrives from the lobby. One key can be there with
// an old token while it enters with a new one, so the origin alone does not tell.
var lobbyHello = protocol.Verb[protocol.Greeting, protocol.Welcome]{Name: "refused"}

// authenticator decides who may connect.
type authenticator struct {
	hub  *Hub
	open chan struct{} // closed once the streams and accounts exist

	// mu is held through a login and through a revocation, so that neither slips past the other.
	mu          sync.Mutex
	connections map[string][]uint64       // by origin
	refusals    *lru.Cache[string, error] // by origin, for those in the lobby
	mismatched  map[string]bool           // members of another protocol version, which keep trying and are logged once
}

// Check implements server.Authentication.
func (a *authenticator) Check(client server.ClientAuthentication) bool {
	h, login := a.hub, client.GetOpts()
	origin, err := protocol.SignerOf(login.Nkey, login.Sig, client.GetNonce())
	if err != nil || len(client.GetNonce()) == 0 {
		return false
	}
	if origin == h.operator.Origin() && client.RemoteAddress().Network() == "pipe" {
		client.RegisterUser(&server.User{Username: "hub", Account: h.store})
		return true
	}
	select {
	case <-a.open:
	case <-h.ctx.Done():
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if origin != h.operator.Origin() {
		err = h.members.admit(origin, login.Token, time.Now())
	}
	if err != nil {
		h.options.Log.Warn("refused a host", "origin", origin, "reason", err)
		return !errors.Is(err, errStranger) && a.toLobby(client, origin, err)
	}
	user, err := h.memberUser(origin)
	if err != nil {
		h.report("make an account", err)
		return false
	}
	client.RegisterUser(user)
	a.connections[origin] = append(a.live(origin), client.GetID())
	return true
}

// toLobby lets the holder of a spent invite or a revoked key stay just long
// enough to ask why, since a refused login carries no reason.
func (a *authenticator) toLobby(client server.ClientAuthentication, origin string, reason error) bool {
	lobby, err := a.hub.server.LookupAccount(lobbyAccount)
	if err != nil {
		return false
	}
	a.refusals.Add(origin, reason)
	client.RegisterUser(&server.User{
		Username: origin, Account: lobby, ConnectionDeadline: time.Now().Add(5 * time.Second),
		Permissions: permit([]string{protocol.HubSubject(origin, protocol.Hello.Name)}, []string{protocol.InboxPrefix(origin) + ".>"}),
	})
	return true
}

// live returns an origin's open connections. The caller holds mu.
func (a *authenticator) live(origin string) []uint64 {
	isClosed := func(id uint64) bool { return a.hub.server.GetClient(id) == nil }
	a.connections[origin] = slices.DeleteFunc(a.connections[origin], isClosed)
	return a.connections[origin]
}

// cut ends an origin's connections. The caller holds mu.
func (a *authenticator) cut(origin string) {
	for _, id := range a.connections[origin] {
		_ = a.hub.server.DisconnectClientByID(id) // fails only for one that has gone
	}
	delete(a.connections, origin)
}
