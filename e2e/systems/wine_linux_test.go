package systems

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

// unoptimised are the flags with which .ci/run cross-compiles, so that the two share their work.
var unoptimised = []string{"-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"}

// wine is a Windows of one test's own. Wine 8 has no AF_UNIX, so no node runs there.
type wine struct {
	t       *testing.T
	env     []string
	drive   string // C:
	program string // as Windows names it
}

func newWine(t *testing.T) *wine {
	testbed.Slow(t)
	needs(t, "wine")
	needs(t, "ld")
	dir := t.TempDir()
	w := &wine{t: t, drive: filepath.Join(dir, "prefix", "drive_c"), program: `C:\My Tools\agentsync.exe`, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "USER=ann", "LANG=C.UTF-8", "WINEPREFIX=" + filepath.Join(dir, "prefix"),
		"WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=",
	}}
	t.Cleanup(func() {
		_ = w.command("wineserver", "--kill").Run() // that of this prefix, unless it has left
		_ = w.command("wineserver", "--wait").Run()
	})
	must(t, w.command("wine", "wineboot", "--init").Run())
	// Go's runtime needs a function that Wine 8 has under an older name.
	exports := filepath.Join(dir, "exports.def")
	adaptertest.Write(t, exports, "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
	w.succeed(w.command("ld", "-m", "i386pep", "--shared", "-e", "0", exports, "-o", w.path("windows/system32/bcryptprimitives.dll")))
	w.compile("My Tools/agentsync.exe", "agentsync/cmd/agentsync", "build")
	return w
}

func (w *wine) path(name string) string { return filepath.Join(w.drive, name) }

func (w *wine) compile(name, pkg string, verb ...string) {
	cmd := exec.Command("go", slices.Concat(verb, unoptimised, []string{"-o", w.path(name), pkg})...)
	cmd.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	w.succeed(cmd)
}

func (w *wine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = w.env
	return cmd
}

// succeed collects the output in a file, since Wine's server would keep a pipe open.
func (w *wine) succeed(cmd *exec.Cmd) string {
	w.t.Helper()
	output := w.logOf(cmd)
	if err := cmd.Run(); err != nil {
		w.t.Fatalf("%q: %v\n%s", cmd.Args, err, output())
	}
	return output()
}

func (w *wine) logOf(cmd *exec.Cmd) (read func() string) {
	log, err := os.Create(filepath.Join(w.t.TempDir(), "output"))
	must(w.t, err)
	w.t.Cleanup(func() { _ = log.Close() })
	cmd.Stdout, cmd.Stderr = log, log
	return func() string { return readFile(log.Name()) }
}

func readFile(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func (w *wine) run(program string, args ...string) string {
	w.t.Helper()
	return w.succeed(w.command("wine", append([]string{program}, args...)...))
}

// startHub runs a hub until the test ends.
func (w *wine) startHub(program string) {
	cmd := w.command("wine", program, "hub", "--listen", testbed.FreeAddress(w.t))
	output := w.logOf(cmd)
	must(w.t, cmd.Start())
	w.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		w.t.Log(output())
	})
	testbed.Eventually(w.t, "the hub", func() bool { return strings.Contains(output(), "is running") })
}

func TestTheWindowsBuild(t *testing.T) {
	w := newWine(t)
	for name, test := range map[string]func(*wine){
		"installs and uninstalls": (*wine).installs, "runs a hub": (*wine).runsAHub,
		"has lines that cmd.exe runs": (*wine).runsLines, "leaves a job": (*wine).leavesAJob,
		"spells a folder one way": (*wine).spellsAFolderOneWay, "upgrades its copy": (*wine).upgradesItsCopy,
	} {
		t.Run(name, func(t *testing.T) {
			own := *w
			own.t = t
			test(&own)
		})
	}
}

