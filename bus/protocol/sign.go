package protocol

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// Headers of a message on the hub.
const (
	HeaderKey       = "Agentsync-Key"       // the writer's public key
	HeaderSignature = "Agentsync-Signature" // of the body
	HeaderVoucher   = "Agentsync-Voucher"   // the hub's word for the writer's owner
	HeaderCursor    = "Agentsync-Cursor"    // where the writer's own stream has the last fact
	HeaderAge       = "Agentsync-Age"       // of the last fact when it was sent, in milliseconds
	HeaderNote      = "Agentsync-Note"      // the NoteTag of a message that is one note
)

// Why a message is skipped. `hosts` counts them by these words.
var (
	ErrOversized = errors.New("oversized")
	ErrMalformed = errors.New("malformed")
	ErrSignature = errors.New("badly signed")
	ErrOrigin    = errors.New("signed by another host")
	ErrSubject   = errors.New("on the wrong subject")
	ErrClock     = errors.New("impossible clock")
)

// Key signs what a host sends. Its hash is the host's origin, so nobody else
// can write under that name.
type Key struct {
	pair   nkeys.KeyPair
	public string
}

// ErrNoKey means that a key's file is damaged.
var ErrNoKey = errors.New("the file holds no key")

// LoadKey reads a key file, which it makes if there is none.
func LoadKey(path string, guard *safewrite.Guard) (Key, error) {
	var pair nkeys.KeyPair
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if pair, err = nkeys.CreateUser(); err == nil {
			seed, _ = pair.Seed()
			err = guard.WriteFile(path, seed, 0o600)
		}
	} else if err == nil {
		if pair, err = nkeys.FromSeed(bytes.TrimSpace(seed)); err != nil {
			err = ErrNoKey
		}
	}
	if err != nil {
		return Key{}, fmt.Errorf("the key %s: %w", path, err)
	}
	public, err := pair.PublicKey()
	return Key{pair: pair, public: public}, err
}

// KeyFromSeed makes the key that 32 random bytes stand for.
func KeyFromSeed(seed []byte) (Key, error) {
	pair, err := nkeys.FromRawSeed(nkeys.PrefixByteUser, seed)
	if err != nil {
		return Key{}, err
	}
	public, err := pair.PublicKey()
	return Key{pair: pair, public: public}, err
}

// Public is the key's public half.
func (k Key) Public() string { return k.public }

// Secret is the key's private half, from which further keys are derived.
func (k Key) Secret() []byte {
	seed, _ := k.pair.Seed() // every Key is made from one
	return seed
}

// OriginOf names the host that holds a key.
func OriginOf(publicKey string) string { return text.Hash("origin", publicKey) }

// Origin names the key's holder.
func (k Key) Origin() string { return OriginOf(k.public) }

// Login makes a connection prove that it holds the key.
func (k Key) Login() nats.Option {
	return nats.Nkey(k.public, func(nonce []byte) ([]byte, error) {
		// Every signed body is JSON, and a server must not get one signed as a nonce.
		if bytes.ContainsRune(nonce, '{') {
			return nil, errors.New("the server's challenge is not a nonce")
		}
		return k.pair.Sign(nonce)
	})
}

// Sign makes a message that names its writer.
func (k Key) Sign(subject string, body []byte) (*nats.Msg, error) {
	signature, err := k.Signature(body)
	return &nats.Msg{Subject: subject, Data: body, Header: nats.Header{HeaderKey: {k.public}, HeaderSignature: {signature}}}, err
}

// Signature signs a text, in the form that SignerOf takes.
func (k Key) Signature(body []byte) (string, error) {
	signature, err := k.pair.Sign(body)
	return base64.RawURLEncoding.EncodeToString(signature), err
}

// Signer returns the origin that signed a body.
func Signer(header nats.Header, body []byte) (string, error) {
	return SignerOf(header.Get(HeaderKey), header.Get(HeaderSignature), body)
}

// SignerOf is Signer for a key and signature that came in some other way.
func SignerOf(publicKey, signature string, body []byte) (string, error) {
	key, err := nkeys.FromPublicKey(publicKey)
	raw, _ := base64.RawURLEncoding.DecodeString(signature)
	if err != nil || key.Verify(body, raw) != nil {
		return "", ErrSignature
	}
	return OriginOf(publicKey), nil
}

// Stored is a message as a stream holds it.
type Stored struct {
	Subject  string
	Header   nats.Header
	Body     []byte
	Position uint64
	Time     time.Time // by the server's clock
}

// Verify returns the facts of a message from the hub, if they are signed by
// the origin that they name, in order, and on their own subject.
func Verify(lane model.Lane, message Stored) ([]model.Fact, error) {
	return VerifyAt(lane, message, func(fact model.Fact) bool { return Belongs(fact, lane, message.Subject) })
}

// VerifyAt is Verify for a message that came sealed, whose subject follows other rules.
func VerifyAt(lane model.Lane, message Stored, belongs func(model.Fact) bool) ([]model.Fact, error) {
	if len(message.Body) > MaxBatch {
		return nil, ErrOversized
	}
	origin, err := Signer(message.Header, message.Body)
	if err != nil {
		return nil, err
	}
	facts, err := Decode(message.Body)
	for i, fact := range facts {
		switch {
		case fact.Origin != origin:
			return nil, ErrOrigin
		case !text.IsHash(fact.Epoch) || !text.IsHash(fact.Project) || !isLabel(fact.Host) || !isLabel(fact.Owner):
			return nil, ErrMalformed
		case fact.Kind.Lane() != "" && fact.Kind.Lane() != lane || !belongs(fact):
			return nil, ErrSubject
		case i > 0 && (fact.Seq <= facts[i-1].Seq || lane == model.LaneState):
			return nil, ErrMalformed
		// A fixed limit could be reached on purpose, and then nobody could write
		// a later fact. This one rises faster than any counter.
		case fact.Clock > uint64(max(message.Time.UnixMicro(), 0)):
			return nil, ErrClock
		}
	}
	return facts, err
}

func isLabel(s string) bool { return s == text.Line(s, 64) }

// Belongs reports whether a subject is a fact's own, or that of a copy.
func Belongs(fact model.Fact, lane model.Lane, subject string) bool {
	isCopy := Lasting(lane) && ProjectIn(lane, subject) == fact.Project && strings.HasSuffix(subject, "."+fact.Writer())
	return isCopy || subject == Subject(lane, fact)
}
