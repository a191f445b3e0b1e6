// Package lab runs the real agents against a scripted model. The tests run in
// namespaces of their own, with only a loopback network and an empty /tmp, and
// every process that they start ends with them.
//
// Install the agents with `npm install --prefix e2e/lab`, or name another npm
// prefix in AGENTSYNC_E2E_AGENTS. Where the lab cannot run, tests skip and say
// why; with AGENTSYNC_E2E=required they fail instead.
package lab

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/testkit"
	"agentsync/internal/testkit/testbed"
)

const (
	// insideVariable marks the second run of the test binary, in the sandbox.
	insideVariable = "AGENTSYNC_E2E_INSIDE"
	agentsVariable = "AGENTSYNC_E2E_AGENTS"

	// Where the sandbox shows the built programs and the npm prefix.
	programsDir = "/tmp/programs"
	agentsDir   = "/tmp/agents"

	patience = 60 * time.Second
)

// errUnavailable says why this is not the sandbox.
var errUnavailable = errors.New("TestMain does not call lab.Main")

// Main builds the packages, and runs the tests in the sandbox. Its result is
// the exit status.
func Main(m *testing.M, packages ...string) int {
	if programs := os.Getenv(insideVariable); programs != "" {
		errUnavailable = furnish(programs, os.Getenv(agentsVariable))
		return m.Run()
	}
	agents, _ := filepath.Abs(cmp.Or(os.Getenv(agentsVariable), "lab"))
	if _, err := os.Stat(filepath.Join(agents, "node_modules", ".bin")); err != nil {
		errUnavailable = fmt.Errorf("the agents are not installed; run `npm install --prefix %s`", agents)
		return m.Run()
	}
	programs, err := build(packages)
	defer os.RemoveAll(programs)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	// The log by which `go test` caches results lies in the /tmp that is hidden.
	arguments := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(a string) bool { return strings.HasPrefix(a, "-test.testlogfile") })
	tests := exec.Command(os.Args[0], arguments...)
	tests.Env = append(os.Environ(), insideVariable+"="+programs, agentsVariable+"="+agents, "TMPDIR=/tmp")
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	if errUnavailable = startConfined(tests); errUnavailable != nil {
		return m.Run()
	}
	if tests.Wait() != nil {
		return 1
	}
	return 0
}

func build(packages []string) (dir string, err error) {
	if dir, err = os.MkdirTemp("", "agentsync-e2e-"); err != nil {
		return "", err
	}
	if output, err := exec.Command("go", append([]string{"build", "-o", dir}, packages...)...).CombinedOutput(); err != nil {
		return dir, fmt.Errorf("build the programs under test: %w\n%s", err, output)
	}
	return dir, nil
}

// Lab is one test's model, and the repository that its hosts clone.
type Lab struct {
	Model *Model
	t     *testing.T
	dir   string
}

// New sets up a lab, or skips the test if a program that it needs is missing.
func New(t *testing.T, needs ...string) *Lab {
	t.Helper()
	missing := errUnavailable
	for _, program := range append(needs, "git") {
		if missing == nil {
			_, missing = exec.LookPath(program)
		}
	}
	testbed.Require(t, missing)
	// Not t.TempDir: daemons may write here until the sandbox ends, and its
	// long names would not fit a socket's address.
	dir, err := os.MkdirTemp("", "lab")
	must(t, err)
	l := &Lab{Model: newModel(t), t: t, dir: dir}
	l.seed()
	return l
}

// Program returns the path of a program that Main built.
func Program(name string) string { return filepath.Join(programsDir, name) }

// Eventually waits for a state of other processes that nothing announces.
var Eventually = testbed.Eventually

var must = testkit.Check