func (w *wine) installs() {
	const mine = "\uFEFF{\r\n\t\"model\": \"opus\"\r\n}\r\n"
	user := w.path("users/ann")
	settings := filepath.Join(user, ".claude", "settings.json")
	adaptertest.Write(w.t, settings, mine)
	adaptertest.Write(w.t, filepath.Join(user, "AppData", "Local", "agentsync", "config.toml"), "# of an earlier version\r\n")
	before := testbed.OnDisk(filepath.Join(user, ".claude"))

	w.run(w.program, "install", "--approve", "--agent", "claude,cline,codex,copilot,cursor,gemini,kiro,opencode,qwen,trae,vscode,windsurf")
	hook := gjson.Get(strings.TrimPrefix(readFile(settings), "\uFEFF"), "hooks.Stop.0.hooks.0")
	adaptertest.Equal(w.t, "Claude Code's hook", w.program+` ["hook","claude","Stop"]`, hook.Get("command").Str+" "+hook.Get("args|@ugly").Raw)
	testbed.WantText(w.t, readFile(filepath.Join(user, "Documents", "Cline", "Hooks", "PreToolUse.ps1")), w.program)
	testbed.WantText(w.t, readFile(filepath.Join(user, "AppData", "Roaming", "Code", "User", "mcp.json")), "agentsync.exe")
	testbed.WantText(w.t, readFile(filepath.Join(user, ".agentsync", "config.toml")), "earlier version")

	w.run(w.program, "uninstall")
	adaptertest.Equal(w.t, "Claude Code's files", before, testbed.OnDisk(filepath.Join(user, ".claude")))
	if left := testbed.OnDisk(user); strings.Contains(left, "agentsync") {
		w.t.Errorf("left after uninstall:\n%s", left)
	}
}

func (w *wine) runsAHub() {
	w.env = append(slices.Clip(w.env), `AGENTSYNC_HOME=C:\hub`)
	w.startHub(w.program)
	invite := regexp.MustCompile(`agentsync1_[\w-]+`).FindString(w.run(w.program, "invite", "ann"))
	ann := testbed.New(w.t).Host("ann")
	ann.Run("join", invite)
	testbed.WantText(w.t, ann.Run("hosts"), "Connected to")
}

func (w *wine) runsLines() {
	for program, want := range map[string]string{w.program: "agentsync ", `C:\Gone\agentsync.exe`: ""} {
		target := adapters.Target{Binary: program, GOOS: "windows", Vars: map[string]string{"AGENTSYNC_HOST": "a b"}}
		adaptertest.Write(w.t, w.path("hook.cmd"), "@"+target.Command(adapters.ShellCmd, "--version")+"\r\n")
		if got := w.run("cmd", "/d", "/c", `C:\hook.cmd`); !strings.HasPrefix(got, want) || want == "" && got != "" {
			w.t.Errorf("with %s: printed %q", program, got)
		}
	}
	// Wine 8's `where` finds nothing, so the committed line is run without that guard.
	committed := strings.Replace(adapters.Target{Binary: "agentsync"}.Command(adapters.ShellCmd, "--version"), "(where /q agentsync || exit 0) & ", "", 1)
	adaptertest.Write(w.t, w.path("hook.cmd"), "@echo off\r\nset PATH=C:\\My Tools\r\n"+committed+"\r\n")
	adaptertest.Equal(w.t, "the committed line", w.run(w.program, "--version"), w.run("cmd", "/d", "/c", `C:\hook.cmd`))
}

func (w *wine) leavesAJob() {
	w.compile("rpc.test.exe", "agentsync/internal/rpc", "test", "-c", "-vet=off")
	testbed.WantText(w.t, w.run(`C:\rpc.test.exe`, "-test.v"), "--- PASS: TestTheNodeLeavesAJob")
}

func (w *wine) spellsAFolderOneWay() {
	must(w.t, os.MkdirAll(w.path("Code/Shop"), 0o700))
	testbed.WantText(w.t, w.run(w.program, "init", "--dry-run", "--agent", "claude", "--project", `c:\code\SHOP`), `C:\Code\Shop\.mcp.json`)
}

// upgradesItsCopy has the copy running, as the node would, when npm replaces the package.
func (w *wine) upgradesItsCopy() {
	const packaged = `C:\npm\node_modules\agentsync\agentsync.exe`
	w.env = append(slices.Clip(w.env), `AGENTSYNC_HOME=C:\own`, `CLAUDE_CONFIG_DIR=C:\claude`)
	program := readFile(w.path("My Tools/agentsync.exe"))
	adaptertest.Write(w.t, w.path("npm/node_modules/agentsync/agentsync.exe"), program)
	w.run(packaged, "install", "--agent", "claude")
	testbed.WantText(w.t, readFile(w.path("claude/settings.json")), `& 'C:\\own\\bin\\agentsync.exe'`, `"shell": "powershell"`)
	w.startHub(`C:\own\bin\agentsync.exe`)

	adaptertest.Append(w.t, w.path("npm/node_modules/agentsync/agentsync.exe"), "upgraded")
	w.run(packaged, "version")
	if !strings.HasSuffix(readFile(w.path("own/bin/agentsync.exe")), "upgraded") {
		w.t.Error("the copy is the old one")
	}
}
