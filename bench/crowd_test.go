package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/demo"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// BenchmarkLeftBehind times the whole hook before an edit of a file that 200 other work trees have changed.
func BenchmarkLeftBehind(b *testing.B) {
	besideRelease(b, func(b *testing.B, ann *testbed.Host) {
		node := watchNode(b, ann)
		for i := range 200 {
			ann.Worktree(fmt.Sprint("w", i)).Write("cart.go", strings.Replace(demo.Cart, "return sum", fmt.Sprint("return sum + ", i), 1))
		}
		session := ann.Session("claude", "Work.")
		session.Edit("cart.go", "return sum", "return sum * 2")
		ann.Run("conflicts")
		node.settle()
		edit := model.Edit{Path: ann.Dir + "/cart.go", Op: model.OpModify, Patches: []model.Patch{{Old: "sum * 2", New: "sum * 3"}}}
		samples := repeat(60, func() {
			if _, err := session.Actor.Hook(b.Context(), adapters.HookEvent{Phase: adapters.PhaseBeforeTool, Edits: []model.Edit{edit}}); err != nil {
				b.Fatal(err)
			}
		})
		b.ReportMetric(percentile(samples, 0.5), "p50-ms")
		b.ReportMetric(percentile(samples, 0.95), "p95-ms")
	})
}

// BenchmarkEndedSessions gives the node's cost of an edit with both its hooks,
// beside 300 sessions that have each committed in a work tree and ended.
func BenchmarkEndedSessions(b *testing.B) {
	besideRelease(b, func(b *testing.B, ann *testbed.Host) {
		for i := range 300 {
			tree := ann.Worktree(fmt.Sprint("w", i))
			ended := tree.Unhooked("claude", "Earlier.")
			ended.Write(fmt.Sprintf("file%d.txt", i), "mine\n")
			tree.Git("add", ".")
			tree.Git("commit", "--quiet", "-m", "Work")
			ended.Reply("Done.")
			ended.Hooked = true
			ended.Hook(adapters.PhaseEnd)
		}
		ann.Run("node", "stop")
		node := watchNode(b, ann)
		session := ann.Session("claude", "Work.")
		ann.Run("conflicts")
		children := node.children()
		node.settle()
		const edits = 30
		before := node.cpu()
		for i := range edits {
			session.Edit("cart.go", "sum := ", fmt.Sprint("sum := ", i, " + "))
			time.Sleep(200 * time.Millisecond) // so that what follows an edit is not shared with the next
			children = max(children, node.children())
		}
		b.ReportMetric(float64((node.cpu()-before).Milliseconds())/edits, "CPU-ms/edit")
		b.ReportMetric(float64(children), "children")
	})
}

// BenchmarkManySharedFiles counts the git processes that a commit and an edit
// of another file cause, while two checkouts have changed the same 2,000 files.
func BenchmarkManySharedFiles(b *testing.B) {
	besideRelease(b, func(b *testing.B, ann *testbed.Host) {
		const files = 2000
		rewrite := func(h *testbed.Host, content string) {
			for i := range files {
				h.Write(sourceFile(i), fmt.Sprintf(content, i))
			}
			h.Git("add", ".")
			h.Git("commit", "--quiet", "-m", "All files")
		}
		rewrite(ann, "one\ntwo\n%d\nthree\nfour\n")
		ann.Git("push", "--quiet")
		first, second := ann.Worktree("first"), ann.Worktree("second")
		rewrite(first, "ONE\ntwo\n%d\nthree\nfour\n")
		rewrite(second, "one\ntwo\n%d\nthree\nFOUR\n")
		node := watchNode(b, ann)
		session := first.Session("claude", "Work.")
		ann.Run("conflicts")
		node.settle()
		before := node.gitRuns()
		took := timed(func() {
			session.Edit("cart.go", "sum := 0", "sum := 1")
			session.Shell("git commit -qam Unrelated")
			session.Edit("cart.go", "sum := 1", "sum := 2")
		})
		node.settle()
		b.ReportMetric(float64(node.gitRuns()-before), "git")
		b.ReportMetric(float64(took.Milliseconds()), "ms")
	})
}

// BenchmarkShellCalls counts the sweeps of 100,000 files after 20 calls that only look, and after 20 that write.
func BenchmarkShellCalls(b *testing.B) {
	besideRelease(b, func(b *testing.B, ann *testbed.Host) {
		settle(fill(ann, 100_000))
		ann.Git("push", "--quiet")
		ann.Git("reflog", "expire", "--expire=all", "--all") // as if they had been cloned
		node := watchNode(b, ann)
		session := ann.Session("claude", "Work.")
		ann.Run("conflicts")
		delete(ann.Vars, "AGENTSYNC_HOOK_PATIENCE")
		for _, burst := range [][2]string{{"looking", "ls | wc -l"}, {"writing", "echo more >> notes.txt"}} {
			node.settle()
			before := node.gitRuns("status")
			for range 20 {
				session.Shell(burst[1])
				time.Sleep(100 * time.Millisecond)
			}
			time.Sleep(3 * time.Second)
			b.ReportMetric(float64(node.gitRuns("status")-before), "sweeps-"+burst[0])
		}
	})
}
