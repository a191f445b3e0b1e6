package teams

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// repository makes one with a history of its own.
func repository(h *testbed.Host, dir string) *testbed.Host {
	h.Git("init", dir)
	made := h.In(dir)
	made.Write("rates.sh", "echo 'FAIL: THE-SOURCE'; exit $1\n")
	made.Git("add", ".")
	made.Git("commit", "-m", "Begin "+dir)
	return made
}

func TestWhatAFolderHeldBeforeStaysWithItsRepository(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	at := func(name string) string { return filepath.Join(ann.Home, name) }
	vault := repository(ann, at("vault"))
	ann.Git("clone", ann.Dir, at("older"))
	ann.In(at("older")).Git("remote", "set-url", "origin", "git@git.example:acme/shop.git")
	ann.Git("remote", "remove", "origin")
	ann.Git("remote", "add", "origin", "git@git.example:acme/shop.git")
	ann.Run("join", wire.URL, "--level", "transcripts")
	vault.Run("share", "--sealed")
	work := func(dir, words string) *testbed.Session {
		session := ann.In(dir).Session("claude", words+" prompt")
		session.Write(words+".txt", "text\n")
		session.Reply(words + " reply")
		ann.In(dir).Run("context", "--decision", words+" note")
		return session
	}

	vault.Git("worktree", "add", at("review"))
	sealed := work(at("review"), "SEALED")
	vault.Git("worktree", "remove", "--force", at("review"))
	ann.Git("worktree", "add", at("review"))
	work(at("review"), "OPEN")

	work(repository(ann, at("moved")).Dir, "PRIVATE")
	check(t, os.Rename(at("moved"), at("aside")))
	check(t, os.Rename(at("older"), at("moved")))
	ann.In(at("moved")).Run("status")

	ann.Git("clone", ann.Dir, at("fork"))
	work(at("fork"), "FORKED")
	check(t, os.RemoveAll(at("fork")))
	ann.Git("worktree", "add", at("fork"))
	ann.In(at("fork")).Run("status")

	ann.Git("worktree", "add", at("given"))
	work(at("given"), "OPEN")
	ann.Git("worktree", "remove", "--force", at("given"))
	work(repository(ann, at("given")).Dir, "LATER")

	ann.Git("worktree", "add", at("emptied"))
	stays := work(at("emptied"), "OPEN")
	ann.Git("worktree", "remove", "--force", at("emptied"))
	ann.Write(filepath.Join(at("emptied"), "taxes.txt"), "text\n")
	work(at("emptied"), "FOLDER")

	nested := repository(ann, filepath.Join(ann.Dir, "known"))
	nested.Run("status")
	ann.Run("node", "stop")
	for _, inner := range []*testbed.Host{nested, repository(ann, filepath.Join(ann.Dir, "never-seen"))} {
		inner.Unhooked("claude", "NESTED prompt").Reply("NESTED reply")
		ann.Git("clone", at("moved"), inner.Dir+"/delay")
		check(t, os.RemoveAll(inner.Dir))
	}
	repository(ann, at("unseen")).Unhooked("claude", "UNSEEN prompt").Reply("UNSEEN reply")
	check(t, os.Rename(at("unseen"), at("gone")))
	ann.Git("clone", at("moved"), at("delay")) // file times are coarser than a transcript's
	ann.Git("worktree", "add", at("unseen"))
	ann.In(at("unseen")).Run("list")

	testbed.WantText(t, vault.Run("list", "--json"), sealed.Ref)
	testbed.WantText(t, ann.Run("list", "--json"), stays.Ref)
	wantAbsent(t, "the plain project's list", ann.Run("list", "--json"), sealed.Ref)
	testbed.Eventually(t, "the words of the work tree's own session", func() bool { return contains(wire, "OPEN reply") })
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "SEALED", "PRIVATE", "FORKED", "LATER", "FOLDER", "NESTED", "UNSEEN")
}

