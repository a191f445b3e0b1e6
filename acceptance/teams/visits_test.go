package teams

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// ranCommand is a command in a transcript. With an output it has failed.
func ranCommand(line, output string) *model.Entry {
	command := model.Command{CallID: line, Line: line, Running: output == "", Failed: output != "", Output: output}
	return &model.Entry{Kind: model.EntryCommand, Command: &command}
}

func TestASessionThatHasSeenASealedProjectSaysNothingInAPlainOne(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	vault := ann.In(filepath.Join(ann.Home, "the vault"))
	ann.Git("init", vault.Dir)
	vault.Git("commit", "--allow-empty", "-m", "Begin")
	ann.Git("clone", vault.Dir, filepath.Join(ann.Home, "copy"))
	ann.Git("init", filepath.Join(ann.Home, "library"))
	vault.Git("remote", "add", "origin", addressOf("vault"))
	ann.Run("join", wire.URL)
	vault.Run("share", "--sealed")
	insider := vault.Session("claude", "Build the falcon")
	insider.Reply("It flies")

	ran := func(line string) model.Entry { return *ranCommand(line, "") }
	records := func(entry model.Entry) func(*testbed.Session) {
		return func(s *testbed.Session) { s.Record(entry) }
	}
	calls := func(args ...string) func(*testbed.Session) {
		return func(s *testbed.Session) {
			ann.Vars["CLAUDE_CODE_SESSION_ID"] = s.ID
			defer delete(ann.Vars, "CLAUDE_CODE_SESSION_ID")
			ann.Run(args...)
		}
	}
	for how, visit := range map[string]func(*testbed.Session){
		"cd":       records(ran(`cd .. && cd "the vault" && git log`)),
		"path":     records(ran(`cat ~/the\ vault/plan.md`)),
		"clone":    records(ran("git -C ../copy log")),
		"loop":     records(ran(`for f in ../copy/*.md; do cat $f; done`)),
		"script":   records(ran(`python3 -c "print(open('` + vault.Dir + `/plan.md').read())"`)),
		"home":     records(ran("cd; head copy/plan.md")),
		"glob":     records(ran("head ../*/plan.md")),
		"tree":     records(ran("grep -rn falcon ..")),
		"flag":     records(ran("make -C../copy")),
		"input":    records(ran("head <../copy/plan.md")),
		"variable": records(ran(`cat "$(dirname "$PWD")/copy/plan.md"`)),
		"remote":   records(ran("git clone https://git.example/acme/vault.git /tmp/gone")),
		"output":   func(s *testbed.Session) { s.Record(ran("make"), *ranCommand("make", "../copy/plan.md: broken")) },
		"the person's command": func(s *testbed.Session) {
			ann.Write(s.Transcript, ann.Read(s.Transcript)+`{"type":"user","message":{"content":"<bash-input>cat ../copy/plan.md</bash-input>"}}`+"\n")
		},
		"mention":    func(s *testbed.Session) { s.Prompt("Look at @../copy/plan.md") },
		"long":       func(s *testbed.Session) { s.Prompt(strings.Repeat("Some log. ", 3000) + "See @../copy/plan.md") },
		"grep":       records(model.Entry{Kind: model.EntrySearch, Text: "falcon", Folder: vault.Dir}),
		"read":       records(model.Entry{Kind: model.EntryRead, Text: filepath.Join(vault.Dir, "plan.md")}),
		"pasted":     func(s *testbed.Session) { s.Prompt(ann.Run("brief", insider.Ref) + "\nGo on") },
		"brief":      calls("brief", insider.Ref),
		"transcript": calls("last", insider.Ref),
		"message": func(s *testbed.Session) {
			vault.Run("send", "--to", s.Ref, "It flies")
			calls("inbox")(s)
		},
		"list":      calls("list", "--all"),
		"search":    calls("search", "--all", "falcon"),
		"its mail":  calls("inbox", "--session", insider.Ref),
		"its notes": calls("context", "--session", insider.Ref),
		"notes":     calls("context", "--project", vault.Dir),
	} {
		session := ann.Unhooked("claude", "Tidy up")
		visit(session)
		said := ann.Try("context", "--session", session.Ref, "--decision", "THE-WORDS after "+how)
		if !strings.Contains(said.Stderr, "vault, which is sealed") {
			t.Errorf("after %s: %+v", how, said)
		}
	}
	control := ann.Unhooked("claude", "Tidy up")
	control.Record(ran("cd ../library && ls /usr/bin; find .. -maxdepth 1 -name go.work"))
	vault.Run("context", "--decision", "falcon note")
	ann.Vars["CLAUDE_CODE_SESSION_ID"] = control.ID
	wantAbsent(t, "the changes of all projects", ann.Run("changes", "--all", "--json"), "falcon")
	delete(ann.Vars, "CLAUDE_CODE_SESSION_ID")
	ann.Run("context", "--session", control.Ref, "--decision", "OPEN-WORDS")
	all := sent(t, wire, ann, "LAST-NOTE")
	testbed.WantText(t, all, "OPEN-WORDS")
	wantAbsent(t, "the wire", all, "THE-WORDS", "falcon")
}

