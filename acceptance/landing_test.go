package acceptance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/proc"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/testbed"
)

func TestDiffGivesAPatchOfACheckoutOrOfOneSessionsPart(t *testing.T) {
	ann := solo(t)
	tax := ann.Worktree("tax")
	first, second := tax.Session("claude", "Add tax"), tax.Session("codex", "Add a fee")
	first.Edit("cart.go", returnLine, "return sum * 120 / 100")
	first.Shell("git commit -am 'Add tax'")
	second.Edit("cart.go", startLine, "sum := 99")
	second.Write("fee.go", "package shop\n")

	own := ann.Try("diff", first.Ref)
	testbed.WantText(t, own.Stdout+own.Stderr, "+\treturn sum * 120 / 100", "leaves out the part of "+second.Ref)
	if strings.Contains(own.Stdout, "99") || strings.Contains(own.Stdout, "fee.go") {
		t.Errorf("one session's diff has the other's lines:\n%s", own.Stdout)
	}
	testbed.WantText(t, ann.MCP().Call("get_diff", map[string]any{"ref": "tax", "paths": []string{"fee.go"}}), "> +package shop")
	wantFailure(t, ann.Try("diff", "tax", "other.go"), 1, "does not change other.go")
	wantFailure(t, ann.Try("diff", "nobody"), 1, `"nobody"`)

	tax.Write("latin.txt", "caf\xe9\n")
	patch := filepath.Join(ann.Home, "patch")
	ann.Write(patch, ann.Run("diff", "tax"))
	ann.Git("apply", patch)
	for _, name := range []string{"cart.go", "fee.go", "latin.txt"} {
		if ann.Read(name) != tax.Read(name) {
			t.Errorf("after git apply, %s is %q", name, ann.Read(name))
		}
	}

	ann.Run("forget", first.Ref)
	if left, _ := filepath.Glob(ann.State("snapshots/*")); len(left) > 0 {
		t.Errorf("forget left %v", left)
	}
}

func TestTakenLinesStayTheirAuthorsAndRaiseNoConflict(t *testing.T) {
	ann := solo(t)
	tax, fee := ann.Worktree("tax"), ann.Worktree("fee")
	author, taker := tax.Session("claude", "Rename Discount"), fee.Session("codex", "Add a fee")
	author.Edit("cart.go", "func Discount(", "func Rebate(")
	author.Write("tax.go", "package shop\n\nconst Tax = 20\n")
	before := gittest.State(t, fee.Dir)
	testbed.WantText(t, fee.Run("take", "tax"), "Changed 2 files")
	fee.Run("take", "--undo")
	gittest.WantState(t, gittest.State(t, fee.Dir), before)

	testbed.WantText(t, fee.MCP().Call("take_changes", map[string]any{"ref": "tax"}), "Changed 2 files")
	wantSilence(t, taker.Write("fee.go", "package shop\n\nvar Fee = Rebate(100, Tax)\n"))
	wantSilence(t, author.Edit("tax.go", "20", "21"))
	for range 2 {
		wantConflicts(t, ann)
		for _, now := range testbed.JSON[api.Authors](fee, "who", "cart.go").Now {
			if now.Ref != author.Ref {
				t.Errorf("the taken lines are credited to %s", now.Ref)
			}
		}
		ann.Run("node", "stop")
	}

	if told := taker.Edit("tax.go", "20", "25"); strings.HasPrefix(told, testbed.Refused) {
		t.Errorf("editing taken lines was refused: %s", told)
	}
	stopped := fee.Try("take", author.Ref)
	testbed.WantText(t, stopped.Stdout, "Conflict in tax.go", "> const Tax = 25", "> const Tax = 21", "Nothing was changed")
	wantFailure(t, stopped, 1)
	wantFailure(t, fee.Try("take", "--undo"), 1, "edited after the take: tax.go")
	wantFailure(t, fee.Try("take", taker.Ref), 1, "already here")
}

