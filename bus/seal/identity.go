// Package seal encrypts a project end to end. A roster, which is a chain of
// signed entries, lists who may read, and carries a key for each period to each
// of them. The hub stores and orders the entries, and is trusted with nothing.
//
// The primitives are the standard library's: HPKE (X25519, HKDF-SHA256,
// AES-256-GCM) wraps keys, AES-256-GCM encrypts messages, and the host's
// Ed25519 key signs. The package does no networking. docs/security.md states
// what it guarantees, and docs/protocol.md its formats.
package seal

import (
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/hpke"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

const keySize = 32

var kem = hpke.DHKEM(ecdh.X25519())

// must is for calls that fail only on a size that is a constant here.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// derive makes an independent key for each purpose. No part of a purpose holds a zero byte.
func derive(secret []byte, purpose ...string) []byte {
	return must(hkdf.Key(sha256.New, secret, nil, "agentsync\x00"+strings.Join(purpose, "\x00"), keySize))
}

// Identity is the private side of a host or an invite. All of it follows from
// the signing key, so a host that keeps host.key can read again whatever else it loses.
type Identity struct {
	signer protocol.Key
	box    hpke.PrivateKey
	naming []byte
	public Member
}

// NewIdentity derives the identity of a key's holder.
func NewIdentity(key protocol.Key, host, owner string) Identity {
	box := must(kem.DeriveKeyPair(derive(key.Secret(), "box")))
	return Identity{
		signer: key, box: box, naming: derive(key.Secret(), "naming"),
		public: Member{Key: key.Public(), Box: box.PublicKey().Bytes(), Host: text.Line(host, 64), Owner: text.Line(owner, 64)},
	}
}

// Member is the identity's public side.
func (i Identity) Member() Member { return i.public }

// Blind gives a name a stand-in that is always the same, and that nobody else
// can compute. So not even a former member can test a guess at a path.
func (i Identity) Blind(name string) string {
	return hex.EncodeToString(derive(i.naming, text.Digest(name))[:16])
}

// Member is a host in a roster, or an invite by which hosts may add themselves.
type Member struct {
	Key   string `json:"key"` // the public nkey that signs
	Box   []byte `json:"box"` // the public X25519 key that keys are wrapped to
	Host  string `json:"host,omitempty"`
	Owner string `json:"owner,omitempty"`
	// Via is the invite that a host came by, or the host that made an invite. In a project's
	// roster it is a person's roster for any other host that came as one of that person's own.
	Via string `json:"via,omitempty"`
	// ListedBy is the host whose own_hosts setting names this one.
	ListedBy string `json:"listed_by,omitempty"`
	// Expires is set for an invite alone.
	Expires  time.Time `json:"expires,omitzero"`
	Reusable bool      `json:"reusable,omitempty"`
	Token    string    `json:"token,omitempty"` // the hub's id for an invite
	// Only is the one project that a member of a person's roster may enter. Such a member gets no key of that roster.
	Only string `json:"only,omitempty"`
	// After lists the host's departures from before it was added.
	After []string `json:"after,omitempty"`

	addedBy string // the signer of the entry that added it
	addedAt int    // that entry's place
}

// ID is the member's origin.
func (m Member) ID() string { return protocol.OriginOf(m.Key) }

// IsInvite reports whether the member stands for a token.
func (m Member) IsInvite() bool { return !m.Expires.IsZero() }

func (m Member) expired(now time.Time) bool { return m.IsInvite() && now.After(m.Expires) }

// Name is a host's name, with its owner's. Each is the host's own word, and is made one word, since agents read it.
func (m Member) Name() string { return model.AsID(m.Host) + " (" + model.AsID(m.Owner) + ")" }

func (m Member) valid() bool {
	_, err := kem.NewPublicKey(m.Box)
	return err == nil && m.Key != "" && m.Host == text.Line(m.Host, 64) && m.Owner == text.Line(m.Owner, 64)
}

// Fingerprint is what two people compare before one admits the other's host.
// It covers the roster too, so it also shows that both mean the same one.
func Fingerprint(roster string, host Member) string {
	digest := derive(host.Box, "fingerprint", roster, host.Key)
	var groups []string
	for group := range slices.Chunk(digest[:16], 2) {
		groups = append(groups, hex.EncodeToString(group))
	}
	return strings.Join(groups, " ")
}

// Signed is a JSON text with its signer.
type Signed struct {
	Key       string `json:"key"`
	Signature string `json:"signature"`
	Body      string `json:"body"`
}

// The purpose is signed with the text, so that no signature serves as another kind, or as a fact's.
func signedText(purpose, body string) []byte { return []byte("agentsync " + purpose + "\x00" + body) }

func (i Identity) sign(purpose string, value any) (Signed, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return Signed{}, err
	}
	signature, err := i.signer.Signature(signedText(purpose, string(body)))
	return Signed{Key: i.public.Key, Signature: signature, Body: string(body)}, err
}

func (s Signed) verify(purpose string) error {
	_, err := protocol.SignerOf(s.Key, s.Signature, signedText(purpose, s.Body))
	return err
}

// Card is how a host tells the others its public keys. It names no project.
type Card struct {
	Member
	Version  string `json:"version"`
	Protocol int    `json:"protocol"`
}

// Card returns this host's signed card, which holds for its present membership.
func (k *Keyring) Card(version string) ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	signed, err := k.identity.sign("card", Card{Member: k.self(), Version: version, Protocol: protocol.Version})
	if err != nil {
		return nil, err
	}
	return json.Marshal(signed)
}

// CheckVersion refuses a host of another protocol version, where no `agentsync hub` has done so.
func (c Card) CheckVersion() error { return protocol.CheckVersion("this host", c.Name(), c.Protocol) }

// ReadCard checks that a card is signed by the key that it names.
func ReadCard(message []byte) (Card, error) {
	var signed Signed
	var card Card
	if json.Unmarshal(message, &signed) != nil || json.Unmarshal([]byte(signed.Body), &card) != nil || !card.valid() {
		return Card{}, protocol.ErrMalformed
	}
	if card.Key != signed.Key {
		return Card{}, protocol.ErrOrigin
	}
	// A host's word for how it came in counts for nothing.
	host := Member{Key: card.Key, Box: card.Box, Host: card.Host, Owner: card.Owner, After: card.After}
	return Card{Member: host, Version: text.Line(card.Version, 64), Protocol: card.Protocol}, signed.verify("card")
}
