package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

// besideRelease runs a benchmark on a host with this version, and on one with the last release.
func besideRelease(b *testing.B, run func(b *testing.B, ann *testbed.Host)) {
	besideReleaseIn(b, func(b *testing.B, bed *testbed.Bed) { run(b, bed.Host("ann")) })
}

// besideReleaseIn is besideRelease for a benchmark that makes its own hosts.
func besideReleaseIn(b *testing.B, run func(b *testing.B, bed *testbed.Bed)) {
	b.Run("now", func(b *testing.B) { run(b, testbed.New(b)) })
	b.Run("release", func(b *testing.B) {
		bed := testbed.New(b)
		bed.Program = testbed.Released(b)
		run(b, bed)
	})
}

// watchedNode is a node whose git processes leave a trace.
type watchedNode struct {
	b     *testing.B
	pid   int
	trace string
}

// watchNode starts a host's node with git settings of its own, so that the sessions' git is not counted.
func watchNode(b *testing.B, h *testbed.Host) watchedNode {
	settings, trace := filepath.Join(h.Home, "node.gitconfig"), filepath.Join(h.Home, "git.trace")
	h.Write(settings, fmt.Sprintf("[trace2]\nnormalTarget = %q\nnormalBrief = true\n", trace))
	h.Vars["GIT_CONFIG_GLOBAL"] = settings
	h.Run("list")
	delete(h.Vars, "GIT_CONFIG_GLOBAL")
	return watchedNode{b, testbed.JSON[api.NodeStatus](h, "node", "status").PID, trace}
}

func (n watchedNode) cpu() time.Duration { return cpuTime(n.b, n.pid) }

// gitRuns counts the git processes so far, or those of one subcommand.
func (n watchedNode) gitRuns(subcommand ...string) int {
	trace, _ := os.ReadFile(n.trace) // there is none until git has run
	return strings.Count(string(trace), "\ncmd_name "+strings.Join(subcommand, ""))
}

func (n watchedNode) children() (count int) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", n.pid))
	for _, thread := range threads {
		listed, _ := os.ReadFile(thread) // it may have ended
		count += len(strings.Fields(string(listed)))
	}
	return count
}

// settle waits until the node has done what is in its queue.
func (n watchedNode) settle() {
	for busy := true; busy; {
		busy = idleCPU(n.b, n.pid, 500*time.Millisecond) > 20
	}
}
