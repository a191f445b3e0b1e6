package bus

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// storeFormat is the version of the bus's folder.
const storeFormat = 1

// factsPerRun spaces the sequence numbers of a node's runs, so that none is
// used twice without each having to be saved.
const factsPerRun = 1_000_000_000

// storeInfo lives and dies with the streams: a wiped store is a new epoch.
type storeInfo struct {
	Format int    `json:"format"`
	Epoch  string `json:"epoch"`
	Runs   uint64 `json:"runs"`
}

// beginRun counts this run in the store's file, which it makes if need be.
func beginRun(path string, guard *safewrite.Guard) (storeInfo, error) {
	var info storeInfo
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	if json.Unmarshal(content, &info) == nil && info.Format > storeFormat {
		return info, fmt.Errorf("%s has format %d, and this version of agentsync reads up to %d: upgrade agentsync", path, info.Format, storeFormat)
	}
	if !isName(info.Epoch) {
		info = storeInfo{Epoch: text.NewID()}
	}
	info.Format = storeFormat
	info.Runs++
	content, _ = json.Marshal(info)
	return info, guard.WriteFile(path, content, 0o600)
}

// isName reports whether s has the form of text.Hash, and so is one token of a subject.
func isName(s string) bool { return len(s) == 16 && strings.Trim(s, "0123456789abcdef") == "" }

// hostKey signs what this host sends. Its hash is the host's origin, so
// nobody else can write under that name.
type hostKey struct {
	pair   nkeys.KeyPair
	public string
}

func loadKey(path string, guard *safewrite.Guard) (hostKey, error) {
	var pair nkeys.KeyPair
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if pair, err = nkeys.CreateUser(); err == nil {
			seed, _ = pair.Seed()
			err = guard.WriteFile(path, seed, 0o600)
		}
	} else if err == nil {
		pair, err = nkeys.FromSeed(bytes.TrimSpace(seed))
	}
	if err != nil {
		return hostKey{}, fmt.Errorf("this host's key, %s: %w", path, err)
	}
	public, err := pair.PublicKey()
	return hostKey{pair: pair, public: public}, err
}

func originOf(publicKey string) string { return text.Hash("origin", publicKey) }

func (k hostKey) sign(subject string, body []byte) (*nats.Msg, error) {
	signature, err := k.pair.Sign(body)
	return &nats.Msg{Subject: subject, Data: body, Header: nats.Header{
		headerKey:       {k.public},
		headerSignature: {base64.RawURLEncoding.EncodeToString(signature)},
	}}, err
}

// maxClock keeps one bad fact from exhausting everyone's Lamport counter.
const maxClock = 1 << 48

// verify returns the facts of a message from the hub, if they are signed by
// the origin that they name, in order, and on their own subject.
func verify(lane model.Lane, subject string, header nats.Header, body []byte) ([]model.Fact, error) {
	if len(body) > maxBatch {
		return nil, errors.New("oversized message")
	}
	key, err := nkeys.FromPublicKey(header.Get(headerKey))
	if err != nil {
		return nil, errors.New("unsigned message")
	}
	signature, _ := base64.RawURLEncoding.DecodeString(header.Get(headerSignature))
	if key.Verify(body, signature) != nil {
		return nil, errors.New("bad signature")
	}
	facts, err := decode(body)
	origin := originOf(header.Get(headerKey))
	for i, fact := range facts {
		switch {
		case fact.Origin != origin:
			return nil, errors.New("signed by another origin")
		case !isName(fact.Epoch) || !isName(fact.Project) || subjectIn(lane, fact) != subject:
			return nil, errors.New("on another's subject")
		case fact.Kind.Lane() != "" && fact.Kind.Lane() != lane:
			return nil, errors.New("in the wrong lane")
		case i > 0 && (fact.Seq <= facts[i-1].Seq || lane == model.LaneState) || fact.Clock > maxClock:
			return nil, errors.New("out of order")
		}
	}
	return facts, err
}
