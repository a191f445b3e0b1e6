package faults

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

// gauges are what the soak watches. Slack is how far the lowest reading of the
// last third may lie above that of the middle third; the first is warming up.
var gauges = []struct {
	name  string
	slack int
	read  func(t *testing.T, h *testbed.Host, pid int) int
}{
	{"memory KiB", 6 << 10, anonymousMemory},
	{"goroutines", 8, func(_ *testing.T, h *testbed.Host, _ int) int { return status(h).Goroutines }},
	{"descriptors", 4, descriptors},
	// Tasks and the index of the transcripts stay, so this allows for them.
	{"disk KiB", 4 << 10, diskUse},
}

func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(os.Getenv("AGENTSYNC_SOAK"))
	if err != nil {
		t.Skip("set AGENTSYNC_SOAK to a length, such as 30m")
	}
	const retention = 30 * time.Second
	bed := newBed(t)
	bed.Program = testbed.Forgetful(t, retention)
	_, hosts := newSealedTeam(bed, "bob")
	var sessions []*testbed.Session
	var pids []int
	for i, agent := range []string{"claude", "codex"} {
		hosts[i].Git("switch", "--quiet", "--create", agent)
		hosts[i].Run("share", "--code")
		sessions, pids = append(sessions, hosts[i].Session(agent, "Set the rate")), append(pids, status(hosts[i]).PID)
	}
	const samples = 30
	turnsPerSample := max(int(length.Seconds())/samples, 1)
	pace := time.NewTicker(time.Second)
	defer pace.Stop()
	readings := map[string][]int{}
	for sample := range samples {
		for turn := range turnsPerSample {
			<-pace.C
			turn += sample * turnsPerSample
			i := turn % len(hosts)
			takeTurn(hosts[i], sessions[i], sessions[1-i], turn)
		}
		for i, h := range hosts {
			if status(h).PID != pids[i] {
				t.Fatalf("the node of %s has restarted", h.Name)
			}
			line := fmt.Sprintf("%2d/%d %s:", sample+1, samples, h.Name)
			for _, gauge := range gauges {
				reading := gauge.read(t, h, pids[i])
				readings[h.Name+gauge.name] = append(readings[h.Name+gauge.name], reading)
				line += fmt.Sprintf("  %d %s", reading, gauge.name)
			}
			t.Log(line)
		}
	}
	for _, h := range hosts {
		for _, gauge := range gauges {
			series := readings[h.Name+gauge.name]
			if middle, last := slices.Min(series[samples/3:2*samples/3]), slices.Min(series[2*samples/3:]); last > middle+gauge.slack {
				t.Errorf("on %s, %s grew from %d to %d", h.Name, gauge.name, middle, last)
			}
		}
	}
	if kept := len(testbed.JSON[api.MessageList](hosts[0], "inbox").Messages); length > 20*retention && kept > turnsPerSample*samples/2 {
		t.Errorf("%d messages are kept, so they have not expired", kept)
	}
}

// takeTurn changes a line that the other host changes too, writes to its session, and does one more thing in turn.
func takeTurn(h *testbed.Host, session, other *testbed.Session, turn int) {
	session.Prompt(fmt.Sprint("Try ", turn))
	session.Write("rate.go", fmt.Sprintf("package shop\n\nconst rate = %d\n", turn))
	fillBlocks(h, session, turn)
	h.Try("send", "--to", other.Ref, fmt.Sprint("The rate is ", turn)) // at first the other may be unknown
	session.Reply("Done.")
	switch task := fmt.Sprint("task-", turn); turn % 15 {
	case 10:
		h.Run("diff", other.Ref)
	case 11:
		h.Try("try", "--run", "test -f rate.go") // it fails, since the two collide
	case 12:
		h.Run("task", "add", task, "--queue", "--goal", "Check the rate")
		h.Run("task", "next", "--session", session.Ref)
		h.Run("task", "done", task)
	case 13:
		h.Run("claim", "cart.go", "--session", session.Ref)
		h.Run("release", "cart.go", "--session", session.Ref)
	default:
		h.Run([]string{"list", "conflicts", "changes"}[turn%3])
	}
}

// fillBlocks adds bulk to the events and the records. NATS frees a stream's disk and memory
// in blocks of up to 8 MB, so each third of a soak must fill a few for its lowest reading to mean anything.
func fillBlocks(h *testbed.Host, session *testbed.Session, turn int) {
	folder := h.Name + strings.Repeat("/"+strings.Repeat("long-", 40), 10)
	session.Shell(fmt.Sprintf("mkdir -p %s && cd %[1]s && for i in $(seq 12); do echo %d > $i; done", folder, turn%4))
	h.Run("send", "--to", "user", strings.Repeat(fmt.Sprint("Turn ", turn, ". "), 4000))
}

// anonymousMemory leaves out the program's own pages, which the kernel drops at will.
func anonymousMemory(t *testing.T, _ *testbed.Host, pid int) (kib int) {
	report, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	check(t, err)
	_, rest, _ := strings.Cut(string(report), "RssAnon:")
	_, err = fmt.Sscan(rest, &kib)
	check(t, err)
	return kib
}

func descriptors(t *testing.T, _ *testbed.Host, pid int) int {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	check(t, err)
	return len(open)
}

func diskUse(t *testing.T, h *testbed.Host, _ int) int {
	var size int64
	check(t, filepath.WalkDir(h.State(""), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // just removed
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	}))
	return int(size >> 10)
}
