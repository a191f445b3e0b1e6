package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

const (
	hookDeadline = 200 * time.Millisecond
	fleetSpan    = 40 * time.Second
	// fleetPause is the mean time between one session's tool calls. Above 50
	// sessions it grows, since their own git would take up a small machine.
	fleetPause = 3 * time.Second
)

// BenchmarkFleet has a session in each of many work trees of a real repository:
// this one, or AGENTSYNC_BENCH_REPO. They edit, run commands, commit, fetch,
// rebase and land, and each hook is a process with its real deadline.
func BenchmarkFleet(b *testing.B) {
	for _, size := range []int{10, 50, 200} {
		b.Run(fmt.Sprint(size, "-worktrees"), func(b *testing.B) {
			besideRelease(b, func(b *testing.B, ann *testbed.Host) { runFleet(b, ann, size) })
		})
	}
}

func runFleet(b *testing.B, ann *testbed.Host, size int) {
	ann.Git("clone", "--quiet", "--bare", cmp.Or(os.Getenv("AGENTSYNC_BENCH_REPO"), moduleRoot(b)), "../fleet.git")
	ann.Git("clone", "--quiet", "../fleet.git", "../fleet")
	ann = ann.In("fleet")
	node := watchNode(b, ann)
	f := &fleet{target: ann.Git("branch", "--show-current"), files: sourceFiles(ann)}
	var members []*member
	for i := range size {
		tree := ann.Worktree(fmt.Sprint("w", i))
		m := &member{fleet: f, Session: tree.Unhooked("claude", "Work."), random: rand.New(rand.NewPCG(1, uint64(i)))}
		for range 3 {
			m.Edit(m.nextEdit())
		}
		members = append(members, m)
	}
	ann.Run("conflicts")
	delete(ann.Vars, "AGENTSYNC_HOOK_PATIENCE")

	empty := goProgram(b, "func main() {}")
	cpu, gits := node.cpu(), node.gitRuns()
	var working sync.WaitGroup
	for _, m := range members {
		working.Go(func() { m.work(b, max(fleetPause, fleetPause*time.Duration(size)/50)) })
	}
	// The machine's own stalls, from the sessions' git for one, show in a program that does nothing.
	var floor []time.Duration
	for end := time.Now().Add(fleetSpan); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		floor = append(floor, timed(func() { _ = ann.Command(b.Context(), ann.Dir, empty).Run() }))
	}
	working.Wait()
	b.ReportMetric(percentile(floor, 0.99), "empty-p99-ms")
	late := model.Filter(f.hooks, func(took time.Duration) bool { return took >= hookDeadline })
	b.ReportMetric(float64(len(f.hooks)), "hooks")
	b.ReportMetric(percentile(f.hooks, 0.5), "p50-ms")
	b.ReportMetric(percentile(f.hooks, 0.99), "p99-ms")
	b.ReportMetric(100*float64(len(late))/float64(len(f.hooks)), "%late")
	b.ReportMetric(float64(f.alerts), "alerts")
	b.ReportMetric(float64(node.gitRuns()-gits)/fleetSpan.Seconds(), "git/s")
	b.ReportMetric(100*float64(node.cpu()-cpu)/float64(fleetSpan), "%CPU")
	b.ReportMetric(residentMB(b, node.pid), "MB")
}

func moduleRoot(b *testing.B) string {
	root, err := filepath.Abs("..")
	if err != nil {
		b.Fatal(err)
	}
	return root
}

// sourceFiles returns those that a fleet edits, which are few enough for its sessions to meet.
func sourceFiles(h *testbed.Host) []string {
	files := strings.Split(h.Git("ls-files", "*.go", "*.py", "*.js", "*.ts", "*.rs"), "\n")
	files = slices.DeleteFunc(files, func(name string) bool { return strings.Count(h.Read(name), "\n") < 50 })
	return files[:min(len(files), 200)]
}

type fleet struct {
	target string
	files  []string

	mu     sync.Mutex
	hooks  []time.Duration
	alerts int
}

