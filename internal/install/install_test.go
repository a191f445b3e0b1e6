package install_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/claude"
	"agentsync/adapters/codex"
	"agentsync/adapters/registry"
	"agentsync/internal/install"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/adaptertest"
)

const (
	claudeSettings = ".claude/settings.json"
	claudeServers  = ".claude.json"
	claudeRules    = ".claude/CLAUDE.md"
	codexConfig    = ".codex/config.toml"
	codexRules     = ".codex/AGENTS.md"
)

var everything = install.Options{Agents: []string{"claude", "codex"}, Approve: true, StatusLine: true}

// machine is a home folder, and an installer for it.
type machine struct {
	install.Installer
	t    *testing.T
	home string
}

func newMachine(t *testing.T, files map[string]string) *machine {
	t.Setenv("PATH", "")
	home := adaptertest.Home(t, files)
	env := adaptertest.Env(home)
	return &machine{t: t, home: home, Installer: install.Installer{
		Adapters: []adapters.Adapter{claude.New(env), codex.New(env)},
		Binary:   "/opt/first/agentsync", GOOS: "linux", StateDir: t.TempDir(), Guard: &safewrite.Guard{},
	}}
}

func (m *machine) must(report install.Report, err error) install.Report {
	m.t.Helper()
	if err != nil || report.Failed() {
		m.t.Fatal(err, report)
	}
	return report
}

func (m *machine) path(name string) string { return filepath.Join(m.home, filepath.FromSlash(name)) }

// tree returns the home folder's content. A folder maps to "/".
func (m *machine) tree() map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(m.home), ".", func(name string, entry fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(m.path(name))
		if files[name] = string(data); entry.IsDir() {
			files[name] = "/"
		}
		return nil
	})
	return files
}

func (m *machine) edit(name, old, replacement string) {
	m.wantIn(name, old)
	adaptertest.Write(m.t, m.path(name), strings.Replace(m.tree()[name], old, replacement, 1))
}

func (m *machine) wantIn(name string, texts ...string) {
	m.t.Helper()
	for _, text := range texts {
		if content := m.tree()[name]; !strings.Contains(content, text) {
			m.t.Errorf("%s lacks %q:\n%s", name, text, content)
		}
	}
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"nothing there": nil,
		"empty files":   {claudeSettings: "", claudeServers: "{ }", claudeRules: "", codexConfig: ""},
		"only comments": {claudeSettings: "// none yet", codexConfig: "# none yet"},
		"Windows": {
			claudeSettings: "\ufeff{\r\n\t\"n\": 12345678901234567890, // big\r\n}\r\n",
			claudeRules:    "\ufeff# Mine\r\n", codexConfig: "\ufeffmodel = \"x\"\r\n",
		},
		"no last newline":  {claudeSettings: `{"a":1}`, claudeRules: "Mine", codexConfig: `model = "x"`},
		"empty containers": {claudeSettings: "{\"hooks\": {\"Stop\": [\n]}, \"permissions\": null}", codexConfig: "mcp_servers = {}\n"},
		"inline table":     {codexConfig: "mcp_servers = { other = { command = \"x\" } }\n"},
		"set up by hand": {
			claudeSettings: `{"permissions": {"allow": ["mcp__agentsync", "Bash"]}}`,
			claudeServers:  `{"mcpServers": {"agentsync": {"command": "mine"}, "z": {}}}`,
			codexConfig:    "[mcp_servers.agentsync]\ncommand = \"mine\"\nargs = [\n  \"mcp\",\n]\n\n[mcp_servers.agentsync.env]\nA = \"b\"\n\n[tui]\nx = 1\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, files)
			before := m.tree()
			m.must(m.Install(install.Options{Agents: everything.Agents}))
			m.Binary = "/opt/second/agentsync"
			m.must(m.Install(everything))
			installed := m.tree()
			for name, content := range installed {
				if strings.Contains(content, "/opt/first") {
					t.Errorf("%s still names the old binary:\n%s", name, content)
				}
			}
			m.wantIn(codexConfig, m.Binary, "approve")
			m.wantIn(claudeSettings, m.Binary+" hook claude Stop", "mcp__agentsync")

			for _, f := range m.must(m.Install(everything)).Files {
				adaptertest.Equal(t, f.Path+" at a second install", install.Unchanged, f.Action)
			}
			m.must(m.Uninstall(install.Options{}))
			adaptertest.Equal(t, "files", before, m.tree())
			if left, _ := os.ReadDir(m.StateDir); len(left) > 0 {
				t.Errorf("the journal is left: %v", left)
			}
		})
	}
}

