package teams

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

// cloneAt adds a clone of the shop that has an origin on a forge.
func cloneAt(bed *testbed.Bed, h *testbed.Host, dir, origin string, flags ...string) *testbed.Host {
	h.In(h.Home).Git(append([]string{"clone", "file://" + bed.Origin, dir}, flags...)...)
	h.In(dir).Git("remote", "set-url", "origin", addressOf(origin))
	return h.In(dir)
}

// sent waits until the wire has a note that is written last, and returns all that it has.
func sent(t *testing.T, wire *tap, h *testbed.Host, word string) string {
	t.Helper()
	h.Run("context", "--decision", word)
	testbed.Eventually(t, word+" to be sent", func() bool { return strings.Contains(wire.String(), word) })
	return wire.String()
}

func TestConsentIsForOneRepositoryAndItsClones(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	library, twin, fork := cloneAt(bed, ann, "lib", "lib"), cloneAt(bed, ann, "twin", "lib"), cloneAt(bed, ann, "fork", "product")
	fork.Git("remote", "add", "upstream", addressOf("lib"))
	library.Run("join", wire.URL)
	fork.Session("claude", "FORK-GOAL").Write("FORK-FILE.go", "package p\n")
	testbed.WantText(t, fork.Try("context", "--decision", "FORK-NOTE").Stderr, "other hosts do not get this", fork.Dir)
	testbed.WantText(t, library.Try("conflicts").Stderr, "do not see the work in "+fork.Dir)
	fork.Git("switch", "-c", "FORK-BRANCH")
	fork.Run("conflicts")
	library.Run("wait", "landed", "FORK-BRANCH", "--notify", "--session", library.Session("claude", "Wait").Ref)
	wantAbsent(t, "the wire", sent(t, wire, twin.Worktree("topic"), "TWIN-NOTE"), "FORK-")

	fork.Run("share")
	testbed.Eventually(t, "the fork's work to be sent", func() bool {
		all := wire.String()
		return strings.Contains(all, "FORK-NOTE") && strings.Contains(all, "FORK-GOAL") && strings.Contains(all, "FORK-FILE")
	})
}

func TestAShareOfTheFirstFormatGoesOnForItsOwnRepository(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	library, fork := cloneAt(bed, ann, "lib", "lib"), cloneAt(bed, ann, "fork", "product")
	fork.Git("remote", "add", "upstream", addressOf("lib"))
	library.Run("join", wire.URL)
	fork.Run("conflicts")
	ann.Run("node", "stop")
	var settings map[string]any
	check(t, json.Unmarshal([]byte(ann.Read(ann.State("team.json"))), &settings))
	share := settings["shares"].([]any)[0].(map[string]any)
	delete(share, "consents")
	delete(share, "kin")
	content, _ := json.Marshal(settings)
	ann.Write(ann.State("team.json"), string(content))

	fork.Run("context", "--decision", "FORK-NOTE")
	wantAbsent(t, "the wire", sent(t, wire, library, "LIBRARY-NOTE"), "FORK-NOTE")
}

func TestACommittedRosterSealsACloneThatNothingElseWould(t *testing.T) {
	bed := newBed(t)
	ann, bob := bed.Host("ann"), bed.Host("bob")
	ann.Run("join", bed.NATS(), "--sealed")
	testbed.WantText(t, ann.Try("init").Stderr, "commit .agentsync-roster")
	roster, saved := hosts(ann).Shares[0].Roster, ann.Read(".agentsync-roster")
	for name, content := range map[string]string{
		"as written": saved, "from Windows": "\ufeff" + strings.ReplaceAll(saved, "\n", "\r\n"), "emptied": "",
	} {
		wire, dir := newTap(t, bed.NATS()), filepath.Join(bob.Home, name)
		bob.Git("init", dir)
		there := bob.In(dir)
		there.Write(".agentsync-roster", content)
		there.Run("context", "--decision", "THE-NOTE")
		team := testbed.JSON[api.Team](there, "join", wire.URL)
		there.Run("leave")
		wantAbsent(t, "the wire, with a file "+name, wire.String(), "THE-NOTE")
		if pinned := strings.Contains(bob.Read(bob.State("seals.json")), roster); !team.Shares[0].Sealed || content != "" && !pinned {
			t.Errorf("with a file %s: %+v, and the roster is pinned: %v", name, team.Shares, pinned)
		}
	}
}

