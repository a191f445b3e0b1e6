package hub

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/internal/self"
	"agentsync/internal/text"
)

// DefaultLifetime is how long a token is good for.
const DefaultLifetime = 24 * time.Hour

// ownerName is compiled on first use, which takes as long as a whole command.
var ownerName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN._@$\\-]{0,63}$`) })

// asker is the sender of a request: a member, or the operator.
type asker struct {
	member
	operator bool
}

func (a asker) manages(owner string) bool { return a.operator || !a.Temporary && a.Owner == owner }

func (h *Hub) serveRequests() error {
	_, err := h.conn.Subscribe(protocol.PeerSubject("*", "*"), h.passOn)
	return errors.Join(err, serve(h, protocol.Hello, h.hello), serve(h, lobbyHello, h.hello), serve(h, protocol.Invite, h.invite),
		serve(h, protocol.Revoke, h.revoke), serve(h, protocol.Members, h.list), serve(h, protocol.Leave, h.leave),
		serve(h, protocol.Status, h.status), serve(h, protocol.Cancel, h.cancel),
		serve(h, protocol.Departures, h.departures), serve(h, protocol.Erase, h.eraseOnRequest), h.conn.Flush())
}

// serve answers a verb with a handler, which runs under the authenticator's mutex.
func serve[A, R any](h *Hub, verb protocol.Verb[A, R], handle func(asker, A) (R, error)) error {
	answer := func(request *nats.Msg) (result R, err error) {
		var args A
		if err := json.Unmarshal(request.Data, &args); err != nil {
			return result, err
		}
		h.auth.mu.Lock()
		defer h.auth.mu.Unlock()
		origin := strings.Split(request.Subject, ".")[2]
		member, known := h.members.Members[origin]
		who := asker{member, origin == h.operator.Origin()}
		if verb.Name == lobbyHello.Name {
			refusal, _ := h.auth.refusals.Get(origin)
			return result, cmp.Or(refusal, errStranger)
		} else if !who.operator && (!known || who.Revoked) {
			return result, errRevoked
		}
		return handle(who, args)
	}
	_, err := h.conn.Subscribe(protocol.HubSubject("*", verb.Name), func(request *nats.Msg) {
		result, err := answer(request)
		reply := protocol.Reply[R]{Result: result}
		if err != nil {
			reply.Error = err.Error()
		}
		body, _ := json.Marshal(reply)
		_ = request.Respond(body) // one who has gone needs no answer
	})
	return err
}

// passOn carries a message from one member's account to another's, which the
// server does not do by itself, and gives the recipient a place for answers.
func (h *Hub) passOn(message *nats.Msg) {
	to := strings.Split(message.Subject, ".")[2]
	h.auth.mu.Lock()
	online := len(h.auth.connections[to]) > 0
	h.auth.mu.Unlock()
	if online {
		_, err := h.js.CreateOrUpdateObjectStore(h.ctx, protocol.AnswerBucket(to))
		question := &nats.Msg{Subject: message.Subject, Header: message.Header, Data: message.Data}
		h.report("pass on a question", errors.Join(err, h.conn.PublishMsg(question)))
	}
}

func (h *Hub) hello(who asker, greeting protocol.Greeting) (protocol.Welcome, error) {
	if err := protocol.CheckVersion("the hub", "this host", greeting.Protocol); err != nil {
		if !h.auth.mismatched[who.Origin] {
			h.options.Log.Warn("refused a host", "host", text.Line(greeting.Host, 64), "origin", who.Origin, "reason", err)
		}
		h.auth.mismatched[who.Origin] = true
		return protocol.Welcome{}, err
	}
	delete(h.auth.mismatched, who.Origin)
	welcome := protocol.Welcome{
		Protocol: protocol.Version, Owner: who.Owner, Voucher: protocol.Vouch(h.key, who.Origin, who.Owner),
		MaxLevel: h.options.MaxLevel,
	}
	host, version := text.Line(greeting.Host, 64), text.Line(greeting.Version, 64)
	if who.operator || host == who.Host && version == who.Version {
		return welcome, nil
	}
	h.options.Log.Info("admitted a host", "host", host, "owner", who.Owner, "origin", who.Origin, "version", version)
	who.Host, who.Version = host, version
	return welcome, h.members.change(func() { h.members.Members[who.Origin] = who.member })
}

// Invite makes a token, as the operator.
func (h *Hub) Invite(request protocol.InviteRequest) (protocol.Invitation, error) {
	h.auth.mu.Lock()
	defer h.auth.mu.Unlock()
	return h.invite(asker{operator: true}, request)
}

func (h *Hub) invite(who asker, request protocol.InviteRequest) (protocol.Invitation, error) {
	owner := cmp.Or(request.Owner, who.Owner)
	switch {
	case !ownerName().MatchString(owner):
		return protocol.Invitation{}, fmt.Errorf("%q cannot name a person: use up to 64 letters, digits, dots and dashes", owner)
	case who.Temporary:
		return protocol.Invitation{}, errors.New("a host that joined by a reusable invite cannot invite others")
	case !who.manages(owner):
		const onlyOwn = "this host can invite only further hosts of %s; %s is invited on the hub's own machine"
		return protocol.Invitation{}, fmt.Errorf(onlyOwn, who.Owner, owner)
	}
	token := protocol.Token{Address: h.address, Pin: h.key.Public().(ed25519.PublicKey), Owner: owner, Secret: rand.Text()}
	expires := time.Now().Add(cmp.Or(request.Lifetime, DefaultLifetime)).UTC()
	hash := text.Digest(token.Secret)
	invitation := protocol.Invitation{
		ID: inviteID(hash), Token: token.Encode(), Expires: expires.Truncate(time.Second),
		Owner: owner, Reusable: request.Reusable, Address: h.address,
	}
	return invitation, h.members.change(func() {
		h.members.Invites[hash] = invite{Owner: owner, Issuer: who.Origin, Expires: expires, Reusable: request.Reusable}
	})
}

func (h *Hub) list(asker, struct{}) ([]protocol.Member, error) { return h.admitted(), nil }

func (h *Hub) status(who asker, _ struct{}) (protocol.HubStatus, error) {
	status := protocol.HubStatus{
		Address: h.address, Version: self.Version, MaxLevel: h.options.MaxLevel, Invites: []protocol.OpenInvite{},
	}
	status.Trouble = strings.Join(h.checkStreams(h.ctx).Problems, "; ")
	for _, hash := range h.openInvites(func(_ string, i invite) bool { return who.manages(i.Owner) }) {
		status.Invites = append(status.Invites, h.describeInvite(hash))
	}
	slices.SortFunc(status.Invites, func(a, b protocol.OpenInvite) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), a.Expires.Compare(b.Expires))
	})
	return status, nil
}

func (h *Hub) describeInvite(hash string) protocol.OpenInvite {
	i := h.members.Invites[hash]
	open := protocol.OpenInvite{
		ID: inviteID(hash), Owner: i.Owner, Issuer: cmp.Or(h.members.Members[i.Issuer].Host, i.Issuer),
		Expires: i.Expires.Truncate(time.Second), Reusable: i.Reusable,
	}
	for _, m := range h.members.Members {
		if m.Invite == hash && !m.Revoked {
			open.Hosts++
		}
	}
	return open
}

// admitted lists the members that are not revoked. The caller holds the authenticator's mutex.
func (h *Hub) admitted() []protocol.Member {
	members := []protocol.Member{}
	for origin, m := range h.members.Members {
		if m.Online = len(h.auth.live(origin)) > 0; m.Online {
			m.LastSeen = time.Now().UTC()
		}
		if !m.Revoked {
			members = append(members, m.Member)
		}
	}
	slices.SortFunc(members, func(a, b protocol.Member) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Origin, b.Origin))
	})
	return members
}
