package conflicts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/checkouts"
	"agentsync/internal/demo"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
)

// shop is three live sessions in two work trees of one real repository.
type shop struct {
	conflicts.World
	ann, amy, bob *session
}

type session struct {
	*clone
	shop *shop
	ref  string
	ago  time.Duration // how long before now its edits are dated
}

func newShop(t *testing.T) *shop {
	host, err := demo.NewHost(t.TempDir(), "ann", "")
	if err == nil {
		err = host.MakeShop(t.Context(), filepath.Join(host.Home, "main"))
	}
	if err != nil {
		t.Fatal(err)
	}
	follow := func(name string) *clone {
		place := git.Locate(filepath.Join(host.Home, name))
		c := &clone{t: t, host: host, dir: place.Root, tracker: checkouts.NewShared(t.Context()).New(place, name)}
		t.Cleanup(c.tracker.Close)
		return c
	}
	s := &shop{World: conflicts.World{
		Sessions: map[string]model.Session{}, Successors: map[string]string{}, Resolved: map[string]map[string]bool{},
	}}
	begin := func(ref string, in *clone) *session {
		s.Sessions[ref] = model.Session{Ref: ref, State: model.StateWorking}
		return &session{clone: in, shop: s, ref: ref}
	}
	first := follow("main")
	first.git("worktree", "add", "../side")
	s.ann, s.amy, s.bob = begin("agent:ann", first), begin("agent:amy", first), begin("agent:bob", follow("side"))
	return s
}

func (s *shop) find() []model.Conflict {
	var objects *checkouts.Objects
	objects = objects.For([]*checkouts.Tracker{s.ann.tracker})
	s.ann.refresh()
	s.bob.refresh()
	s.Checkouts, s.Objects = []conflicts.Checkout{s.ann.Checkout, s.bob.Checkout}, objects
	return findAll(s.ann.t, s.World)
}

func (s *shop) describe() (all []string) {
	for _, c := range s.find() {
		all = append(all, strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Path, " ", strings.Join(c.Symbols, ","))))
	}
	return all
}

func (s *shop) resolve() {
	for _, c := range s.find() {
		s.Resolved[c.ID] = map[string]bool{}
		for _, mark := range c.Marks {
			s.Resolved[c.ID][mark] = true
		}
	}
}

func (s *session) content(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.dir, name)) // a new file has none
	return string(content)
}

// write replaces a file, and records that as the session's transcript would.
func (s *session) write(name, content string) {
	before := s.content(name)
	_ = os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o755)
	s.clone.write(name, []string{content})
	s.tracker.RecordEdit(s.ref, name, index.TraceBetween(name, before, content, time.Now().Add(-s.ago)))
}

func (s *session) replace(old, replacement string) {
	s.write("cart.go", strings.Replace(s.content("cart.go"), old, replacement, 1))
}

// change alters a line of cart.go as no other session does.
func (s *session) change(line string) { s.replace(line, line+" // "+s.ref) }

func (s *session) read() { s.tracker.RecordRead(s.ref, "cart.go", time.Now()) }

func (s *session) end() { s.shop.Sessions[s.ref] = model.Session{Ref: s.ref, State: model.StateEnded} }

func (s *session) claim(pattern string) {
	claim := model.Claim{ID: pattern, Holder: s.ref, Checkout: filepath.Base(s.dir), Patterns: []string{pattern}}
	s.shop.Leases = append(s.shop.Leases, conflicts.Lease{Claim: claim, Expires: time.Now().Add(time.Hour)})
}