func TestSealingAtATerminalKeepsANewcomerSilentOnAnEmptiedServer(t *testing.T) {
	python, missing := exec.LookPath("python3")
	testbed.Require(t, missing)
	bed := newBed(t)
	ann := bed.Host("ann")
	ann.Write("staged.txt", "not for this commit\n")
	ann.Git("add", "staged.txt")
	ann.Git("config", "user.name", "Ann")
	ann.Git("config", "user.email", "ann@example.com")
	ann.Run("join", bed.NATS())
	testbed.WantText(t, ann.Try("share", "--sealed").Stderr, "commit .agentsync-roster")
	ann.Write(".git/hooks/pre-commit", "#!/bin/sh\ngit add -A\n")
	check(t, os.Chmod(filepath.Join(ann.Dir, ".git/hooks/pre-commit"), 0o755))
	for _, step := range [][3]string{{"HEAD~0", "", "agentsync init"}, {"main", "n\n", "[Y/n]"}, {"main", "\n", "committed"}} {
		ann.Git("checkout", step[0])
		testbed.WantText(t, ann.Try("hosts").Stderr, "commit .agentsync-roster")
		sealing := ann.Command(t.Context(), ann.Dir, python, "-c", "import pty, sys; pty.spawn(sys.argv[1:])", testbed.Program(t), "share", "--sealed")
		sealing.Stdin = strings.NewReader(step[1])
		screen, err := sealing.Output()
		check(t, err)
		testbed.WantText(t, string(screen), step[2])
	}
	if files := ann.Git("show", "--name-only", "--format="); strings.TrimSpace(files) != ".agentsync-roster" {
		t.Errorf("the commit has %q", files)
	}
	testbed.WantText(t, ann.Try("hosts").Stderr, "until it is on main and pushed")
	ann.Git("push")
	wantAbsent(t, "the notices", ann.Try("hosts").Stderr, ".agentsync-roster")

	emptied, bob := newTap(t, bed.NATS()), bed.Host("bob")
	bob.Run("context", "--decision", "THE-NOTE")
	team := testbed.JSON[api.Team](bob, "join", emptied.URL)
	bob.Run("node", "stop")
	if wantAbsent(t, "the wire", emptied.String(), "THE-NOTE"); !team.Shares[0].Sealed {
		t.Errorf("got %+v", team.Shares)
	}
}

func TestAMembersTokenSealsAShallowCloneAtANewAddress(t *testing.T) {
	bed := newBed(t)
	hub, ann, box := bed.Hub(), bed.Host("ann"), bed.Host("box")
	ann.Git("commit", "--allow-empty", "-m", "Go on")
	ann.Git("push")
	ann.Git("remote", "set-url", "origin", addressOf("old"))
	ann.Run("join", hub.Invite("ann"), "--sealed")
	ann.Git("remote", "set-url", "origin", addressOf("new"))
	box.Vars["AGENTSYNC_JOIN"] = strings.TrimSpace(ann.Run("invite", "--reusable"))
	cloneAt(bed, box, "shallow", "new", "--depth=1").Run("context", "--decision", "THE-NOTE")
	await(t, ann, "THE-NOTE", "context")
	wantAbsent(t, "the hub's files", testbed.OnDisk(hub.State("hub")), "THE-NOTE")
}

func TestAFlagIsHonouredOrRefused(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	if result := ann.In(ann.Home).Try("join", wire.URL, "--sealed"); result.Exit != 2 {
		t.Errorf("outside a repository: %+v", result)
	}
	ann.Session("claude", "THE-GOAL")
	ann.Run("context", "--decision", "THE-NOTE")
	ann.Run("node", "stop")
	ann.Vars["AGENTSYNC_JOIN"] = wire.URL
	testbed.WantText(t, ann.Run("share", "--dry-run"), "THE-NOTE")
	ann.Run("join", "--sealed")
	ann.Run("node", "stop")
	wantAbsent(t, "the wire", wire.String(), "THE-")
}

func TestAMessageStaysUnderTheProtectionOfWhereItWasWritten(t *testing.T) {
	bed := newBed(t)
	wire, ann, bob := newTap(t, bed.NATS()), bed.Host("ann"), bed.Host("bob")
	ann.Run("join", wire.URL)
	bob.Run("join", wire.URL)
	theirs := bob.Session("claude", "Add tax")
	await(t, ann, theirs.Short(), "list")
	ann.Git("init", filepath.Join(ann.Home, "private"))
	visitor := ann.In("private").Session("claude", "Plan")
	visitor.Write("../shop/visited.go", "package shop\n")
	wantFailure(t, ann.In("private").Try("send", "--to", theirs.Ref, "THE-WORDS"), "not sent", "private, which is not shared")
	wantFailure(t, ann.Try("send", "--from", visitor.Ref, "--to", theirs.Ref, "THE-WORDS"), "not sent")
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "THE-WORDS")
}

