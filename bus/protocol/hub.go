package protocol

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/internal/model"
	"agentsync/internal/self"
)

// What follows is spoken only with `agentsync hub`, not with a stock server.

// APIPrefix stands for $JS.API in a member's account.
const APIPrefix = "agentsync.js"

// HubSubject is where an origin asks something of the hub. A member can
// publish only under its own origin, which is how the hub knows who asks.
func HubSubject(origin, verb string) string { return "agentsync.hub." + origin + "." + verb }

// Verb is a request to the hub that takes an A and gives an R.
type Verb[A, R any] struct{ Name string }

// The requests.
var (
	Hello   = Verb[Greeting, Welcome]{"hello"}
	Invite  = Verb[InviteRequest, Invitation]{"invite"}
	Revoke  = Verb[RevokeRequest, Revoked]{"revoke"}
	Members = Verb[struct{}, []Member]{"members"}
	Status  = Verb[struct{}, HubStatus]{"status"}
	Leave   = Verb[LeaveRequest, struct{}]{"leave"}
	Cancel  = Verb[CancelRequest, OpenInvite]{"cancel"}
	Erase   = Verb[EraseRequest, struct{}]{"erase"}
	// Departures gives the next of them after a count that the host has. The list only grows.
	Departures = Verb[int, []Departure]{"departures"}
)

// Greeting opens every connection.
type Greeting struct {
	Host     string `json:"host"`
	Version  string `json:"version"`
	Protocol int    `json:"protocol"`
}

// Welcome says whose host the hub takes this one to be.
type Welcome struct {
	Protocol int    `json:"protocol"`
	Owner    string `json:"owner"`
	Voucher  string `json:"voucher"`
	// MaxLevel is the most that a member may share, if the operator has set that.
	MaxLevel model.Level `json:"max_level,omitempty"`
}

// HubStatus describes a hub. A member is told only of its owner's invites.
type HubStatus struct {
	Address  string       `json:"address"`
	Version  string       `json:"version"`
	MaxLevel model.Level  `json:"max_level,omitempty"`
	Trouble  string       `json:"trouble,omitempty"` // why /healthz fails
	Invites  []OpenInvite `json:"invites"`
}

// OpenInvite is a token that can still be used. The hub does not know the token itself.
type OpenInvite struct {
	ID       string    `json:"id"`
	Owner    string    `json:"owner"`
	Issuer   string    `json:"issuer"` // the host that made it; empty for the operator
	Expires  time.Time `json:"expires"`
	Reusable bool      `json:"reusable"`
	Hosts    int       `json:"hosts"` // the members that came by it
}

// InviteRequest asks for a token. A member gets them only for its own owner.
type InviteRequest struct {
	Owner    string        `json:"owner"`
	Lifetime time.Duration `json:"lifetime"`
	Reusable bool          `json:"reusable"`
}

// Invitation is a token and its terms.
type Invitation struct {
	ID       string    `json:"id"`
	Token    string    `json:"token"`
	Expires  time.Time `json:"expires"`
	Owner    string    `json:"owner"`
	Reusable bool      `json:"reusable"`
	Address  string    `json:"address"`
	// Project is set by a member for a token that opens only that one of its sealed projects.
	Project string `json:"project,omitempty"`
}

// CancelRequest names an open invite by its id, or the start of that.
type CancelRequest struct {
	ID string `json:"id"`
}

// LeaveRequest names the membership to end by its token's secret, so that a late request cannot end the next one.
type LeaveRequest struct {
	Invite string `json:"invite"`
}

// Departure is the hub's word that a host's membership, or an invite, has ended.
type Departure struct {
	ID      string `json:"id"`               // random, to tell it from the same host's earlier ones
	Of      string `json:"of"`               // an origin, or an invite's id
	Issuer  string `json:"issuer,omitempty"` // the origin that made the invite
	Revoked bool   `json:"revoked,omitempty"`
	// At is when a host's membership ended, by the hub's clock.
	At time.Time `json:"at,omitzero"`
}

// RevokeRequest names an owner, a host or an origin.
type RevokeRequest struct {
	Name string `json:"name"`
}

// Revoked is what a revocation ended.
type Revoked struct {
	Hosts   []Member `json:"hosts"`
	Invites int      `json:"invites"`
}

// Member is a host that the hub admits.
type Member struct {
	Origin    string    `json:"origin"`
	Host      string    `json:"host"`
	Owner     string    `json:"owner"`
	Version   string    `json:"version"`
	Online    bool      `json:"online"`
	LastSeen  time.Time `json:"last_seen"`
	Temporary bool      `json:"temporary"` // it came by a reusable invite, and ages out
}

// Reply is the hub's answer to any request.
type Reply[R any] struct {
	Result R      `json:"result"`
	Error  string `json:"error,omitempty"`
}

// Refusal is an error in the hub's own words.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Call makes a request as an origin.
func (v Verb[A, R]) Call(ctx context.Context, conn *nats.Conn, origin string, args A) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var reply Reply[R]
	body, err := json.Marshal(args)
	if err != nil {
		return reply.Result, err
	}
	message, err := conn.RequestWithContext(ctx, HubSubject(origin, v.Name), body)
	if err == nil {
		err = json.Unmarshal(message.Data, &reply)
	}
	if err == nil && reply.Error != "" {
		err = Refusal(reply.Error)
	}
	return reply.Result, err
}

// Greet opens a connection. Either side refuses the other if their protocols differ.
func Greet(ctx context.Context, conn *nats.Conn, origin, host string) (Welcome, error) {
	welcome, err := Hello.Call(ctx, conn, origin, Greeting{Host: host, Version: self.Version, Protocol: Version})
	if err != nil {
		return Welcome{}, err
	}
	return welcome, CheckVersion("this host", "the hub", welcome.Protocol)
}

func vouched(origin, owner string) []byte {
	return []byte("agentsync owner\x00" + origin + "\x00" + owner)
}

// Vouch is a hub's signed word that an origin is an owner's.
func Vouch(hub ed25519.PrivateKey, origin, owner string) string {
	return base64.RawURLEncoding.EncodeToString(ed25519.Sign(hub, vouched(origin, owner)))
}

// IsVouched checks what Vouch made.
func IsVouched(hub ed25519.PublicKey, origin, owner, voucher string) bool {
	signature, _ := base64.RawURLEncoding.DecodeString(voucher)
	return len(hub) == ed25519.PublicKeySize && ed25519.Verify(hub, vouched(origin, owner), signature)
}

// ErrWrongCertificate means that the server is not the hub that made the token.
var ErrWrongCertificate = errors.New(
	"the server's certificate is not the one that the token pins: either this is another server, or the hub has lost its key and must invite this host again",
)

// Pinned makes a connection accept only the server that holds a key.
func Pinned(pin ed25519.PublicKey) nats.Option {
	return nats.Secure(&tls.Config{
		MinVersion:         tls.VersionTLS13,
		InsecureSkipVerify: true, // the pin takes the place of an authority and a name
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !pin.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrWrongCertificate
			}
			return nil
		},
	})
}
