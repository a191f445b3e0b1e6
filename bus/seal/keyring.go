package seal

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"agentsync/internal/safewrite"
)

// File is the name of the keyring in the state folder.
const File = "seals.json"

// RosterFile is the name of the file in which a repository commits the id of its roster.
const RosterFile = ".agentsync-roster"

// RosterReminder is said of a sealed project until that file is committed.
const RosterReminder = "run `agentsync init` and commit " + RosterFile + ", so that every clone knows of the seal whatever a hub says"

// Keyring is what this host knows of rosters, and what its person has asked to
// change in them. It is saved before it is acted on, so neither a crash nor a
// hub can take the host back to an earlier roster, or to plain text.
type Keyring struct {
	identity Identity
	path     string
	guard    *safewrite.Guard

	mu     sync.Mutex
	saved  saved
	onDisk []byte
}

type saved struct {
	Projects map[string]*pin `json:"projects"`
	Own      *pin            `json:"own,omitempty"`
	Grant    string          `json:"grant,omitempty"` // that of the invite which this host came by
	// Former are rosters that this host has replaced, and on which it still has an expulsion to make.
	Former []*pin `json:"former,omitempty"`
	// Departures are the ids of this host's own, and Farewells those of them that it signed.
	Departures []string `json:"departures,omitempty"`
	Farewells  []Signed `json:"farewells,omitempty"`
}

// pin is one roster. For a project, it also says that the project is sealed.
type pin struct {
	ID      string   `json:"id,omitempty"`
	Entries []Signed `json:"entries,omitempty"`

	// The rest are changes that the hub has yet to confirm.
	Found  bool     `json:"found,omitempty"`  // start a roster, unless the hub has one
	Unsent bool     `json:"unsent,omitempty"` // it was started here, whatever the hub has
	Admit  []Member `json:"admit,omitempty"`
	Expel  []string `json:"expel,omitempty"`
	Retire string   `json:"retire,omitempty"` // a period whose key may be in the wrong hands

	roster *Roster
}

// OpenKeyring reads the keyring. A damaged one is set aside, and the rosters then come from the hub.
func OpenKeyring(path string, identity Identity, guard *safewrite.Guard) (*Keyring, error) {
	k := &Keyring{identity: identity, path: path, guard: guard}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		content, err = []byte("{}"), nil
	}
	if err != nil {
		return nil, err
	}
	if k.load(content) == nil {
		return k, nil
	}
	if err := safewrite.SetAside(path); err != nil {
		return nil, fmt.Errorf("set the damaged %s aside: %w", File, err)
	}
	return k, k.load([]byte("{}"))
}

func (k *Keyring) load(content []byte) error {
	var read saved
	if err := json.Unmarshal(content, &read); err != nil {
		return err
	}
	if read.Projects == nil {
		read.Projects = map[string]*pin{}
	}
	for _, p := range read.pins() {
		if err := p.load(); err != nil {
			return err
		}
	}
	k.saved, k.onDisk = read, must(json.Marshal(read))
	return nil
}

func (p *pin) load() error {
	if p == nil {
		return errors.New("an empty pin")
	}
	p.roster = newRoster()
	for _, signed := range p.Entries {
		entry, err := parseEntry(signed)
		if err == nil {
			err = p.roster.check(entry)
		}
		if err != nil {
			return err
		}
		p.roster.apply(entry)
	}
	return nil
}

func newPin(id string) *pin { return &pin{ID: id, roster: newRoster()} }

func (p *pin) adopt(roster *Roster) {
	p.ID, p.roster, p.Found, p.Entries = roster.ID(), roster, false, nil
	for _, entry := range roster.entries {
		p.Entries = append(p.Entries, entry.signed)
	}
}

// change makes an edit that holds only if it reaches the disk.
func (k *Keyring) change(edit func() error) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	before := k.saved.pins()
	err := edit()
	k.saved.keepOwed(before)
	content := must(json.Marshal(k.saved))
	if err == nil && !bytes.Equal(content, k.onDisk) {
		err = k.guard.WriteFile(k.path, content, 0o600)
	}
	if err != nil {
		return errors.Join(err, k.load(k.onDisk))
	}
	k.onDisk = content
	return nil
}

// Identity is this host's.
func (k *Keyring) Identity() Identity { return k.identity }

// Sealed reports whether this host has ever known a project to be sealed.
func (k *Keyring) Sealed(project string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.saved.Projects[project] != nil
}

// Projects lists, in order, those that this host knows to be sealed.
func (k *Keyring) Projects() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Sorted(maps.Keys(k.saved.Projects))
}

