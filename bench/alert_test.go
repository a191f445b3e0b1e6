package bench

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/demo"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/self"
	"agentsync/internal/testkit/testbed"
)

// askHook makes a hook's request of the node directly, and returns what it would print.
func askHook(b *testing.B, s *testbed.Session, event adapters.HookEvent) string {
	args, payload := s.HookCall(event)
	conn, err := rpc.Dial(s.Host.Client("").Home)
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close()
	encoded, _ := json.Marshal(rpc.HookArgs{Agent: args[1], Event: args[2], Payload: payload, Deadline: time.Now().Add(time.Minute)})
	_ = json.NewEncoder(conn).Encode(rpc.Request{Op: rpc.OpHook, Version: self.Version, Cwd: s.Cwd, Vars: s.Host.Vars, Args: encoded})
	var response rpc.Response
	var result rpc.HookResult
	if json.NewDecoder(conn).Decode(&response) != nil || json.Unmarshal(response.Result, &result) != nil {
		b.Fatalf("the hook failed: %+v", response)
	}
	if response.WantAck {
		_, _ = conn.Write([]byte(rpc.Ack))
	}
	return result.Stdout
}

// BenchmarkEditToAlert times an edit by a session without hooks on one host,
// from before it is written until a hook on another host gets the alert.
func BenchmarkEditToAlert(b *testing.B) { besideReleaseIn(b, editToAlert) }

func editToAlert(b *testing.B, bed *testbed.Bed) {
	edits := 300 * scale()
	next := editsToAlerts(b, bed, edits, false)
	var samples []time.Duration
	for range edits {
		samples = append(samples, next())
	}
	b.ReportMetric(percentile(samples, 0.5), "p50-ms")
	b.ReportMetric(percentile(samples, 0.99), "p99-ms")
}

// BenchmarkSealedEditToAlert does the same in a plain project and a sealed one by turns, so that both meet the same load.
func BenchmarkSealedEditToAlert(b *testing.B) {
	edits := 300 * scale()
	nextPlain, nextSealed := editsToAlerts(b, testbed.New(b), edits, false), editsToAlerts(b, testbed.New(b), edits, true)
	var plain, sealed []time.Duration
	for range edits {
		plain, sealed = append(plain, nextPlain()), append(sealed, nextSealed())
	}
	b.ReportMetric(percentile(plain, 0.5), "plain-p50-ms")
	b.ReportMetric(percentile(sealed, 0.5), "sealed-p50-ms")
	b.ReportMetric(percentile(sealed, 0.5)/percentile(plain, 0.5), "sealed/plain")
}

// editsToAlerts sets two hosts up, and returns a function that times the next edit.
func editsToAlerts(b *testing.B, bed *testbed.Bed, edits int, sealed bool) (next func() time.Duration) {
	hub := bed.NATS()
	ann, bob := bed.Host("ann"), bed.Host("bob")
	for i := range edits {
		ann.Write(fmt.Sprintf("f%d.go", i), demo.Cart)
	}
	ann.Git("add", ".")
	ann.Git("commit", "-m", "Many files")
	ann.Git("push")
	ann.Git("reflog", "expire", "--expire=all", "--all") // as if they had been cloned
	bob.Git("pull")
	if sealed {
		ann.Run("join", hub, "--sealed")
		bob.Run("join", hub)
		ann.Run("share", "--admit", "bob", "--yes")
	} else {
		ann.Run("join", hub)
		bob.Run("join", hub)
	}
	editor, listener := ann.Unhooked("claude", "One."), bob.Unhooked("codex", "Two.")
	done := 0
	return func() time.Duration {
		name := fmt.Sprintf("f%d.go", done)
		done++
		listener.Edit(name, "sum := 0", "sum := 2")
		wait := adapters.HookEvent{Phase: adapters.PhasePrompt}
		askHook(b, listener, wait)
		began := time.Now()
		editor.Edit(name, "sum := 0", "sum := 1")
		for !strings.Contains(askHook(b, listener, wait), name) {
			time.Sleep(500 * time.Microsecond)
		}
		took := time.Since(began)
		// A handful of files in flight is usual, so the old ones are put back.
		ann.Write(name, demo.Cart)
		bob.Write(name, demo.Cart)
		return took
	}
}

// BenchmarkIdleNode looks at a node with two live sessions and a conflict.
func BenchmarkIdleNode(b *testing.B) {
	ann := testbed.New(b).Host("ann")
	for _, session := range []*testbed.Session{ann.Session("claude", "One."), ann.Worktree("other").Session("codex", "Two.")} {
		session.Edit("cart.go", "sum := 0", "sum := "+session.Agent)
		session.Reply("Done.")
	}
	pid := call(b, ann, api.Status, api.None{}).PID
	b.ReportMetric(idleCPU(b, pid, 20*time.Second), "%CPU")
	b.ReportMetric(residentMB(b, pid), "MB")
	b.ReportMetric(privateMB(b, pid), "private-MB")
}

// BenchmarkPreEditCheck has 64 live sessions, each with a changed file, in
// repositories of two sizes. It times the node's answer, and then its idle cost.
func BenchmarkPreEditCheck(b *testing.B) {
	for _, files := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			ann := testbed.New(b).Host("ann")
			name := func(i int) string { return fmt.Sprintf("d%d/f%d.go", i%500, i) }
			for i := range files {
				ann.Write(name(i), demo.Cart)
			}
			ann.Git("add", ".")
			ann.Git("commit", "--quiet", "-m", "Many files")
			ann.Git("reflog", "expire", "--expire=all", "--all") // as if they had been cloned
			var sessions []*testbed.Session
			for i := range 64 {
				sessions = append(sessions, ann.Unhooked("claude", "Work."))
				sessions[i].Edit(name(i), "sum := 0", "sum := 1")
				sessions[i].Reply("Done.")
			}
			ann.Run("conflicts")
			pid := call(b, ann, api.Status, api.None{}).PID
			b.ReportMetric(idleCPU(b, pid, 20*time.Second), "idle-%CPU")
			for _, session := range sessions { // an edit comes within a turn
				askHook(b, session, adapters.HookEvent{Phase: adapters.PhasePrompt, Prompt: "Go on."})
			}
			var samples []time.Duration
			var answers []string
			for i := range 1000 {
				edit := model.Edit{Path: ann.Dir + "/" + name(i%100), Op: model.OpModify, Patches: []model.Patch{{Old: "return sum", New: "return -sum"}}}
				began := time.Now()
				answers = append(answers, askHook(b, sessions[i%64], adapters.HookEvent{Phase: adapters.PhaseBeforeTool, Edits: []model.Edit{edit}}))
				samples = append(samples, time.Since(began))
			}
			if !slices.ContainsFunc(answers, func(answer string) bool { return strings.Contains(answer, "Cart.Total") }) {
				b.Fatal("no check found a conflict")
			}
			b.ReportMetric(percentile(samples, 0.5), "p50-ms")
			b.ReportMetric(percentile(samples, 0.95), "p95-ms")
		})
	}
}
