package seal

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"maps"
	"slices"

	"agentsync/bus/protocol"
)

// grant is the part of a member's own invite that never reaches the hub: a key
// that the member's rosters list, and the ids of those rosters.
type grant struct {
	seed     []byte
	own      string
	projects map[string]string // a roster's id, by project
}

const (
	rosterIDSize  = idLength / 2
	projectIDSize = 8
)

func newGrant(own string, projects map[string]string) grant {
	seed := make([]byte, keySize)
	rand.Read(seed)
	return grant{seed: seed, own: own, projects: projects}
}

func (g grant) identity() Identity { return NewIdentity(must(protocol.KeyFromSeed(g.seed)), "", "") }

func (g grant) encode() (string, error) {
	ids := g.own
	for _, project := range slices.Sorted(maps.Keys(g.projects)) {
		ids += project + g.projects[project]
	}
	raw, err := hex.DecodeString(ids)
	return base64.RawURLEncoding.EncodeToString(slices.Concat(g.seed, raw)), err
}

func parseGrant(word string) (grant, error) {
	const fixed, each = keySize + rosterIDSize, projectIDSize + rosterIDSize
	raw, err := base64.RawURLEncoding.DecodeString(word)
	if err != nil || len(raw) < fixed || (len(raw)-fixed)%each != 0 {
		return grant{}, errors.New("the token's key for sealed projects is malformed; ask for a new invite")
	}
	g := grant{seed: raw[:keySize], own: hex.EncodeToString(raw[keySize:fixed]), projects: map[string]string{}}
	for pair := range slices.Chunk(raw[fixed:], each) {
		g.projects[hex.EncodeToString(pair[:projectIDSize])] = hex.EncodeToString(pair[projectIDSize:])
	}
	return g, nil
}
