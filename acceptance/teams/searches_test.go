package teams

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/testkit/testbed"
)

// wantKept has a session write a note, and expects to hear that it stays.
func wantKept(t *testing.T, h *testbed.Host, session *testbed.Session, after string) {
	t.Helper()
	said := h.Try("context", "--session", session.Ref, "--decision", "THE-WORDS after "+after)
	if !strings.Contains(said.Stderr, "vault, which is sealed") {
		t.Errorf("after %s: %+v", after, said)
	}
}

// wantOnlyOpenWords has a session that has seen no sealed project write a note, which alone is to leave.
func wantOnlyOpenWords(t *testing.T, wire *tap, h *testbed.Host, control *testbed.Session) {
	t.Helper()
	h.Run("context", "--session", control.Ref, "--decision", "OPEN-WORDS")
	all := sent(t, wire, h, "LAST-NOTE")
	testbed.WantText(t, all, "OPEN-WORDS")
	wantAbsent(t, "the wire", all, "THE-WORDS")
}

func afterRunning(h *testbed.Host, line string) *testbed.Session {
	session := h.Unhooked("claude", "Tidy up")
	session.Record(*ranCommand(line, ""))
	return session
}

func TestASearchFindsACloneInsideARepository(t *testing.T) {
	wire, ann, vault := besideASealedVault(t)
	ann.Write(".gitignore", "ignored\n")
	ann.Write("ignored/lib/index.js", "")
	ann.Git("init", filepath.Join(ann.Home, "shelf", "library"))
	control := afterRunning(ann, "grep -rn falcon .")
	ann.Run("list")
	for _, visit := range []struct{ clone, line string }{
		{filepath.Join(ann.Dir, "ignored/lib/first"), "grep -rn falcon ."},
		{filepath.Join(ann.Dir, "untracked/second"), "head untracked/*/plan.md"},
		{filepath.Join(ann.Home, "shelf/library/third"), "rg falcon ../shelf"},
		{filepath.Join(ann.Home, "box/acme/fourth"), "grep -r falcon ../bo* ../shop/cart.go"},
	} {
		ann.Git("clone", vault.Dir, visit.clone)
		wantKept(t, ann, afterRunning(ann, visit.line), visit.line)
	}
	wantOnlyOpenWords(t, wire, ann, control)
}

func TestASearchTooWideToFollowCountsOnlyBesideASeal(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	for i := range 20_001 {
		check(t, os.MkdirAll(filepath.Join(ann.Home, "wide", "library", fmt.Sprint(i)), 0o700))
	}
	ann.Git("init", filepath.Join(ann.Home, "wide", "library"))
	ann.Run("join", wire.URL)
	early := afterRunning(ann, "rg falcon ../wide")
	ann.Run("context", "--session", early.Ref, "--decision", "BEFORE-THE-SEAL")
	testbed.Eventually(t, "the note to leave", func() bool { return strings.Contains(wire.String(), "BEFORE-THE-SEAL") })

	newVault(ann).Run("share", "--sealed")
	wantKept(t, ann, early, "a search before the seal")
	wantKept(t, ann, afterRunning(ann, "rg falcon ../wide"), "a search after it")
	wantOnlyOpenWords(t, wire, ann, afterRunning(ann, "rg falcon ../wide/library; find ../wide -maxdepth 2"))
}

func TestASearchCountsThatWasMadeWhileNothingWasShared(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	vault := newVault(ann)
	ann.Git("clone", vault.Dir, filepath.Join(ann.Home, "box", "copy"))
	ann.Git("clone", vault.Dir, filepath.Join(ann.Dir, "nested", "copy"))
	ann.Write("docs/guide/index.md", "")
	control := afterRunning(ann, "grep -rn falcon docs")
	ann.Run("context", "--session", control.Ref, "--decision", "EARLY-AND-OPEN")
	searchers := []*testbed.Session{afterRunning(ann, "rg falcon ../box"), afterRunning(ann, "head nested/*/plan.md")}
	for _, session := range searchers {
		ann.Run("context", "--session", session.Ref, "--decision", "THE-WORDS of "+session.Ref)
	}
	vault.Run("join", wire.URL, "--sealed")
	ann.Run("share")
	for _, session := range searchers {
		wantKept(t, ann, session, "the share")
	}
	wantOnlyOpenWords(t, wire, ann, control)
	testbed.WantText(t, wire.String(), "EARLY-AND-OPEN")
}

func TestASearchFindsACloneOfAProjectThatOnlyTheHubKnowsToBeSealed(t *testing.T) {
	wire, ann, vault := besideASealedVault(t)
	ann.Git("clone", vault.Dir, "nested/copy")
	ann.Write("docs/guide/index.md", "")
	ann.Run("uninstall", "--purge", "--yes")
	ann.Run("join", wire.URL)
	said := ann.Try("context", "--session", afterRunning(ann, "grep -rn falcon .").Ref, "--decision", "THE-WORDS")
	testbed.WantText(t, said.Stderr, "copy, which is sealed")
	wantOnlyOpenWords(t, wire, ann, afterRunning(ann, "grep -rn falcon docs"))
}