func TestTryGivesTheOrderAndALineForTheFirstScreen(t *testing.T) {
	ann := solo(t)
	var sessions []*testbed.Session
	for _, branch := range []string{"a", "b", "again"} {
		session := ann.Worktree(branch).Session("claude", "Work on "+branch)
		session.Edit("cart.go", returnLine, "return sum // "+branch)
		sessions = append(sessions, session)
	}
	ann.Worktree("notes").Write("NOTES", "by a person\n")
	ann.Run("mute", "again")

	result := ann.Try("try", "--json")
	wantFailure(t, result, 1, "again is muted")
	var trial model.Trial
	_ = json.Unmarshal([]byte(result.Stdout), &trial)
	if len(trial.Order) != 2 || trial.Order[0] != sessions[0].Ref || !strings.HasPrefix(trial.Order[1], "checkout:") ||
		len(trial.Blocked) != 1 || trial.Blocked[0].Session != sessions[1].Ref || trial.Check != nil {
		t.Fatalf("got %s", result.Stdout)
	}
	testbed.WantText(t, ann.Run(), "2 of 3 can land on origin/main")
	testbed.WantText(t, ann.MCP().Call("try_merge", nil), "2 of 3 can land", "does not merge with a, in cart.go")
	testbed.WantText(t, ann.Run("try", "again", "notes"), "2 of 2 can land")
	wantFailure(t, ann.Try("try", "--branch", "a"), 1, "already exists")

	sessions[1].Edit("cart.go", " // b", "")
	if screen := ann.Run(); strings.Contains(screen, "can land") {
		t.Errorf("the first screen keeps a line that is no longer true:\n%s", screen)
	}
}

func TestTryRunsTheSavedCheckWithItsVariables(t *testing.T) {
	ann := solo(t)
	ann.Worktree("tax").Write("tax.txt", "20")
	ann.Vars["RUN_SLOW"], ann.Vars["DB_PASS"] = "1", "plain-words"
	ann.Try("try", "--run", `test "$RUN_SLOW" != 1 || test -n "$DB_PASS" -a ! -e tax.txt`, "--save")
	delete(ann.Vars, "RUN_SLOW")
	testbed.WantText(t, ann.Try("try").Stdout, "fails the check on its own.")
	delete(ann.Vars, "DB_PASS")
	testbed.WantText(t, ann.Try("try").Stdout, "it lacks DB_PASS")
}

func TestASavedCheckRunsByItselfAndTellsBothAgents(t *testing.T) {
	ann := solo(t)
	const check = `! { test -e caller.txt && ! grep -q 'Total() int' cart.go && echo 'FAIL caller.txt:1: want an int'; }`
	wantFailure(t, ann.Try("try", "--auto"), 2, "needs a saved check")
	testbed.WantText(t, ann.Try("try", "--run", check, "--save", "--auto").Stderr, "outside their sandboxes")
	changer := ann.Worktree("float").Session("claude", "Use floats")
	caller := ann.Worktree("bill").Session("codex", "Print a bill")
	bystander := ann.Worktree("docs").Session("claude", "Write docs")

	ann.Vars["CODEX_THREAD_ID"] = strings.TrimPrefix(caller.Ref, "codex:")
	wantFailure(t, ann.Try("try", "--run", "true", "--save"), 1, "an agent cannot")
	delete(ann.Vars, "CODEX_THREAD_ID")
	if _, failed := ann.MCP().Try("try_merge", map[string]any{"run": "true"}); !failed {
		t.Error("try_merge took a command")
	}

	bystander.Write("README", "docs\n")
	bystander.Reply("Done.")
	changer.Edit("cart.go", "Total() int", "Total() float64")
	caller.Write("caller.txt", "wants an int\n")
	caller.Reply("Done.")
	changer.Reply("Done.")
	awaitConflicts(t, ann, "broken caller.txt")
	for _, session := range []*testbed.Session{changer, caller} {
		testbed.WantText(t, session.Prompt("Go on"), "FAIL caller.txt:1: want an int")
	}
	wantSilence(t, bystander.Prompt("Go on"))
	caller.Shell("mv caller.txt bill.txt")
	wantConflicts(t, ann)

	if saved := testbed.JSON[model.CheckSettings](ann, "try", "--auto=false"); saved.Auto || saved.Command != check {
		t.Errorf("got %+v", saved)
	}
	testbed.WantText(t, ann.Run("try", "--run", "", "--save"), "no saved check")
}

func TestAKilledTrialLeavesNoTraceAndNoChild(t *testing.T) {
	ann := solo(t)
	tax := ann.Worktree("tax")
	tax.Write("tax.go", "package shop\n")
	states := func() []map[string]string {
		return []map[string]string{gittest.State(t, ann.Dir), gittest.State(t, tax.Dir)}
	}
	before, pidFile := states(), filepath.Join(ann.Home, "pid")
	cmd := ann.Command(t.Context(), ann.Dir, "agentsync", "try", "--run", "sleep 600 & echo $! > "+pidFile+"; wait")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var child int
	testbed.Eventually(t, "the check to start", func() bool {
		content, _ := os.ReadFile(pidFile)
		child, _ = strconv.Atoi(strings.TrimSpace(string(content)))
		return child > 0
	})
	_ = cmd.Process.Signal(syscall.SIGKILL)
	_ = cmd.Wait()
	testbed.Eventually(t, "the check's child to end", func() bool { return !proc.Alive(child) })
	for i, after := range states() {
		gittest.WantState(t, after, before[i])
	}
	ann.Run("try", "--run", "test -e tax.go")
}