func newVault(h *testbed.Host) *testbed.Host {
	vault := h.In(filepath.Join(h.Home, "vault"))
	h.Git("init", vault.Dir)
	vault.Git("commit", "--allow-empty", "-m", "Begin")
	return vault
}

// besideASealedVault returns a host on a tapped server, in its plain project and in a sealed one.
func besideASealedVault(t *testing.T) (wire *tap, ann, vault *testbed.Host) {
	bed := newBed(t)
	wire, ann = newTap(t, bed.NATS()), bed.Host("ann")
	vault = newVault(ann)
	ann.Run("join", wire.URL)
	vault.Run("share", "--sealed")
	return wire, ann, vault
}

func TestWordsThatMustStayDoNotLeaveThroughAnotherSession(t *testing.T) {
	wire, ann, vault := besideASealedVault(t)
	as := func(s *testbed.Session, args ...string) testbed.Result {
		ann.Vars["CLAUDE_CODE_SESSION_ID"] = s.ID
		defer delete(ann.Vars, "CLAUDE_CODE_SESSION_ID")
		return ann.Try(args...)
	}
	insider := ann.Session("claude", "Port the signer")
	testbed.WantText(t, insider.Prompt("Copy the falcon from ../vault/plan.md")+insider.Prompt("Go on, falcon"), "no title, summary, note or message", "vault")
	insider.Edit("cart.go", "return sum", "return sum * 2")
	as(insider, "context", "--decision", "use the falcon")
	as(insider, "task", "add", "port", "--queue", "--goal", "test the falcon")
	testbed.WantText(t, as(insider, "context").Stdout, "falcon")
	testbed.WantText(t, ann.Run("context"), "falcon")
	testbed.WantText(t, ann.Try("list").Stderr, "do not get the title and words of", "vault, which is sealed")

	outsider := ann.Session("claude", "Tidy up")
	for _, args := range [][]string{{"context"}, {"task", "list", "--json"}, {"who", "cart.go"}, {"export"}} {
		result := as(outsider, args...)
		wantAbsent(t, args[0], result.Stdout, "falcon")
		testbed.WantText(t, result.Stderr, "only the user can")
	}
	as(outsider, "context", "--decision", "OPEN-WORDS")
	testbed.WantText(t, vault.Try("context", "--project", ann.Dir, "--decision", "typed beside the falcon").Stderr, "vault too, which is sealed")
	for _, args := range [][]string{{"task", "show", "port"}, {"task", "next"}} {
		reader := ann.Session("claude", "Work the queue")
		testbed.WantText(t, as(reader, args...).Stdout, "falcon")
		as(reader, "context", "--decision", "the falcon again")
	}
	all := sent(t, wire, ann, "LAST-NOTE")
	testbed.WantText(t, all, "OPEN-WORDS")
	wantAbsent(t, "the wire", all, "falcon")
}

