package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

func needsUnix(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix's shell and permissions")
	}
}

func TestToolsKnowTheirCallerAndProjectInAnEditor(t *testing.T) {
	ann := solo(t)
	reader := ann.Session("claude", "Read the mail.")
	server := ann.In(ann.Home).MCP()
	arguments := map[string]any{"message": "The tax is mine."}
	if text, failed := server.Try("send_message", arguments); !failed {
		t.Fatalf("an unannounced call was credited to someone: %s", text)
	}
	const input = `"{\"message\":\"The tax is mine.\"}"`
	for _, c := range []struct{ agent, event, payload string }{
		{"cursor", "beforeMCPExecution", `{"conversation_id":"c1","workspace_roots":[%q],"tool_name":"send_message","tool_input":` + input + `}`},
		{"cline", "PreToolUse", `{"taskId":"c1","workspaceRoots":[%q],"preToolUse":{"toolName":"agentsync__send_message","parameters":{"message":"The tax is mine."}}}`},
	} {
		ann.In(ann.Home).Pipe(fmt.Sprintf(c.payload, ann.Dir), "hook", c.agent, c.event)
		server.Call("send_message", arguments)
		testbed.WantText(t, reader.Prompt("Any news?"), c.agent+":c1", "The tax is mine.")
	}
}

func TestMailFollowsATerminalAcrossClear(t *testing.T) {
	ann := solo(t)
	hook := func(pid, session, event, more string) string {
		ann.Vars["CLAUDE_PID"] = pid
		defer delete(ann.Vars, "CLAUDE_PID")
		return ann.Pipe(fmt.Sprintf(`{"session_id":%q,"cwd":%q%s}`, session, ann.Dir, more), "hook", "claude", event).Stdout
	}
	clearFor := func(pid, before, after string) string {
		hook(pid, before, "SessionEnd", `,"reason":"clear"`)
		return hook(pid, after, "SessionStart", `,"source":"clear"`)
	}
	hook("7", "first", "SessionStart", "")
	hook("8", "other", "SessionStart", "")
	ann.Run("send", "--to", "claude:first", "Main is frozen.")
	if told := clearFor("8", "other", "another"); strings.Contains(told, "frozen") {
		t.Errorf("another terminal was told: %s", told)
	}
	testbed.WantText(t, clearFor("7", "first", "second"), "Main is frozen.")
	wantSilence(t, hook("7", "second", "UserPromptSubmit", ""))
}

func TestAliasesOfARemoteAreOneProject(t *testing.T) {
	_, missing := exec.LookPath("ssh")
	testbed.Require(t, missing)
	ann := solo(t)
	ann.Write(filepath.Join(ann.Home, ".ssh", "config"), "Host Work\n  HostName git.example\n")
	ann.Git("config", "--global", "url.https://git.example/.insteadOf", "forge:")
	for i, remote := range []string{"git@Work:acme/shop.git", "https://git.example/acme/shop", "forge:acme/shop", "ssh://Work/acme/shop"} {
		ann.Git("clone", ann.Dir, filepath.Join(ann.Home, fmt.Sprint(i)))
		clone := ann.In(fmt.Sprint(i))
		clone.Git("remote", "set-url", "origin", remote)
		clone.Session("claude", "Work.")
		if got := testbed.JSON[api.Listing](clone, "list").Total; got != i+1 {
			t.Errorf("with %s the project has %d sessions, want %d", remote, got, i+1)
		}
	}
}

func TestANodeThatStartedWithoutGitFindsIt(t *testing.T) {
	ann := solo(t)
	path := ann.Vars["PATH"]
	ann.Vars["PATH"], ann.Vars["GIT_CONFIG_PARAMETERS"] = ann.Home, "'agentsync.project=leaked'"
	ann.Run("node", "start")
	ann.Vars["PATH"] = path
	delete(ann.Vars, "GIT_CONFIG_PARAMETERS")
	ann.Session("claude", "Count.").Edit("cart.go", addLine, "sum += 1")
	ann.Worktree("tax").Session("codex", "Tax.").Edit("cart.go", addLine, "sum += 2")
	wantConflicts(t, ann, "merge cart.go Cart.Total")
	if screen := ann.Run("list", "--json"); strings.Contains(screen, "leaked") {
		t.Errorf("one command's setting named the project:\n%s", screen)
	}
}

func TestHooksOutliveTheFolderOfAVersion(t *testing.T) {
	needsUnix(t)
	ann := testbed.New(t).Host("ann") // not in parallel: another test's fork could hold the copy open
	session := ann.Session("claude", "Hello.")
	folder := filepath.Join(ann.Home, "installs", "1.0.0")
	mustSucceed(t, os.MkdirAll(folder, 0o700))
	mustSucceed(t, os.WriteFile(filepath.Join(folder, "agentsync"), []byte(ann.Read(ann.Program)), 0o700))
	_, err := ann.Host.Run(t.Context(), ann.Dir, filepath.Join(folder, "agentsync"), "install", "--agent", "claude")
	mustSucceed(t, err)
	mustSucceed(t, os.RemoveAll(folder))

	ann.Run("send", "--to", session.Ref, "The freeze is over.")
	line := gjson.Get(ann.Read(filepath.Join(ann.Home, ".claude", "settings.json")), "hooks.UserPromptSubmit.0.hooks.0.command").Str
	payload, _ := json.Marshal(map[string]string{"session_id": session.ID, "cwd": ann.Dir})
	hook := ann.Command(t.Context(), ann.Dir, "sh", "-c", line)
	hook.Stdin = strings.NewReader(string(payload))
	told, err := hook.Output()
	mustSucceed(t, err)
	testbed.WantText(t, string(told), "The freeze is over.")
}

