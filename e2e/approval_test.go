package e2e

import (
	"slices"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/e2e/lab"
	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

func joining(l *lab.Lab, host *lab.Host, line string) (cue string) {
	host.Vars["SERVER"] = l.NATS()
	return l.Model.Scene("Set up the team.", use("Bash", map[string]any{"command": line}), lab.Turn{Text: "That is all."})
}

func TestClaudeCodeAsksBeforeSharingInEveryMode(t *testing.T) {
	for mode, key := range map[string]string{
		"default": "Enter", "acceptEdits": "Escape", "auto": "Enter", "bypassPermissions": "Enter",
	} {
		t.Run(mode, func(t *testing.T) {
			l := lab.New(t, claudeCode.name, "tmux")
			host := installed(t, l)
			host.Vars["IS_SANDBOX"] = "1" // or root may not bypass permissions
			cue := joining(l, host, `agentsync join "$SERVER"`)
			screen := host.Terminal("claude", "--permission-mode="+mode, "--allowedTools=Bash",
				`--settings={"skipDangerousModePermissionPrompt":true}`, cue)
			awaitScreen := func(part string) {
				t.Helper()
				lab.Eventually(t, part, func() bool { return strings.Contains(screen(), part) })
			}
			awaitScreen("Do you want to proceed?")
			awaitScreen("work to a hub")
			if hub := ask[api.Team](t, host, "hosts").Hub; hub != "" {
				t.Fatalf("it joined %s before the person answered", hub)
			}
			lab.Eventually(t, "the answer to be taken", func() bool {
				host.Press(key)
				return !strings.Contains(screen(), "Do you want to proceed?")
			})
			if key == "Enter" {
				awaitScreen("That is all.")
			}
			if hub := ask[api.Team](t, host, "hosts").Hub; (hub != "") != (key == "Enter") {
				t.Errorf("after %s the hub is %q", key, hub)
			}
		})
	}
}

func TestClaudeCodeCannotShareWithNobodyToAsk(t *testing.T) {
	for name, run := range map[string]struct{ mode, line, told string }{
		"permissions are bypassed":  {"bypassPermissions", `agentsync join "$SERVER"`, "work to a hub"},
		"the mode is auto":          {"auto", `agentsync join "$SERVER"`, "work to a hub"},
		"the hook does not know it": {"bypassPermissions", `echo join "$SERVER" | xargs agentsync`, "own terminal"},
	} {
		t.Run(name, func(t *testing.T) {
			l := lab.New(t, claudeCode.name)
			host := installed(t, l)
			host.Vars["IS_SANDBOX"] = "1"
			cue := joining(l, host, run.line)
			host.Run("claude", "--permission-mode="+run.mode, "--allowedTools=Bash", "--print", cue)
			seen := l.Model.Last(cue)
			if hub := ask[api.Team](t, host, "hosts").Hub; hub != "" || !strings.Contains(seen, run.told) {
				t.Errorf("the hub is %q, and the model saw: %s", hub, seen[max(len(seen)-1500, 0):])
			}
			wantCount(t, seen, adapters.ApprovalVariable, 0)
		})
	}
}

func TestOpenCodeAsksBeforeTakingWorkUnderABlanketAllow(t *testing.T) {
	l := lab.New(t, openCode.name)
	host := l.Host("ann")
	t.Cleanup(func() { host.Run("agentsync", "node", "stop") })
	const config = ".config/opencode/opencode.json"
	host.Write(config, strings.Replace(host.Read(config), "{", `{"permission": "allow",`, 1))
	wantCount(t, host.Run("agentsync", "install", "--approve", "--agent", openCode.name), "was kept", 0)
	tax := beside(host, "tax")
	saveCheck(host)
	tax.Run("git", "rm", "go.mod")
	host.Write("shop/opencode.json", `{"permission": {"agentsync_*": "allow"}, "agent": {"bold": {"permission": "allow"}}}`)
	for _, mode := range []string{"build", "bold"} {
		turns := slices.Concat(openCode.call(adapters.CheckingTool, toolArgs{}), openCode.call(adapters.WritingTool, toolArgs{"ref": "tax"}))
		cue := l.Model.Scene("Take it as "+mode+".", turns...)
		printed := host.Run("sh", "-c", `opencode run --agent "$0" "$1" 2>&1`, mode, cue)
		testbed.WantText(t, printed, "permission requested: agentsync_take_changes")
		wantCount(t, host.Run("git", "status", "--short"), "go.mod", 0)
	}
	wantCount(t, host.Read("checked"), "ran", 1)
}
