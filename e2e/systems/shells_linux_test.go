package systems

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/install"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const payload = `{"prompt":"café \"$x\" 日本"}`

// shell runs a line with the payload.
type shell func(t *testing.T, line string) *exec.Cmd

func posix(name string) shell {
	return func(t *testing.T, line string) *exec.Cmd {
		needs(t, name)
		cmd := exec.Command(name, "-c", line)
		cmd.Stdin = strings.NewReader(payload)
		return cmd
	}
}

func powerShell(kind adapters.Shell) shell {
	return func(t *testing.T, line string) *exec.Cmd {
		testbed.Slow(t)
		needs(t, "pwsh")
		return install.HookCommand(t.Context(), kind, line, payload)
	}
}

func needs(t *testing.T, program string) {
	t.Helper()
	_, missing := exec.LookPath(program)
	testbed.Require(t, missing)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lineOf returns one of the lines that an agent gets, and the arguments in it. They differ only by their event.
func lineOf(adapter adapters.Adapter, target adapters.Target) (hook install.Hook, found bool) {
	for _, setting := range adapter.(adapters.Wirer).Wiring(target).Settings {
		for _, hook := range install.HooksOf(setting) {
			return hook, true
		}
	}
	return hook, false
}

// A stand-in for the program shows what reached it. Its folder has a name that each shell would trip over.
func TestEachAgentsHookRunsInItsShellAndIsHarmlessWithoutTheProgram(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `it's Ann’s [$bin] & (more)`)
	program, vars := filepath.Join(dir, "agentsync"), map[string]string{"AGENTSYNC_HOST": "a b'c"}
	adaptertest.Write(t, program, "#!/bin/sh\nprintf '%s ' \"$*\" \"$AGENTSYNC_HOST\"; cat\n")
	must(t, os.Chmod(program, 0o700))
	unix := map[string]shell{"dash": posix("dash"), "bash": posix("bash")}
	plain, piped := powerShell(adapters.ShellPowerShell), powerShell(adapters.ShellPowerShellPiped)
	for _, adapter := range registry.All(adaptertest.Env(t.TempDir())) {
		name, windows := adapter.Info().Name, plain
		if name == "cursor" {
			windows = piped
		}
		for _, c := range []struct {
			where  string
			target adapters.Target
			shells map[string]shell
		}{
			{"linux", adapters.Target{GOOS: "linux", Binary: program, Vars: vars}, unix},
			{"darwin", adapters.Target{GOOS: "darwin", Binary: program, Vars: vars}, unix},
			{"windows", adapters.Target{GOOS: "windows", Binary: program, Vars: vars}, map[string]shell{"pwsh": windows}},
			{"project", adapters.Target{Binary: "agentsync", Project: dir}, map[string]shell{"dash": unix["dash"], "bash": unix["bash"], "pwsh": windows}},
		} {
			c.target.Vars = maps.Clone(c.target.Vars)
			hook, found := lineOf(adapter, c.target)
			if kind, _ := adapters.CommandShell(hook.Line); !found || kind == adapters.ShellCmd { // Wine has that shell
				continue
			}
			for shellName, shell := range c.shells {
				t.Run(name+"/"+c.where+"/"+shellName, func(t *testing.T) {
					want := hook.Arguments + " " + c.target.Vars["AGENTSYNC_HOST"] + " " + payload
					adaptertest.Equal(t, "with the program", want, printed(t, shell(t, hook.Line), dir))
					without := strings.ReplaceAll(hook.Line, "(more)", "(gone)")
					adaptertest.Equal(t, "without it", "", printed(t, shell(t, without), t.TempDir()))
				})
			}
		}
	}
}

// A teammate's container may have neither git nor a repository that git accepts.
func TestEachAgentsHookAsCommittedNeedsNoGitAndKeepsTheProgramsStatus(t *testing.T) {
	present := t.TempDir()
	adaptertest.Write(t, filepath.Join(present, "agentsync"), "#!/bin/sh\nprintf '%s ' \"$*\" \"$GIT_DIR\"; cat; exit 2\n")
	must(t, os.Chmod(filepath.Join(present, "agentsync"), 0o700))
	line := adapters.Target{Binary: "agentsync"}.HookCommand(adapters.ShellPOSIX, "any", "Stop")
	for name, shell := range map[string]shell{
		"dash": posix("dash"), "bash": posix("bash"), "zsh": posix("zsh"), "fish": posix("fish"),
		"a here-document, as in Cursor": func(_ *testing.T, line string) *exec.Cmd {
			return exec.Command("sh", "-c", line+" <<'END'\n"+payload+"\nEND")
		},
		"PowerShell": powerShell(adapters.ShellPowerShell), "piped PowerShell": powerShell(adapters.ShellPowerShellPiped),
	} {
		t.Run(name, func(t *testing.T) {
			adaptertest.Equal(t, "without the program", "", printed(t, shell(t, line), t.TempDir()))
			output, status := outcome(t, shell(t, line), present, "sh", "cat")
			adaptertest.Equal(t, "with it", "hook any Stop  "+payload, output)
			if name != "piped PowerShell" { // Cursor refuses by what is printed
				adaptertest.Equal(t, "the status that refuses, or wakes", 2, status)
			}
		})
	}
}

func TestThePluginsHooksRunWhereGitRefusesTheRepository(t *testing.T) {
	script, err := filepath.Abs("../../deploy/plugin/run.sh")
	must(t, err)
	present := t.TempDir()
	adaptertest.Write(t, filepath.Join(present, "agentsync"), "#!/bin/sh\necho \"$GIT_DIR$*\"\n")
	must(t, os.Chmod(filepath.Join(present, "agentsync"), 0o700))
	line := adapters.Target{Script: script}.HookCommand(adapters.ShellPOSIX, "codex", "Stop")
	for _, c := range []struct{ setup, want string }{
		{"echo 'gitdir: /not/mounted' >.git", "hook codex Stop"},
		{"git init -q; echo '[' >>.git/config", "hook codex Stop"},
		{"git init -q; export GIT_TEST_ASSUME_DIFFERENT_OWNER=1", "hook codex Stop"},
		{"git init -q; mkdir .codex below; echo 'agentsync hook codex Stop' >.codex/hooks.json; cd below", ""}, // wired by init
	} {
		output, status := outcome(t, posix("dash")(t, c.setup+"; "+line), present, "git", "sh", "grep", "mkdir")
		if output != c.want || status != 0 {
			t.Errorf("after %s: printed %q and exited %d", c.setup, output, status)
		}
	}
}

// printed runs a command that must succeed, with one folder on PATH and no git.
func printed(t *testing.T, cmd *exec.Cmd, onPath string) string {
	t.Helper()
	output, status := outcome(t, cmd, onPath, "sh", "cat")
	if status != 0 {
		t.Fatalf("%q exited %d: %s", cmd.Args, status, output)
	}
	return output
}

// outcome runs a command in a new folder, with only one folder and the programs named on PATH.
func outcome(t *testing.T, cmd *exec.Cmd, onPath string, programs ...string) (output string, status int) {
	t.Helper()
	tools := t.TempDir()
	for _, name := range programs {
		path, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(tools, name)))
	}
	cmd.Dir = tools
	cmd.Env = []string{
		"PATH=" + onPath + ":" + tools, "HOME=" + tools, "LANG=C.UTF-8",
		"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
	}
	both, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(strings.ReplaceAll(string(both), "\uFEFF", "")), cmd.ProcessState.ExitCode()
}
