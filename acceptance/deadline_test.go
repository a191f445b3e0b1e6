package acceptance

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// slowGit puts a git in front of the host's own, which takes five seconds a call once the result has been called.
func slowGit(t *testing.T, host *testbed.Host) (slowDown func()) {
	git, err := exec.LookPath("git")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("the stand-in for git is a shell script")
	}
	dir := t.TempDir()
	flag := filepath.Join(dir, "slow")
	script := "#!/bin/sh\nfor tenth in $(seq 50); do [ -e " + flag + " ] || break; sleep 0.1; done\nexec " + git + ` "$@"` + "\n"
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	host.Vars["PATH"] = dir + string(os.PathListSeparator) + host.Vars["PATH"]
	t.Cleanup(func() { _ = os.Remove(flag) })
	return func() { host.Write(flag, "") }
}

// The hooks here have the 200 ms that users' have. A loaded machine can miss
// any deadline, so each gets a few tries, all while git is still at its first call.
func TestSlowGitDoesNotSilenceAHookAtItsRealDeadline(t *testing.T) {
	ann := testbed.New(t).Host("ann")
	slowDown := slowGit(t, ann)
	side := ann.Worktree("side")
	holder, other := ann.Session("claude", "Add VAT"), side.Session("claude", "Fix totals")
	ann.Run("claim", "cart.go:Total", "--session", holder.Ref)
	ann.Run("send", "--to", other.Ref, "main is frozen")
	side.Git("commit", "--allow-empty", "-m", "Leave the node some work")
	slowDown()
	ann.Write(filepath.Join(ann.Dir, ".git", "worktrees", "side", "logs", "HEAD"), "") // makes the node read HEAD again
	delete(ann.Vars, "AGENTSYNC_HOOK_PATIENCE")

	edit := model.Edit{Path: filepath.Join(side.Dir, "cart.go"), Op: model.OpModify, Patches: []model.Patch{{Old: "return sum", New: "return 0"}}}
	for want, event := range map[string]adapters.HookEvent{
		"main is frozen": {Phase: adapters.PhasePrompt},
		"claimed":        {Phase: adapters.PhaseBeforeTool, CallID: "edit", Edits: []model.Edit{edit}},
	} {
		var told string
		for try := 0; try < 8 && told == ""; try++ {
			words, err := other.Actor.Hook(t.Context(), event)
			told = words
			if err != nil {
				told = err.Error()
			}
		}
		testbed.WantText(t, told, want)
	}
}

func TestAHookThatTimesOutIsCounted(t *testing.T) {
	t.Parallel()
	ann := testbed.New(t).Host("ann")
	session := ann.Session("claude", "Add VAT")
	if status := testbed.JSON[api.NodeStatus](ann, "node", "status"); status.MissedHooks != 0 {
		t.Fatalf("%d hooks count as missed", status.MissedHooks)
	}
	args, _ := session.HookCall(adapters.HookEvent{Phase: adapters.PhasePrompt})
	testbed.Eventually(t, "a hook whose input never ends to count itself", func() bool {
		hook := ann.Command(t.Context(), ann.Dir, "agentsync", args...)
		hook.Env = append(hook.Env, "AGENTSYNC_HOOK_PATIENCE=10ms")
		if _, err := hook.StdinPipe(); err != nil || hook.Run() != nil {
			t.Fatal("the hook failed")
		}
		return strings.Contains(ann.Run("node", "status"), "1 hook timed out in the last hour")
	})
	testbed.WantText(t, ann.Try("doctor").Stdout, "1 hook timed out in the last hour", "AGENTSYNC_HOOK_PATIENCE")
}
