package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hpke"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"

	"agentsync/internal/model"
)

// Why a box is not opened. `hosts` counts them by these words.
var (
	ErrUnknownKey = errors.New("sealed with a key that the roster lacks")
	ErrExpelled   = errors.New("from a host that is no longer a member")
	ErrTampered   = errors.New("sealed, and then changed or moved")
)

// Access is what this host can do under one roster.
type Access struct {
	// Roster is nil for a project that is known to be sealed, while its roster is not.
	Roster *Roster
	// Held says that a member is due to be removed, so nothing may be sent under the present key.
	Held bool

	keys     map[string][]byte // by period; empty unless this host is a member
	departed func(Member) bool // if set, tells the members that get no further key, though they are still listed
}

// Admitted reports whether this host can read.
func (a *Access) Admitted() bool { return a != nil && len(a.keys) > 0 }

// Writable reports whether this host may send.
func (a *Access) Writable() bool { return a.Admitted() && !a.Held }

// Current names the key to send under, or is "" if this host has none.
func (a *Access) Current() string {
	if !a.Admitted() {
		return ""
	}
	return a.Roster.ID() + "." + a.Roster.period().ID
}

func periodID(key []byte) string { return hex.EncodeToString(derive(key, "period")[:16]) }

func newAEAD(key []byte) cipher.AEAD {
	return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(key))))
}

// wrapInfo ties a wrapped key to its place, so that it is of no use in another roster.
func wrapInfo(prev, signer, recipient string) []byte {
	return []byte(strings.Join([]string{"agentsync wrap", prev, signer, recipient}, "\x00"))
}

// unlock recovers the key of each period, if the identity is a member.
func (r *Roster) unlock(identity Identity) *Access {
	access := &Access{Roster: r, keys: map[string][]byte{}}
	if !r.Has(identity.public.Key) {
		return access
	}
	var key []byte
	for _, entry := range slices.Backward(r.entries) {
		if wrapped := entry.Wraps[identity.public.ID()]; wrapped != nil {
			info := wrapInfo(entry.Prev, entry.signed.Key, identity.public.Key)
			key, _ = hpke.Open(identity.box, hpke.HKDFSHA256(), hpke.AES256GCM(), info, wrapped) // the id tells a wrong key
			break
		}
	}
	for _, period := range slices.Backward(r.periods) {
		if len(key) != keySize || periodID(key) != period.ID {
			break
		}
		access.keys[period.ID] = key
		key, _ = newAEAD(derive(key, "earlier")).Open(nil, nil, period.Earlier, nil)
	}
	return access
}

// write completes a change with its keys, and signs it. The author must be
// admitted, unless the roster is empty. With rekey, or a removal, a new period begins.
func (a *Access) write(author Identity, entry Entry, rekey bool) (*Entry, error) {
	entry.Prev, entry.Wraps = a.Roster.head(), map[string][]byte{}
	recipients := map[string]Member{}
	var key []byte
	if a.Admitted() {
		key = a.keys[a.Roster.period().ID]
	}
	if removed := slices.Concat(entry.Expel, entry.Retire); rekey || key == nil || len(removed) > 0 {
		earlier := key
		key = make([]byte, keySize)
		rand.Read(key)
		entry.Period = &Period{ID: periodID(key)}
		if earlier != nil {
			entry.Period.Earlier = newAEAD(derive(key, "earlier")).Seal(nil, nil, earlier, nil)
		}
		recipients = maps.Clone(a.Roster.members)
		maps.DeleteFunc(recipients, func(id string, _ Member) bool { return slices.Contains(removed, id) })
	}
	for _, member := range entry.Add {
		recipients[member.ID()] = member
	}
	for id, member := range recipients {
		if member.Only != "" || a.departed != nil && a.departed(member) {
			continue
		}
		public, err := kem.NewPublicKey(member.Box)
		if err != nil {
			return nil, err
		}
		// A key that nothing can be wrapped to locks its member out, and must not stop an expulsion.
		info := wrapInfo(entry.Prev, author.public.Key, member.Key)
		if wrapped, err := hpke.Seal(public, hpke.HKDFSHA256(), hpke.AES256GCM(), info, key); err == nil {
			entry.Wraps[id] = wrapped
		}
	}
	return a.Roster.sign(author, entry)
}

// sign makes an entry the roster's next.
func (r *Roster) sign(author Identity, entry Entry) (*Entry, error) {
	entry.Prev = r.head()
	signed, err := author.sign("roster", entry)
	if err != nil {
		return nil, err
	}
	written, err := parseEntry(signed)
	if err != nil {
		return nil, err
	}
	return written, r.check(written)
}

// Audience is the hosts that are in every one of some rosters: a project's, a
// person's own, or both. An empty one stands for plain text.
type Audience []*Access

// Box is encrypted content.
type Box struct {
	Keys []string `json:"keys"` // a roster and a period, for each roster of the audience
	Data []byte   `json:"box"`
}

// Rosters lists the ids of the rosters whose keys the box names.
func (b Box) Rosters() (ids []string) {
	for _, name := range b.Keys {
		id, _, _ := strings.Cut(name, ".")
		ids = append(ids, id)
	}
	return ids
}

// cipher has a key of its own for each place, such as a subject. So a box opens
// nowhere else, and no key comes near the 2^32 messages that random nonces allow.
func (a Audience) cipher(names []string, place string) (cipher.AEAD, error) {
	if len(a) == 0 || len(names) != len(a) {
		return nil, ErrUnknownKey
	}
	var secret []byte
	for i, access := range a {
		roster, period, _ := strings.Cut(names[i], ".")
		if !access.Admitted() || roster != access.Roster.ID() || access.keys[period] == nil {
			return nil, ErrUnknownKey
		}
		secret = append(secret, access.keys[period]...)
	}
	return newAEAD(derive(secret, "box", place)), nil
}

func (a Audience) current() []string { return model.Map(a, (*Access).Current) }

// Writable reports whether this host may send to the audience.
func (a Audience) Writable() bool {
	return !slices.ContainsFunc(a, func(access *Access) bool { return !access.Writable() })
}

// Seal encrypts content for one place, under the current keys. The label stays outside, and cannot be changed.
func (a Audience) Seal(place, label string, content []byte) (Box, error) {
	box := Box{Keys: a.current()}
	aead, err := a.cipher(box.Keys, place)
	if err != nil {
		return Box{}, err
	}
	box.Data = aead.Seal(nil, nil, content, []byte(label))
	return box, nil
}

// Open is the reverse of Seal, under the keys of any period.
func (a Audience) Open(place, label string, box Box) ([]byte, error) {
	aead, err := a.cipher(box.Keys, place)
	if err != nil {
		return nil, err
	}
	content, err := aead.Open(nil, nil, box.Data, []byte(label))
	if err != nil {
		return nil, ErrTampered
	}
	return content, nil
}

// Includes reports whether a public key is a member's in every roster.
func (a Audience) Includes(key string) bool {
	return !slices.ContainsFunc(a, func(access *Access) bool { return !access.Admitted() || !access.Roster.Has(key) })
}

// Accepts reports whether a box that has opened may hold what a key signed. An
// expelled host keeps the keys that it had, and could write with them for ever.
// So what a stranger signed counts only under the current key: a member sealed it.
func (a Audience) Accepts(box Box, key string) bool {
	return a.Includes(key) || slices.Equal(box.Keys, a.current())
}
