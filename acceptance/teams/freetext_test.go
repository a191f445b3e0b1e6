package teams

import (
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/testkit/testbed"
)

func TestAPatternFromBesideASealLeavesOnlyIfItNamesTheProjectsOwnFiles(t *testing.T) {
	wire, ann, vault := besideASealedVault(t)
	ann.Write("own-folder/a.go", "")
	ann.Git("clone", vault.Dir, "nested")
	ann.Write("nested/falcon.md", "")
	ann.Write(".git/info/exclude", "nested\n")
	insider, outsider := ann.Session("claude", "Port ../vault/plan.md"), ann.Session("claude", "Tidy up")
	resident := vault.Session("claude", "Build it")
	for pattern, holder := range map[string]*testbed.Session{
		"falcon/*.go": insider, "cart.go:falcon": insider, "nested/falcon.md": insider, "falcon.txt": resident,
	} {
		testbed.WantText(t, ann.Try("claim", "--session", holder.Ref, pattern).Stderr, "do not see this claim", "vault, which is sealed")
	}
	ann.Run("claim", "--session", insider.Ref, "own-folder/**")
	ann.Run("claim", "--session", outsider.Ref, "open/*.go")
	waited := ann.Try("wait", "free", "open/falcon.go", "--session", insider.Ref, "--notify")
	testbed.WantText(t, waited.Stderr, "do not see this wait", "vault, which is sealed")
	testbed.Eventually(t, "the other claims", func() bool { return strings.Contains(wire.String(), "open/*.go") })
	ann.Run("release", "--session", insider.Ref)
	all := sent(t, wire, ann, "LAST-NOTE")
	testbed.WantText(t, all, "own-folder/**", `"released":true`)
	wantAbsent(t, "the wire", all, "falcon")
}

func TestAChecksLinesStayOnAHostThatKnowsOfAnotherSeal(t *testing.T) {
	bed := newBed(t)
	wire, ann := newTap(t, bed.NATS()), bed.Host("ann")
	vault, tax := newVault(ann), ann.Worktree("tax")
	ann.Run("join", wire.URL)
	ann.Run("share", "--code")
	tax.Session("claude", "Add tax").Write("tax.txt", "20")
	script := filepath.Join(ann.Home, "check.sh")
	ann.Write(script, "test ! -e tax.txt || { cat "+filepath.Join(vault.Dir, "plan.md")+"; exit 1; }")
	vault.Write("plan.md", "FAIL: not yet a secret\n")
	ann.Try("try", "--run", "sh ~/check.sh")
	testbed.Eventually(t, "the failing line", func() bool { return strings.Contains(wire.String(), "not yet a secret") })

	vault.Run("share", "--sealed")
	vault.Write("plan.md", "FAIL: the falcon\n")
	tried := ann.Try("try", "--run", "sh ~/check.sh again")
	testbed.WantText(t, tried.Stdout, "the falcon")
	testbed.WantText(t, tried.Stderr, "failing lines", "vault, which is sealed")
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "falcon")
}

func TestAGoalThatReplacesAnotherKeepsItsWritersProtection(t *testing.T) {
	wire, ann, _ := besideASealedVault(t)
	ann.Run("task", "add", "port", "--queue", "--goal", "port it")
	insider, reader := ann.Session("claude", "Port ../vault/plan.md"), ann.Session("claude", "Work the queue")
	ann.Vars["CLAUDE_CODE_SESSION_ID"] = insider.ID
	ann.Run("task", "add", "port", "--goal", "port the falcon")
	ann.Vars["CLAUDE_CODE_SESSION_ID"] = reader.ID
	wantAbsent(t, "the list", ann.Run("task", "list", "--json"), "falcon")
	testbed.WantText(t, ann.Run("task", "show", "port"), "falcon")
	ann.Run("context", "--decision", "the falcon again")
	delete(ann.Vars, "CLAUDE_CODE_SESSION_ID")
	wantAbsent(t, "the wire", sent(t, wire, ann, "LAST-NOTE"), "falcon")
}