func TestUninstallKeepsLaterEdits(t *testing.T) {
	m := newMachine(t, map[string]string{claudeServers: "{\n  \"starts\": 1,\n  \"mcpServers\": {}\n}\n", codexConfig: "model = \"x\"\n"})
	m.must(m.Install(everything))
	m.edit(claudeServers, `"starts": 1`, `"starts": 2`)
	m.edit(claudeSettings, `"hooks": [`, `"hooks": [{"command": "agentsync send hello"},`)
	adaptertest.Append(t, m.path(codexConfig), "\n# trusted\n[hooks.state]\n")
	adaptertest.Append(t, m.path(claudeRules), "Mine.\n")
	m.must(m.Install(everything))
	m.must(m.Uninstall(install.Options{}))

	tree := m.tree()
	adaptertest.Equal(t, "servers", "{\n  \"starts\": 2,\n  \"mcpServers\": {}\n}\n", tree[claudeServers])
	adaptertest.Equal(t, "hooks", `{"hooks":{"SessionStart":[{"hooks":[{"command":"agentsyncsendhello"}]}]}}`, strings.Join(strings.Fields(tree[claudeSettings]), ""))
	adaptertest.Equal(t, "config", "model = \"x\"\n\n# trusted\n[hooks.state]\n", tree[codexConfig])
	adaptertest.Equal(t, "rules", "Mine.\n", tree[claudeRules])
}

func TestUninstallKeepsWhatWasSetUpByHand(t *testing.T) {
	for _, options := range []install.Options{everything, {Agents: everything.Agents}} {
		m := newMachine(t, map[string]string{
			claudeSettings: `{"n":1,"permissions":{"allow":["mcp__agentsync"]}}`,
			claudeServers:  `{"n":1,"mcpServers":{"agentsync":{"command":"mine","env":{"A":"b"}}}}`,
			codexConfig:    "n = 1\n[mcp_servers.agentsync]\ncommand = 'mine'\n",
		})
		m.must(m.Install(options))
		for _, name := range []string{claudeSettings, claudeServers, codexConfig} {
			m.edit(name, "1", "2")
		}
		m.must(m.Uninstall(install.Options{}))
		adaptertest.Equal(t, "settings", `{"n":2,"permissions":{"allow":["mcp__agentsync"]}}`, m.tree()[claudeSettings])
		m.wantIn(claudeServers, `"n":2`, `"command":"mine"`, `"env":{"A":"b"}`)
		m.wantIn(codexConfig, "n = 2", "command = 'mine'")
	}
}

func TestBrokenFileIsLeftAloneAndNamedWithItsLine(t *testing.T) {
	for _, c := range []struct{ name, content, reason string }{
		{claudeSettings, "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{claudeSettings, "{\n\"hooks\": []}", "line 2: hooks should be an object"},
		{claudeSettings, "\xff\xfe{\x00}\x00", "UTF-16"},
		{codexConfig, "a = 1\nb = \n", "line 2"},
		{codexRules, "Mine\n<!-- agentsync:begin -->\nMine too\n", "line 2"},
	} {
		m := newMachine(t, map[string]string{c.name: c.content})
		report, err := m.Install(everything)
		if text := report.String(); err != nil || !report.Failed() || !strings.Contains(text, m.path(c.name)+" was left alone") || !strings.Contains(text, c.reason) {
			t.Errorf("want %q, got %v and:\n%s", c.reason, err, text)
		}
		adaptertest.Equal(t, c.name, c.content, m.tree()[c.name])
		m.wantIn(claudeServers, m.Binary)
	}
}

func TestLinksAndPermissionsSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	m := newMachine(t, map[string]string{claudeRules: "Mine\n", codexConfig: ""})
	if err := errors.Join(os.Chmod(m.path(claudeRules), 0o640), os.Symlink(m.path(claudeRules), m.path(codexRules))); err != nil {
		t.Fatal(err)
	}
	m.must(m.Install(everything))
	m.must(m.Uninstall(install.Options{Agents: []string{"claude"}}))
	adaptertest.Equal(t, "blocks while one agent needs it", 1, strings.Count(m.tree()[codexRules], "agentsync:begin"))
	m.must(m.Uninstall(install.Options{}))
	link, _ := os.Lstat(m.path(codexRules))
	target, _ := os.Stat(m.path(codexRules))
	if link.Mode()&fs.ModeSymlink == 0 || target.Mode() != 0o640 || m.tree()[codexRules] != "Mine\n" {
		t.Errorf("the link is %v, its target %v: %q", link.Mode(), target.Mode(), m.tree()[codexRules])
	}
}