func TestASubmodulesCodeStaysOutOfTheProjectAroundIt(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	vault := repository(ann, filepath.Join(ann.Home, "vault"))
	ann.Git("-c", "protocol.file.allow=always", "submodule", "add", vault.Dir, "lib")
	ann.Write("check.sh", "sh lib/rates.sh 0\n")
	ann.Git("add", ".")
	ann.Git("commit", "-m", "Add a library")
	ann.Run("join", wire.URL)
	ann.Run("share", "--code")
	vault.Run("share", "--sealed")

	for entry, sees := range map[*model.Entry]bool{
		{Kind: model.EntrySearch, Text: "rate"}:                   true,
		{Kind: model.EntrySearch, Text: "rate", Folder: "docs"}:   false,
		{Kind: model.EntryRead, Text: ann.Dir + "/lib/rates.sh"}:  true,
		ranCommand("rg rate", ""):                                 true,
		ranCommand("grep -rn rate .", ""):                         true,
		ranCommand("cat */rates.sh", ""):                          true,
		ranCommand("sh check.sh", "lib/rates.sh: line 1: broken"): true,
		ranCommand("git status; false", "?? lib/\n"):              false,
		ranCommand("ls -R", ""):                                   true,
		ranCommand("sh check.sh", "vendor/lib/rates.sh: broken"):  false,
		ranCommand("grep -rn . check.sh", ""):                     false,
		ranCommand("rg rate check.sh; ls | grep -n go", ""):       false,
		ranCommand("sh check.sh", "check.sh: line 1: broken"):     false,
	} {
		session := ann.Unhooked("claude", "Tidy up")
		if entry.Command != nil && entry.Command.Failed {
			session.Record(*ranCommand(entry.Command.Line, ""))
		}
		session.Record(*entry)
		if said := ann.Try("context", "--session", session.Ref, "--decision", session.ID); (said.Stderr != "") != sees {
			t.Errorf("after %+v, %+v: %+v", entry, entry.Command, said)
		}
	}

	ann.Worktree("rates").Session("claude", "Fail").Edit("check.sh", "0", "1")
	testbed.WantText(t, ann.Try("try", "--run", "sh check.sh").Stdout, "THE-SOURCE")
	testbed.Eventually(t, "the breakage to leave", func() bool { return contains(wire, `"kind":"breakage"`) })
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "THE-SOURCE")
}

func TestACheckoutThatHasGoneCountsOnlyForThoseWhoCouldHaveSeenIt(t *testing.T) {
	bed := newBed(t)
	ann := bed.Host("ann")
	vault, copied := repository(ann, filepath.Join(ann.Dir, "vault")), filepath.Join(ann.Home, "copy")
	ann.Run("join", bed.NATS())
	vault.Run("share", "--sealed")
	isHeld := func(s *testbed.Session) bool {
		return strings.Contains(ann.Try("context", "--session", s.Ref, "--decision", s.ID).Stderr, "vault, which is sealed")
	}
	search := model.Entry{Kind: model.EntrySearch, Text: "rate"}

	cloner := ann.Session("claude", "Compare")
	ann.Git("clone", vault.Dir, copied)
	cloner.Shell("cat " + copied + "/rates.sh")
	check(t, os.RemoveAll(copied))
	ann.Run("node", "stop")
	early := ann.Unhooked("claude", "Look")
	early.Record(search)
	vault.Git("gc") // file times are coarser than a transcript's
	check(t, os.RemoveAll(vault.Dir))
	ann.Run("list")
	late := ann.Unhooked("claude", "Look")
	late.Record(search)
	if got := [3]bool{isHeld(cloner), isHeld(early), isHeld(late)}; got != [3]bool{true, true, false} {
		t.Errorf("held: %v", got)
	}
}

func TestATaskThatIsAddedAnewLeavesItsOldSourcesBehind(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	ann.Git("clone", ann.Dir, filepath.Join(ann.Home, "fork"))
	fork := ann.In("fork")
	ann.Run("join", wire.URL)
	fork.Run("task", "add", "fix", "--queue", "--goal", "PRIVATE")
	fork.Run("task", "remove", "fix")
	ann.Run("task", "add", "fix", "--queue", "--goal", "OPEN-GOAL")
	all := sent(t, wire, ann, "LAST-NOTE")
	testbed.WantText(t, all, "OPEN-GOAL")
	wantAbsent(t, "the wire", all, "PRIVATE")
}