func TestATakeThatIsCutShortSaysWhatBecameOfTheWorkTree(t *testing.T) {
	ann, wrapper := solo(t), gittest.NewWrapper(t)
	ann.Worktree("tax").Write("tax.go", "package shop\n")
	ann.Vars["PATH"] = wrapper.Path
	ann.Try("node", "stop")
	cutShort := func(cut func(take *os.Process)) (said string, status int) {
		// It waits until it is ended, or the node is gone.
		wrapper.Before("merge-tree", "while kill -0 $PPID; do sleep 0.1; done; exit 1")
		var stderr strings.Builder
		cmd := ann.Command(t.Context(), ann.Dir, "agentsync", "take", "tax")
		cmd.Stderr = &stderr
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		testbed.Eventually(t, "the merge to start", func() bool { return slices.Contains(wrapper.Calls(), "merge-tree") })
		cut(cmd.Process)
		_ = cmd.Wait()
		return stderr.String(), cmd.ProcessState.ExitCode()
	}
	said, status := cutShort(func(take *os.Process) { _ = take.Signal(os.Interrupt) })
	if testbed.WantText(t, said, "nothing was changed: it was interrupted"); status != 130 {
		t.Errorf("an interrupted take exited with %d", status)
	}
	node := gittest.Must(os.FindProcess(testbed.JSON[struct{ PID int }](ann, "node", "status").PID))
	said, _ = cutShort(func(*os.Process) { _ = node.Kill() })
	testbed.WantText(t, said, "may be half-written", "take --undo")
}

func TestTryInUnusualRepositories(t *testing.T) {
	ann := solo(t)
	ann.Git("init", "-b", "main", ann.Home+"/unborn")
	ann.In("unborn").Write("a", "1\n")
	wantFailure(t, ann.In("unborn").Try("try"), 1, "no target branch")

	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 3\n"
	ann.Write(".gitattributes", "*.bin filter=lfs\n")
	ann.Write("model.bin", pointer)
	ann.Git("-c", "protocol.file.allow=always", "submodule", "add", ann.Git("remote", "get-url", "origin"), "vendored")
	ann.Git("add", "-A")
	ann.Git("commit", "-m", "Add a model and a submodule")
	ann.Git("push")
	ann.Git("clone", "--depth=1", "file://"+ann.Git("remote", "get-url", "origin"), ann.Home+"/shallow")
	shallow := ann.In("shallow")
	shallow.Worktree("fix").Write("fix.txt", "1\n")
	trial := testbed.JSON[model.Trial](shallow, "try", "--run", "grep -q git-lfs model.bin && test -d vendored -a -e fix.txt")
	if len(trial.Order) != 1 || len(trial.Check.Caveats) != 2 {
		t.Errorf("got %+v, %+v", trial, trial.Check)
	}

	ann.In("fix").Write("model.bin", "new weights")
	partial := shallow.Try("try")
	wantFailure(t, partial, 1)
	testbed.WantText(t, partial.Stdout, "tried without model.bin")
}

func TestTheRecipeForCI(t *testing.T) {
	ann := solo(t)
	for _, branch := range []string{"a", "b"} {
		ann.Git("switch", "-c", branch, "origin/main")
		ann.Write(branch, "1\n")
		ann.Git("add", branch)
		ann.Git("commit", "-m", branch)
		ann.Git("push", "origin", branch)
	}
	ann.Git("switch", "--detach")
	ann.Vars["PATH"] = filepath.Dir(ann.Program) + string(os.PathListSeparator) + ann.Vars["PATH"]
	recipe := strings.Replace(examples(t, "bash")["landing.md"][0], "go test ./...", "test -e a -a -e b", 1)
	if _, err := ann.Host.Run(t.Context(), ann.Dir, "sh", "-ec", recipe); err != nil {
		t.Fatal(err)
	}
	testbed.WantText(t, ann.Read("landing.json"), `"branch:origin/a"`, `"branch:origin/b"`, `"passed": true`)
}