func TestDryRunShowsOnlyOurLinesAndWritesNothing(t *testing.T) {
	m := newMachine(t, map[string]string{codexConfig: "token = \"secret\"\n"})
	before := m.tree()
	report := m.must(m.Install(install.Options{DryRun: true}))
	if text := report.String(); !strings.Contains(text, "+[mcp_servers.agentsync]") || strings.Contains(text, "secret") {
		t.Errorf("report:\n%s", text)
	}
	adaptertest.Equal(t, "not found", []string{"claude"}, report.NotFound)
	adaptertest.Equal(t, "files", before, m.tree())
}

func TestOwnStatusLineStays(t *testing.T) {
	const own = `"statusLine": {"type": "command", "command": "mine; agentsync statusline"}`
	m := newMachine(t, map[string]string{claudeSettings: "{" + own + "}"})
	if text := m.must(m.Install(everything)).String(); !strings.Contains(text, "your own status line was kept") {
		t.Errorf("report:\n%s", text)
	}
	m.wantIn(claudeSettings, own)
	m.must(m.Uninstall(everything))
	m.wantIn(claudeSettings, own)
}

func TestVariablesFollowTheEnvironment(t *testing.T) {
	m := newMachine(t, nil)
	m.Vars = map[string]string{"AGENTSYNC_HOME": "/elsewhere", "API_KEY": "secret"}
	m.must(m.Install(everything))
	for _, name := range []string{claudeSettings, claudeServers, codexConfig} {
		m.wantIn(name, "/elsewhere")
	}
	m.edit(claudeServers, `"env": {`, `"env": {"MINE": "1",`)
	m.Vars = map[string]string{"API_KEY": "secret"}
	m.must(m.Install(everything))
	m.wantIn(claudeServers, `"MINE"`)
	for name, content := range m.tree() {
		if strings.Contains(content, "/elsewhere") || strings.Contains(content, "secret") {
			t.Errorf("%s:\n%s", name, content)
		}
	}
}

func TestProjectSettingsArePortableAndATeammateCanUndoThem(t *testing.T) {
	m := newMachine(t, map[string]string{"repo/AGENTS.md": "Ours\n"})
	m.Vars = map[string]string{"AGENTSYNC_HOME": "/opt/data"}
	before := m.tree()
	options := install.Options{Agents: everything.Agents, Project: m.path("repo")}
	m.must(m.Install(options))
	m.wantIn("repo/.mcp.json", `"command": "agentsync"`)
	for name, content := range m.tree() {
		if content != "/" && !strings.HasPrefix(name, "repo/") || strings.Contains(content, "/opt/") {
			t.Errorf("%s:\n%s", name, content)
		}
	}
	adaptertest.Equal(t, "files of the user's uninstall", nil, m.must(m.Uninstall(install.Options{})).Files)
	m.StateDir = t.TempDir()
	m.must(m.Uninstall(options))
	for name, content := range m.tree() {
		if content != "/" && content != before[name] {
			t.Errorf("%s is left:\n%s", name, content)
		}
	}
}