func TestNothingLeavesWhileGitCannotLookForASeal(t *testing.T) {
	t.Parallel()
	t.Run("sealed", func(t *testing.T) { shareWithATreeMissing(t, true) })
	t.Run("plain", func(t *testing.T) { shareWithATreeMissing(t, false) })
}

func shareWithATreeMissing(t *testing.T, sealed bool) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	ann.Git("branch", "old")
	ann.Write(map[bool]string{true: ".agentsync-roster", false: "other.txt"}[sealed], "\n")
	ann.Git("add", ".")
	ann.Git("commit", "-m", "Add a file")
	tree := strings.TrimSpace(ann.Git("rev-parse", "HEAD^{tree}"))
	ann.Git("checkout", "old")
	object := filepath.Join(ann.Dir, ".git", "objects", tree[:2], tree[2:])
	check(t, os.Rename(object, object+".away"))

	ann.Run("context", "--decision", "THE-NOTE")
	ann.Run("join", wire.URL)
	testbed.WantText(t, ann.Try("conflicts").Stderr, "it is not known whether shop is sealed")
	wantAbsent(t, "the wire", wire.String(), "THE-NOTE")

	check(t, os.Rename(object+".away", object))
	testbed.Eventually(t, "git's answer to count", func() bool {
		return sealed && hosts(ann).Shares[0].Sealed || strings.Contains(wire.String(), "THE-NOTE")
	})
	ann.Run("node", "stop")
	if left := strings.Contains(wire.String(), "THE-NOTE"); left == sealed {
		t.Errorf("sealed: %v, and the note has left: %v", sealed, left)
	}
}

func TestACloneThatTheNodeHasNeverMetIsSealedToo(t *testing.T) {
	wire, ann, vault := besideASealedVault(t)

	check(t, os.Symlink(filepath.Join(ann.Home, "loft"), filepath.Join(ann.Home, "link")))
	for _, visit := range []struct{ clone, line string }{
		{"first", `cat "$(dirname "$PWD")/first/plan.md"`},
		{"second", "head ../sec*/plan.md"},
		{"shelf/third", "head ~/shelf/*/plan.md"},
		{"box/fourth", "grep -rn falcon ../box"},
		{"crate/acme/fifth", "head ../crate/*/*/plan.md"},
		{"attic/acme/sixth", "rg falcon ~/attic"},
		{"cellar/seventh", `cat "$(dirname "$PWD")/cellar/seventh/plan.md"`},
		{"loft/eighth", "head ../link/*/plan.md"},
		{"ninth", `cat $ROOT/work/$OWNER/ninth/plan.md`},
		{"tenth", `cat $(dirname $PWD/.)/tenth/plan.md`},
	} {
		ann.Git("clone", vault.Dir, filepath.Join(ann.Home, visit.clone))
		session := ann.Unhooked("claude", "Tidy up")
		session.Record(*ranCommand(visit.line, ""))
		said := ann.Try("context", "--session", session.Ref, "--decision", "THE-WORDS")
		if !strings.Contains(said.Stderr, "vault, which is sealed") {
			t.Errorf("after %s: %+v", visit.line, said)
		}
	}
	ann.Git("init", filepath.Join(ann.Home, "open", "library"))
	control := ann.Unhooked("claude", "Tidy up")
	control.Record(*ranCommand(`rg falcon ../open; head ../op*/*/plan.md "$OUT/open/library/plan.md"`, ""))
	ann.Run("context", "--session", control.Ref, "--decision", "OPEN-WORDS")
	all := sent(t, wire, ann, "LAST-NOTE")
	testbed.WantText(t, all, "OPEN-WORDS")
	wantAbsent(t, "the wire", all, "THE-WORDS")
}