func TestAConversationThatReachesAnUnsharedRepositoryStays(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	repository(ann, filepath.Join(ann.Dir, "client"))
	repository(ann, filepath.Join(ann.Home, ".nvm"))
	ann.Run("join", wire.URL, "--level", "transcripts")
	for _, c := range [][2]string{{"sed -i s/a/PRIVATE/ client/rates.sh", "PRIVATE"}, {". ~/.nvm/rates.sh", "OPEN"}} {
		session := ann.Session("claude", "Tidy up")
		session.Record(*ranCommand(c[0], ""))
		session.Reply(c[1] + " reply")
		session.Hook(adapters.PhaseEnd)
	}
	testbed.Eventually(t, "the other conversation to leave", func() bool { return contains(wire, "OPEN reply") })
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "PRIVATE")
}

func TestASessionKeepsTheProtectionOfWhereItBegan(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	private := repository(ann, filepath.Join(ann.Home, "private"))
	ann.Run("join", wire.URL)
	began := time.Now().Format(time.RFC3339Nano)
	// rollout has a second turn in dir, unless that is "".
	rollout := func(id, header, dir, prompt string) {
		const first = `{"timestamp":%[1]q,"type":"session_meta","payload":{"id":%[2]q,%[3]s}}
{"timestamp":%[1]q,"type":"event_msg","payload":{"type":"user_message","message":%[4]q}}
`
		const second = `{"timestamp":%[1]q,"type":"turn_context","payload":{"cwd":%[2]q}}
{"timestamp":%[1]q,"type":"event_msg","payload":{"type":"user_message","message":"Go on"}}
`
		records := fmt.Sprintf(first, began, id, header, prompt)
		if dir != "" {
			records += fmt.Sprintf(second, time.Now().Format(time.RFC3339Nano), dir)
		}
		ann.Write(filepath.Join(ann.Home, ".codex", "sessions", "2027", "01", "01", "rollout-"+id+".jsonl"), records)
	}
	in := func(dir string) string { return fmt.Sprintf(`"cwd":%q`, dir) }
	rollout("parent", in(private.Dir), "", "PRIVATE parent")
	rollout("resumed", in(private.Dir), "", "PRIVATE goal")
	await(t, private, "PRIVATE goal", "list")
	rollout("orphan", in(ann.Dir)+`,"forked_from_id":"unknown"`, ann.Dir, "PRIVATE orphan")
	rollout("resumed", in(private.Dir), ann.Dir, "PRIVATE goal")
	rollout("forked", in(ann.Dir)+`,"forked_from_id":"parent"`, ann.Dir, "PRIVATE copy")
	rollout("moved", in(ann.Dir), ann.Worktree("tax").Dir, "OPEN goal")
	testbed.WantText(t, ann.Run("list"), "PRIVATE goal", "PRIVATE copy")
	testbed.Eventually(t, "the sessions to leave", func() bool {
		return contains(wire, "OPEN goal") && contains(wire, "codex:resumed") && contains(wire, "codex:forked") && contains(wire, "codex:orphan")
	})
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "PRIVATE")
}

func TestAnExportKeepsItsProtectionInAnotherProject(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	vault, private := repository(ann, filepath.Join(ann.Home, "vault")), repository(ann, filepath.Join(ann.Home, "private"))
	ann.Run("join", wire.URL)
	vault.Run("share", "--sealed")
	for name, from := range map[string]*testbed.Host{"vault": vault, "private": private} {
		from.Run("context", "--decision", "THE-WORDS of "+name)
		from.Run("task", "add", "THE-WORDS-"+name, "--goal", "THE-WORDS")
		testbed.WantText(t, ann.Pipe(from.Run("export"), "import").Stderr, "it belongs to "+name+" too")
	}
	ann.Run("context", "--decision", "OPEN-WORDS")
	exported := ann.Run("export")
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "THE-WORDS")

	wire, laptop := newTap(t, bed.NATS()), bed.Host("laptop")
	laptop.Run("join", wire.URL)
	testbed.WantText(t, laptop.Pipe(exported, "import").Stderr, "it was not to leave")
	all := sent(t, wire, laptop, "LAST-NOTE")
	testbed.WantText(t, all, "OPEN-WORDS")
	wantAbsent(t, "the other host's wire", all, "THE-WORDS")
}

func contains(wire *tap, words string) bool { return strings.Contains(wire.String(), words) }
