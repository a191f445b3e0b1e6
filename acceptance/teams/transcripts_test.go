package teams

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// afterOutput returns a session without hooks whose command has succeeded.
func afterOutput(h *testbed.Host, agent, line, output string) *testbed.Session {
	session, ended := h.Unhooked(agent, "Tidy up"), ranCommand(line, output)
	ended.Command.Failed = false
	session.Record(*ranCommand(line, ""), *ended)
	return session
}

func TestWhatACallReturnedCountsWithoutHooks(t *testing.T) {
	wire, ann, vault := besideASealedVault(t)
	ann.Git("clone", vault.Dir, filepath.Join(ann.Home, "copy"))
	ann.Git("clone", vault.Dir, "nested")
	for _, output := range []string{"ok\n../vault/plan.md:3: it flies", "built " + ann.Home + "/copy/plan.md", "a.go\nnested/plan.md"} {
		for _, agent := range []string{"claude", "codex"} {
			wantKept(t, ann, afterOutput(ann, agent, "make", output), agent+" got "+output)
		}
	}
	wantOnlyOpenWords(t, wire, ann, afterOutput(ann, "claude", "make", "../vault\n../vault/\ndocs/plan.md /usr/bin/make"))
}

func TestAPurgeDoesNotFreeTheSessionsThatHadSeenASealedProject(t *testing.T) {
	wire, ann, _ := besideASealedVault(t)
	control := afterOutput(ann, "claude", "grep -rn falcon .; agentsync install", "cart.go")
	told := ann.Unhooked("claude", "Tidy up")
	told.Record(model.Entry{Kind: model.EntryInjected, Text: model.Marker + " A message: it flies"})
	asked := afterOutput(ann, "claude", "agentsync search --all falcon", "It flies")
	read, shown := afterRunning(ann, "cat ../vault/plan.md"), afterOutput(ann, "claude", "make", "../vault/plan.md")
	ann.Run("uninstall", "--purge", "--yes")
	if _, err := os.Stat(ann.State("seals.json")); err == nil {
		t.Fatal("the purge has left the seals")
	}
	backdate(ann, shown, 20)
	shown.Prompt("Go on")

	ann.Run("join", wire.URL)
	for _, session := range []*testbed.Session{told, asked, read, shown} {
		said := ann.Try("context", "--session", session.Ref, "--decision", "THE-WORDS of "+session.Ref)
		testbed.WantText(t, said.Stderr, "other hosts do not get this", "is sealed")
	}
	wantOnlyOpenWords(t, wire, ann, control)
}

func TestASessionThatIsOlderThanItsRecordCountsAsHavingSeenTheSeal(t *testing.T) {
	wire, ann, _ := besideASealedVault(t)
	ann.Run("node", "stop")
	old, lately := afterRunning(ann, "cat ../vault/plan.md"), afterRunning(ann, "cat cart.go")
	backdate(ann, old, 40)
	backdate(ann, lately, 3)
	old.Prompt("Go on")
	lately.Prompt("Go on")
	wantKept(t, ann, old, "40 days")
	wantOnlyOpenWords(t, wire, ann, lately)
}

func backdate(h *testbed.Host, session *testbed.Session, days int) {
	then, now := time.Now().UTC().AddDate(0, 0, -days).Format(`"2006-01-02T`), time.Now().UTC().Format(`"2006-01-02T`)
	h.Write(session.Transcript, strings.ReplaceAll(h.Read(session.Transcript), now, then))
}
