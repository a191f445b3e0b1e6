package install_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"agentsync/adapters/registry"
	"agentsync/internal/install"
	"agentsync/internal/testkit/adaptertest"
)

var update = flag.Bool("update", false, "write the plugin's files again")

func TestThePluginIsCurrent(t *testing.T) {
	for name, want := range install.Marketplace(registry.All(adaptertest.Env(t.TempDir()))) {
		path := filepath.Join("..", "..", name)
		if *update {
			adaptertest.Write(t, path, want)
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date; run `go test ./internal/install -update`", name)
		}
	}
}