func TestAnExcludedFolderIsInNoSnapshot(t *testing.T) {
	bed := newBed(t)
	wire, ann, bob := newTap(t, bed.NATS()), bed.Host("ann"), bed.Host("bob")
	ann.Configure("[index]\nexclude_folders = ['" + filepath.Join(ann.Dir, "ACME") + "']\n")
	ann.Git("checkout", "-b", "topic")
	ann.Write("ACME/committed.txt", "ACME-TEXT\n")
	ann.Git("add", ".")
	ann.Git("commit", "-m", "Work")
	ann.Write("ACME/new.txt", "ACME-TEXT\n")
	ann.Write("open.txt", "OPEN-TEXT\n")
	ann.Run("join", wire.URL)
	ann.Run("share", "--code")
	bob.Run("join", wire.URL)
	testbed.WantText(t, await(t, bob, "OPEN-TEXT", "diff", "topic"), "a folder that is excluded")
	wantAbsent(t, "the wire", wire.String(), "ACME")
}

func TestANewcomerFindsTheSealOnAWipedHub(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann := member(bed, hub, "ann", "--sealed")
	ann.Run("node", "stop")
	testbed.Eventually(t, "the hub to have kept the roster", func() bool { return strings.Contains(testbed.OnDisk(hub.State("hub")), `{"subject":`) })
	hub.Wipe("streams")
	hub.Restart()
	if shares := hosts(member(bed, hub, "bob")).Shares; !shares[0].Sealed || shares[0].Admitted {
		t.Errorf("got %+v", shares)
	}
}

func TestEachRepositoryKeepsItsOwnTerms(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	library, fork := cloneAt(bed, ann, "lib", "lib"), cloneAt(bed, ann, "fork", "product")
	fork.Git("remote", "add", "upstream", addressOf("lib"))
	fork.Run("join", wire.URL, "--level", "edits")
	session := fork.Session("claude", "FORK-GOAL")
	session.Write("seen.go", "package FORK-CODE\n")
	session.Reply("FORK-REPLY")
	fork.Run("context", "--decision", "FORK-NOTE")
	library.Run("share", "--level", "transcripts", "--code")
	all := sent(t, wire, library, "LIBRARY-NOTE")
	testbed.WantText(t, all, "seen.go")
	wantAbsent(t, "the wire", all, "FORK-")

	fork.Run("unshare")
	check(t, os.Rename(library.Dir, library.Dir+"-moved"))
	library = ann.In(library.Dir + "-moved")
	library.Run("share", "--dry-run")
	testbed.Eventually(t, "the consent to follow the move", func() bool { return strings.Contains(ann.Read(ann.State("team.json")), "lib-moved") })
	library.Git("remote", "set-url", "origin", addressOf("renamed"))
	wantAbsent(t, "the wire", sent(t, wire, library, "LATER-NOTE"), "FORK-")
}

func TestASessionThatHasBeenInASealedRepositorySaysNothingInPlainText(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	ann.Git("init", filepath.Join(ann.Home, "vault"))
	ann.Run("join", wire.URL, "--level", "transcripts")
	ann.In("vault").Run("share", "--sealed")
	session := ann.Session("claude", "Add tax")
	session.Write("../vault/a.go", "package a\n")
	ann.Run("conflicts")
	session.Reply("VAULT-REPLY")
	testbed.WantText(t, ann.Try("context", "--session", session.Ref, "--decision", "VAULT-NOTE").Stderr, "vault, which is sealed")
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "VAULT-")
}

func TestAPurgeWithdrawsWhatWasShared(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	ann.Run("context", "--decision", "a note")
	awaitWords(t, []string{"a note"}, bob)
	ann.Run("uninstall", "--purge", "--yes")
	awaitWords(t, nil, bob)
}

func TestAShareThatCannotBeSavedLeavesTheRelayRunning(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	ann.Run("join", wire.URL)
	check(t, os.Remove(ann.State("team.json")))
	ann.Write(filepath.Join(ann.State("team.json"), "in the way"), "")
	wantFailure(t, ann.Try("share", "--level", "transcripts"), "team.json")
	sent(t, wire, ann, "THE-NOTE")
}