// RosterOf returns the id of a project's roster, or "" if this host knows none.
func (k *Keyring) RosterOf(project string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p := k.saved.Projects[project]; p != nil {
		return p.ID
	}
	return ""
}

// Seal asks for a roster with this host as its first member, unless the project has one.
func (k *Keyring) Seal(project string) error {
	return k.change(func() error {
		if k.saved.Projects[project] == nil {
			k.saved.Projects[project] = newPin("")
		}
		p := k.saved.Projects[project]
		p.Found = p.ID == ""
		return nil
	})
}

// found starts a roster at once, whatever the hub has.
func (k *Keyring) found(first Entry) (*pin, error) {
	first.Add = []Member{k.self()}
	p := newPin("")
	entry, err := (&Access{Roster: p.roster}).write(k.identity, first, true)
	if err != nil {
		return nil, err
	}
	p.roster.apply(entry)
	p.adopt(p.roster)
	p.Unsent = true
	return p, nil
}

// Refound leaves a project's roster for a new one, of this host alone.
func (k *Keyring) Refound(first Entry) error {
	return k.change(func() (err error) {
		k.saved.Projects[first.Project], err = k.found(first)
		return err
	})
}

// IsRosterID reports whether a word has the form of a roster's id.
func IsRosterID(word string) bool {
	raw, err := hex.DecodeString(word)
	return err == nil && len(word) == idLength && hex.EncodeToString(raw) == word
}

// Trust makes the roster with an id the only one that counts for a project.
func (k *Keyring) Trust(project, id string) error {
	return k.change(func() error {
		if p := k.saved.Projects[project]; p == nil || p.ID != id {
			k.saved.Projects[project] = newPin(id)
		}
		return nil
	})
}

// Admit asks for a host to be added to a sealed project's roster.
func (k *Keyring) Admit(project string, host Member) error {
	return k.change(func() error {
		p := k.saved.Projects[project]
		p.Admit = append(p.Admit, host)
		p.Expel = slices.DeleteFunc(p.Expel, func(id string) bool { return id == host.ID() })
		return nil
	})
}

// ownPin starts the roster of this person's hosts, if this host has none, or is
// no longer in it and has no invite to come in by. The caller holds mu.
func (k *Keyring) ownPin() (p *pin, err error) {
	if own := k.saved.Own; own == nil || !k.hasPlace(own.roster) && k.saved.Grant == "" {
		k.saved.Own, err = k.found(Entry{})
	}
	return k.saved.Own, err
}

// Terms are those of an invite.
type Terms struct {
	Token    string // the hub's id for it
	Expires  time.Time
	Reusable bool
	Only     string // the one project that it is for, if it is not for all
	// Aliases are, by project, the ids that a clone of it would get, which differ once it has moved.
	Aliases map[string][]string
}

// Invite makes the grant for a token, whose holder becomes one of this person's own hosts, and so enters the
// sealed projects that those are in, or the one of its terms. The grant names every roster, which opens none,
// so that the holder sends no sealed project in plain text.
func (k *Keyring) Invite(terms Terms) (word string, err error) {
	err = k.change(func() error {
		own, err := k.ownPin()
		if err != nil {
			return err
		}
		projects := map[string]string{}
		for project, p := range k.saved.Projects {
			if p.roster.Has(k.identity.public.Key) {
				for _, id := range terms.Aliases[project] {
					projects[id] = cmp.Or(projects[id], p.ID)
				}
				projects[project] = p.ID
			}
		}
		g := newGrant(own.ID, projects)
		invite := g.identity().public
		invite.Via, invite.Token, invite.Only = k.identity.public.ID(), terms.Token, terms.Only
		invite.Expires, invite.Reusable = terms.Expires, terms.Reusable
		own.Admit = append(own.Admit, invite)
		word, err = g.encode()
		return err
	})
	return word, err
}

// Accept takes the grant of the token that this host joins by. It never replaces a project's roster.
func (k *Keyring) Accept(word string) error {
	g, err := parseGrant(word)
	if err != nil {
		return err
	}
	return k.change(func() error {
		k.saved.Grant = word
		if k.saved.Own == nil || k.saved.Own.ID != g.own {
			k.saved.Own = newPin(g.own)
		}
		for project, id := range g.projects {
			if p := k.saved.Projects[project]; p == nil || p.ID == "" {
				k.saved.Projects[project] = newPin(id)
			}
		}
		return nil
	})
}

// Limited reports whether this host came by an invite for one project.
func (k *Keyring) Limited() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.saved.Own != nil && k.saved.Own.roster.members[k.identity.public.ID()].Only != ""
}
