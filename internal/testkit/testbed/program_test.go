package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

// `go test` keeps a result for as long as the files in this log stay as they are.
func TestTheCacheOfResultsKnowsTheProgramsSource(t *testing.T) {
	const inner = "AGENTSYNC_TEST_INNER"
	if os.Getenv(inner) != "" {
		Program(t)
		return
	}
	log := filepath.Join(t.TempDir(), "log")
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.testlogfile="+log)
	cmd.Env = append(os.Environ(), inner+"=1", "AGENTSYNC_TEST_BINARY=unused")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	opened, err := os.ReadFile(log)
	check(t, err)
	root, err := filepath.Abs("../../..")
	check(t, err)
	for _, source := range []string{"go.mod", "cmd/agentsync", "node", "internal/ui/web/main.js"} {
		WantText(t, filepath.ToSlash(string(opened)), "open "+filepath.ToSlash(root)+"/"+source+"\n")
	}
}
