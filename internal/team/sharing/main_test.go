package sharing_test

import (
	"os"
	"path/filepath"
	"testing"

	"agentsync/bus"
	"agentsync/bus/seal"
	"agentsync/internal/model"
	"agentsync/internal/team/sharing"
	"agentsync/internal/testkit"
	"agentsync/internal/testkit/servicetest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// relay is a connection to a hub with a ceiling, and with rosters for some projects.
type relay struct {
	sharing.Relay
	ceiling model.Level
	sealed  map[string]model.ProjectKeys
}

func (r relay) Status() bus.RelayStatus { return bus.RelayStatus{Connected: true, Ceiling: r.ceiling} }

func (r relay) Rosters() *seal.View { return &seal.View{OnHub: r.sealed} }

// repository makes one that has nothing in common with any other.
func repository(h *servicetest.Host, name string) (dir string) {
	dir = filepath.Join(h.Machine.Home, name)
	h.Git(h.Machine.Home, "init", "--quiet", dir)
	h.Git(dir, "commit", "--allow-empty", "-m", "Start "+name)
	return dir
}

func writeRoster(t *testing.T, dir, content string) {
	servicetest.Check(t, os.WriteFile(filepath.Join(dir, seal.RosterFile), []byte(content), 0o600))
}