func TestGuardAndUnknownAgentAreErrors(t *testing.T) {
	m := newMachine(t, nil)
	if _, err := m.Install(install.Options{Agents: []string{"clod"}}); !errors.Is(err, install.ErrUnknownAgent) {
		t.Errorf("error = %v", err)
	}
	m.Guard.Protect(m.home)
	if report, _ := m.Install(everything); !report.Failed() || len(m.tree()) != 1 {
		t.Errorf("wrote into a protected folder:\n%s", report)
	}
}

func TestCheck(t *testing.T) {
	m := newMachine(t, map[string]string{codexConfig: ""})
	want := func(reason string) {
		t.Helper()
		statuses, err := m.Check()
		if err != nil || len(statuses[0].Problems) > 0 {
			t.Fatal(err, statuses)
		}
		if got := statuses[1].Problems; (reason == "") != (len(got) == 0) || reason != "" && !strings.Contains(got[0].Reason, reason) {
			t.Errorf("problems = %v, want %q", got, reason)
		}
	}
	want("hooks: not installed")
	m.must(m.Install(install.Options{Approve: true}))
	want("")
	m.Binary = "/opt/second/agentsync"
	want("/opt/first/agentsync, which is no longer there")
}

func TestRulesStayShort(t *testing.T) {
	const tokens, bytesPerToken = 300, 3
	if info, err := os.Stat("rules.md"); err != nil || info.Size() > tokens*bytesPerToken {
		t.Error("the rules are paid for in every session, and must stay under 300 tokens", err)
	}
}

func TestProjectSettingsAreTheSameOnEverySystem(t *testing.T) {
	var trees []map[string]string
	for _, goos := range []string{"linux", "darwin", "windows"} {
		m := newMachine(t, nil)
		env := adaptertest.Env(m.home)
		env.GOOS = goos
		m.GOOS, m.Adapters = goos, registry.All(env)
		options := install.Options{Project: m.path("repo")}
		for _, adapter := range m.Adapters {
			options.Agents = append(options.Agents, adapter.Info().Name)
		}
		m.must(m.Install(options))
		trees = append(trees, m.tree())
		adaptertest.Equal(t, goos, trees[0], m.tree())
	}
}

func TestOnWindowsClaudeCodeNeedsNoShell(t *testing.T) {
	const others = `{"hooks": {"Stop": [{"hooks": [{"command": "other.exe", "args": ["hook", "claude", "Stop"]}]}]}}`
	m := newMachine(t, map[string]string{claudeSettings: others})
	before := m.tree()
	m.must(m.Install(everything))
	m.GOOS, m.Binary = "windows", `C:\My Tools\agentsync.exe`
	m.must(m.Install(everything))
	stop := gjson.Get(m.tree()[claudeSettings], "hooks.Stop.#.hooks.0.[command,args.2]|@ugly").Raw
	adaptertest.Equal(t, "hooks", `[["other.exe","Stop"],["C:\\My Tools\\agentsync.exe","Stop"],["C:\\My Tools\\agentsync.exe","Sleep"]]`, stop)
	m.must(m.Uninstall(install.Options{}))
	adaptertest.Equal(t, "files", before, m.tree())
}

func TestClinesHooksFollowTheDocumentsFolder(t *testing.T) {
	m := newMachine(t, nil)
	m.Adapters, m.Documents = registry.All(adaptertest.Env(m.home)), m.path("Dokumente")
	m.must(m.Install(install.Options{Agents: []string{"cline"}}))
	m.wantIn("Dokumente/Cline/Hooks/PreToolUse", "hook cline PreToolUse")
}

func TestAReadOnlyFileIsNamedWithWhatToAdd(t *testing.T) {
	if os.Getuid() <= 0 {
		t.Skip("root and Windows ignore a folder's mode")
	}
	m := newMachine(t, map[string]string{claudeSettings: "{}\n"})
	if err := os.Chmod(m.path(".claude"), 0o500); err != nil {
		t.Fatal(err)
	}
	defer os.Chmod(m.path(".claude"), 0o700) //nolint:errcheck // the folder's removal reports it
	report, _ := m.Install(everything)
	if text := report.String(); !report.Failed() || !strings.Contains(text, "by hand") || !strings.Contains(text, "hook claude Stop") {
		t.Errorf("report:\n%s", text)
	}
	m.wantIn(codexConfig, m.Binary)
}
