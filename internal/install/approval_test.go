package install_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/gemini"
	"agentsync/adapters/registry"
	"agentsync/internal/install"
	"agentsync/internal/testkit/adaptertest"
)

const (
	openCodeConfig = ".config/opencode/opencode.json"
	geminiSettings = ".gemini/settings.json"
	geminiPolicy   = ".gemini/policies/agentsync.toml"
)

func newFullMachine(t *testing.T, files map[string]string) *machine {
	m := newMachine(t, files)
	m.Adapters = registry.All(adaptertest.Env(m.home))
	return m
}

func (m *machine) wantNoProblem() {
	m.t.Helper()
	statuses, err := m.Check()
	for _, status := range statuses {
		if err != nil || status.Installed && len(status.Problems) > 0 {
			m.t.Error(err, status)
		}
	}
}

func TestAnApprovalIsNoticedAndOutlastsAPlainInstall(t *testing.T) {
	m := newFullMachine(t, nil)
	before, agents := m.tree(), []string{"claude", "codex", "opencode", "gemini", "qwen", "kiro"}
	adaptertest.Equal(t, "unapproved", len(agents), len(m.must(m.Install(install.Options{Agents: agents})).Unapproved))
	m.must(m.Install(install.Options{Agents: agents, Approve: true}))
	approved := m.tree()
	adaptertest.Equal(t, "still unapproved", 0, len(m.must(m.Install(install.Options{Agents: agents})).Unapproved))
	adaptertest.Equal(t, "files", approved, m.tree())
	m.wantNoProblem()
	m.must(m.Uninstall(install.Options{}))
	adaptertest.Equal(t, "files at the end", before, m.tree())
}

func TestThePersonsOwnRulesAndTimeoutsStay(t *testing.T) {
	m := newFullMachine(t, nil)
	options := install.Options{Agents: []string{"codex", "opencode", "gemini", "windsurf"}}
	m.must(m.Install(options))
	m.edit(codexConfig, "'prompt'", "'approve'")
	m.edit(codexConfig, "tool_timeout_sec = 86460", "tool_timeout_sec = 30")
	m.edit(openCodeConfig, `take_changes": "ask"`, `take_changes": "allow"`)
	m.edit(geminiSettings, "86460000", "30000")
	m.edit(".codeium/windsurf/mcp_config.json", `"take_changes",`, "")
	edited := m.tree()
	m.wantNoProblem()
	m.must(m.Install(options))
	adaptertest.Equal(t, "files", edited, m.tree())
}

func TestNoRuleOfOursLoosensOneOfThePersons(t *testing.T) {
	for _, own := range []string{`{"permission": "deny"}`, `{"permission": {"*": "deny"}} // mine`, `{"tools": {"agentsync_*": false}}`} {
		m := newFullMachine(t, map[string]string{
			openCodeConfig: own + "\n", codexConfig: "[mcp_servers.agentsync]\ndefault_tools_approval_mode = 'prompt'\n",
		})
		before := m.tree()
		m.must(m.Install(install.Options{Agents: []string{"codex", "opencode"}}))
		if both := m.tree()[openCodeConfig] + m.tree()[codexConfig]; strings.Contains(both, `"ask"`) || strings.Contains(both, "'approve'") {
			t.Errorf("beside %s:\n%s", own, both)
		}
		m.wantNoProblem()
		m.must(m.Uninstall(install.Options{}))
		adaptertest.Equal(t, "files", before, m.tree())
	}
}

func TestOpenCodeGetsItsQuestionsBesideOneActionForAllTools(t *testing.T) {
	for config, project := range map[string]string{openCodeConfig: "", "repo/opencode.json": "repo"} {
		m := newFullMachine(t, map[string]string{config: `{"permission": "allow"}`})
		before, options := m.tree(), install.Options{Agents: []string{"opencode"}}
		if project != "" {
			options.Project, options.ServerOnly = m.path(project), true
		}
		for range 2 {
			if said := m.must(m.Install(options)).String(); strings.Contains(said, "was kept") {
				t.Error(said)
			}
			const want = `{"*":"allow","agentsync_take_changes":"ask","agentsync_try_merge":"ask"}`
			adaptertest.Equal(t, "rules", want, gjson.Get(m.tree()[config], "permission|@ugly").Raw)
		}
		m.wantNoProblem()
		m.must(m.Uninstall(options))
		adaptertest.Equal(t, "files", before, m.tree())
	}
}

func TestOpenCodeIsNotSaidToAskWhereThePersonHasDecided(t *testing.T) {
	for _, own := range []string{`"deny"`, `{"agentsync_try_merge": "deny"}`, `{"agentsync_try_merge": "allow"}`} {
		m := newFullMachine(t, map[string]string{openCodeConfig: `{"permission": ` + own + `}`})
		adaptertest.Equal(t, "unapproved beside "+own, 0, len(m.must(m.Install(install.Options{Agents: []string{"opencode"}})).Unapproved))
	}
}

// allowList approves Gemini CLI's tools in its deprecated setting, as the first release did.
type allowList struct{ adapters.Adapter }

func (a allowList) Wiring(target adapters.Target) adapters.Wiring {
	target.Approve = false
	wiring := a.Adapter.(adapters.Wirer).Wiring(target)
	wiring.Settings[0].Defaults = nil
	for _, tool := range adapters.ApprovedTools() {
		wiring.Settings = append(wiring.Settings, adapters.Setting{
			Purpose: adapters.PurposeApproval, File: wiring.Settings[0].File, Form: adapters.FormElement,
			Key: []string{"tools", "allowed"}, Value: "mcp_agentsync_" + tool,
		})
	}
	return wiring
}

func TestAnEarlierApprovalOfGeminiCLIMovesToAPolicy(t *testing.T) {
	for own, left := range map[string]string{"{}\n": "", `{"tools": {"allowed": ["mine", "mcp_agentsync_get_diff"]}}`: `{"allowed":["mine","mcp_agentsync_get_diff"]}`} {
		m := newMachine(t, map[string]string{geminiSettings: own})
		before, current := m.tree(), gemini.New(adaptertest.Env(m.home))
		m.Adapters = []adapters.Adapter{allowList{current}}
		m.must(m.Install(install.Options{}))
		m.Adapters = []adapters.Adapter{current}
		if statuses, _ := m.Check(); len(statuses[0].Problems) == 0 {
			t.Error("the check does not ask for an install")
		}
		m.must(m.Install(install.Options{}))
		adaptertest.Equal(t, "the setting", left, gjson.Get(m.tree()[geminiSettings], "tools|@ugly").Raw)
		m.wantIn(geminiPolicy, "next_task")
		m.wantNoProblem()
		m.must(m.Uninstall(install.Options{}))
		adaptertest.Equal(t, "files", before, m.tree())
	}
}

func TestInitReplacesTheHooksThatRanThroughGit(t *testing.T) {
	const old = `git -c \"alias.agentsync=!command -v agentsync >/dev/null || exit 0; exec agentsync\" agentsync hook gemini BeforeAgent`
	m := newFullMachine(t, map[string]string{"repo/" + geminiSettings: `{"hooks": {"BeforeAgent": [{"hooks": [{"command": "` + old + `"}]}]}}`})
	m.must(m.Install(install.Options{Agents: []string{"gemini"}, Project: m.path("repo")}))
	lines := gjson.Get(m.tree()["repo/"+geminiSettings], "hooks.BeforeAgent.#.hooks.0.command").Array()
	if len(lines) != 1 || slices.Contains(strings.Fields(lines[0].Str), "git") {
		t.Errorf("hooks: %v", lines)
	}
}
