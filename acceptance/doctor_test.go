package acceptance

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

func TestAgentsSaysWhatWasFound(t *testing.T) {
	ann := solo(t)
	ann.Configure("[index]\nexclude_agents = [\"kiro\"]\n")
	ann.Unhooked("claude", "Hello.")
	byName := map[string]api.Agent{}
	for _, agent := range testbed.JSON[api.AgentList](ann, "agents").Agents {
		byName[agent.Name] = agent
	}
	if claude := byName["claude"]; !claude.Found || claude.Sessions != 1 || !claude.Wake || claude.Tested != "real program" {
		t.Errorf("claude: %+v", claude)
	}
	if trae := byName["trae"]; trae.Found || trae.History || len(trae.Locations) == 0 || !byName["kiro"].Excluded {
		t.Errorf("trae: %+v, kiro: %+v", trae, byName["kiro"])
	}
	testbed.WantText(t, ann.Run("agents"), filepath.Join("~", ".claude", "projects"), "history edits alerts wake", "not found", "excluded")
}

func TestDoctorGivesRemediesAndASafeReport(t *testing.T) {
	t.Parallel()
	host := testbed.New(t).Host("annabel")
	session := host.Unhooked("claude", "Ship to zanzibar.")
	testbed.WantText(t, host.Run("doctor"), "agentsync install --agent claude", "changed none of 1 source", "model calls", "All is well")

	adaptertest.Append(t, session.Transcript, "zanzibar is not JSON\n")
	result := host.Try("doctor")
	wantFailure(t, result, 1)
	testbed.WantText(t, result.Stdout, session.Transcript, "remedy:", "1 problem")
	for _, args := range [][]string{{"doctor", "--report"}, {"doctor", "--report", "--json"}} {
		result := host.Try(args...)
		testbed.WantText(t, result.Stdout, "part of the store was not read")
		for _, private := range []string{"annabel", "zanzibar", "shop", session.ID} {
			if strings.Contains(result.Stdout+result.Stderr, private) {
				t.Errorf("the report holds %q:\n%s", private, result.Stdout)
			}
		}
	}

	host.Configure("\n[nod]\n")
	testbed.WantText(t, host.Try("doctor").Stdout, "config.toml, line 2")
}

func TestDoctorNoticesAMovedBinary(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the copy would need a name that ends in .exe")
	}
	ann := testbed.New(t).Host("ann") // not in parallel: another test's fork could hold the copy open
	ann.Unhooked("claude", "Hello.")
	former := filepath.Join(ann.Home, "former-agentsync")
	mustSucceed(t, os.WriteFile(former, []byte(ann.Read(ann.Program)), 0o700))
	_, err := ann.Host.Run(t.Context(), ann.Dir, former, "install", "--agent", "claude")
	mustSucceed(t, err)
	mustSucceed(t, os.Remove(former))
	testbed.WantText(t, ann.Try("doctor").Stdout, former+", which is no longer there", "agentsync install --agent claude")

	ann.Run("install", "--agent", "claude")
	testbed.WantText(t, ann.Run("doctor"), "wired; alerts arrive")
}

func TestOwnFilesMayNotLieInAStore(t *testing.T) {
	ann := solo(t)
	store := filepath.Dir(ann.Unhooked("claude", "Hello.").Transcript)
	mustSucceed(t, os.Symlink(store, filepath.Join(ann.Home, "link")))
	ann.Vars["AGENTSYNC_HOME"] = filepath.Join(ann.Home, "link", "state")
	for _, args := range [][]string{{"list"}, {"node", "run"}} {
		wantFailure(t, ann.Try(args...), 1, "protected", safewrite.OverrideVariable)
	}
	if _, err := os.Stat(filepath.Join(store, "state")); err == nil {
		t.Error("the folder was made")
	}
	ann.Vars[safewrite.OverrideVariable] = "1"
	ann.Run("list")
}