// member is one session of a fleet. It runs its hooks itself, so as to time them.
type member struct {
	*testbed.Session
	fleet  *fleet
	random *rand.Rand
	files  []string
}

func (m *member) work(b *testing.B, pause time.Duration) {
	for end := time.Now().Add(fleetSpan); ; {
		next := time.Duration(m.random.Int64N(int64(2 * pause)))
		if time.Until(end) < next {
			return
		}
		time.Sleep(next)
		upstream := "origin/" + m.fleet.target
		switch roll := m.random.IntN(100); {
		case roll < 45:
			m.edit(b)
		case roll < 72:
			m.shell(b, "git status --short | head")
		case roll < 82:
			m.shell(b, "echo '// more' >> "+m.files[0])
		case roll < 91:
			m.shell(b, "git commit -qam Work")
		case roll < 95:
			m.shell(b, "git fetch -q")
		case roll < 98:
			m.shell(b, "git commit -qam Work; git rebase -q -X theirs "+upstream+" || git rebase --abort")
		default:
			m.shell(b, "git commit -qam Work; git rebase -q -X theirs "+upstream+" && git push -q origin HEAD:"+m.fleet.target)
		}
	}
}

// nextEdit adds a line to a file: mostly to one that the session has changed before.
func (m *member) nextEdit() (name, old, replacement string) {
	if len(m.files) < 3 || m.random.IntN(4) == 0 {
		m.files = append(m.files, m.fleet.files[m.random.IntN(len(m.fleet.files))])
		name = m.files[len(m.files)-1]
	} else {
		name = m.files[m.random.IntN(len(m.files))]
	}
	content, _ := os.ReadFile(filepath.Join(m.Cwd, name)) // the edit then fails
	lines := slices.DeleteFunc(strings.SplitAfter(string(content), "\n"), func(line string) bool {
		return len(line) < 10 || strings.Count(string(content), line) > 1
	})
	old = lines[m.random.IntN(len(lines))]
	return name, old, fmt.Sprintf("%s// note %d\n", old, m.random.Int())
}

func (m *member) edit(b *testing.B) {
	name, old, replacement := m.nextEdit()
	edit := model.Edit{Path: filepath.Join(m.Cwd, name), Op: model.OpModify, Patches: []model.Patch{{Old: old, New: replacement}}}
	m.tool(b, adapters.HookEvent{Edits: []model.Edit{edit}}, func() { m.Edit(name, old, replacement) })
}

func (m *member) shell(b *testing.B, line string) {
	call := model.Command{CallID: fmt.Sprint(m.random.Int()), Line: line, Running: true}
	m.Record(model.Entry{Kind: model.EntryCommand, Command: &call})
	m.tool(b, adapters.HookEvent{CallID: call.CallID, Command: line}, func() {
		call.Running, call.Failed = false, m.Host.Command(b.Context(), m.Cwd, "sh", "-c", line).Run() != nil
		m.Record(model.Entry{Kind: model.EntryCommand, Command: &call})
	})
}

// tool goes on after a refusal, as an agent that insists does.
func (m *member) tool(b *testing.B, event adapters.HookEvent, run func()) {
	event.Phase = adapters.PhaseBeforeTool
	m.hook(b, event)
	run()
	event.Phase = adapters.PhaseAfterTool
	m.hook(b, event)
}

func (m *member) hook(b *testing.B, event adapters.HookEvent) {
	args, payload := m.HookCall(event)
	cmd := m.Host.Command(b.Context(), m.Cwd, "agentsync", args...)
	cmd.Stdin = bytes.NewReader(payload)
	began := time.Now()
	printed, err := cmd.Output()
	took := time.Since(began)
	if err != nil {
		b.Error(err)
	}
	m.fleet.mu.Lock()
	defer m.fleet.mu.Unlock()
	m.fleet.hooks = append(m.fleet.hooks, took)
	if len(printed) > 0 {
		m.fleet.alerts++
	}
}