func TestDoctorRunsTheWiring(t *testing.T) {
	needsUnix(t)
	ann := solo(t)
	ann.Run("install", "--agent", "claude,cline,codex,kiro,opencode")
	testbed.WantText(t, ann.Run("doctor"), "10 hooks and the MCP server answered", "All is well")

	rewrite := func(name, old, replacement string) {
		path := filepath.Join(ann.Home, name)
		ann.Write(path, strings.Replace(ann.Read(path), old, replacement, 1))
	}
	rewrite(".claude/settings.json", "{", `{"disableAllHooks": true,`)
	rewrite(".codex/config.toml", "command =", "cwd = '/gone'\ncommand =")
	rewrite(".kiro/settings/mcp.json", `"command"`, `"disabled": true, "command"`)
	result := ann.Try("doctor")
	wantFailure(t, result, 1)
	testbed.WantText(t, result.Stdout, "remove disableAllHooks", "its MCP server does not answer", "enable the agentsync server", "3 problems")

	ann.Vars["AGENTSYNC_NO_HOOKS"] = "1"
	testbed.WantText(t, ann.Try("doctor").Stdout, "`hook codex SessionStart` does not reach the node", "unset AGENTSYNC_NO_HOOKS")
}

func TestDoctorKnowsEachAgentsSwitchForAllHooks(t *testing.T) {
	ann := solo(t)
	ann.Write(filepath.Join(ann.Home, ".codex/config.toml"), "[features]\nhooks = false\n")
	ann.Write(filepath.Join(ann.Home, ".gemini/settings.json"), `{"hooksConfig": {"enabled": false}} // for now`)
	ann.Write(filepath.Join(ann.Home, ".qwen/settings.json"), `{"disableAllHooks": true}`)
	ann.Run("install", "--agent", "codex,gemini,qwen")
	testbed.WantText(t, ann.Try("doctor").Stdout, "remove features.hooks", "remove hooksConfig.enabled", "remove disableAllHooks")
}

func TestInstallLeavesAReadOnlyFile(t *testing.T) {
	ann := solo(t)
	settings := filepath.Join(ann.Home, ".gemini/settings.json")
	ann.Write(settings, "{}\n")
	if err := os.Chmod(settings, 0o444); err != nil {
		t.Fatal(err)
	}
	result := ann.Try("install", "--agent", "gemini")
	if testbed.WantText(t, result.Stdout+result.Stderr, "cannot be written"); ann.Read(settings) != "{}\n" {
		t.Errorf("it now holds %s", ann.Read(settings))
	}
}

func TestDoctorKnowsOfARepositorysOwnWiring(t *testing.T) {
	ann := solo(t)
	ann.Session("claude", "One.")
	ann.Run("init", "--agent", "claude")
	testbed.WantText(t, ann.Try("doctor").Stdout, "wired by this repository's settings")
	ann.Run("init", "--undo")
	testbed.WantText(t, ann.Try("doctor").Stdout, "are not installed")
}

func TestUninstallRestoresWhatTheReleaseInstalled(t *testing.T) {
	released := testbed.Released(t)
	ann := solo(t)
	const all = "claude,cline,codex,copilot,cursor,gemini,kiro,opencode,qwen,trae,vscode,windsurf"
	ann.Vars["AGENTSYNC_HOME"] = t.TempDir()
	ann.Write(filepath.Join(ann.Home, ".claude", "settings.json"), "{\r\n\t\"model\": \"opus\" // mine\r\n}")
	ann.Write(".cursor/hooks.json", `{"version":1,"hooks":{"stop":[{"command":"mine"}]}}`)
	before := testbed.OnDisk(ann.Home)
	for _, upgrade := range []bool{false, true} {
		for _, command := range []string{"install", "init"} {
			_, err := ann.Host.Run(t.Context(), ann.Dir, released, command, "--agent", all)
			mustSucceed(t, err)
			if upgrade {
				ann.Run(command, "--agent", all)
			}
		}
		if count := strings.Count(ann.Read(".claude/settings.json"), `hook claude Stop"`); count != 1 {
			t.Errorf("the hook is there %d times", count)
		}
		ann.Run("uninstall")
		ann.Run("init", "--undo")
		if testbed.OnDisk(ann.Home) != before {
			t.Errorf("with upgrade %t, the files differ:\n%s", upgrade, ann.Git("status", "--short"))
		}
	}
}
