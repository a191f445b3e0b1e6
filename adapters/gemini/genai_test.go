package gemini_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/adapters/gemini"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/testkit/adaptertest"
)

func TestWordsInResults(t *testing.T) {
	questions := gjson.Parse(`{"questions":[{"header":"A","question":"Which?"},{"header":"B","question":"When?"}]}`)
	answered := []string{"Which? => red\nor blue", "When? => now"}
	for _, c := range []struct {
		call gemini.Call
		want []string
	}{
		{gemini.Call{Name: "ask_user", Args: questions, Output: `{"answers":{"0":"red\nor blue","1":"now"}}`}, answered},
		{gemini.Call{Name: "ask_user_question", Args: questions, Output: "User has provided the following answers:\n\n**A**: red\nor blue\n**B**: now"}, answered},
		{gemini.Call{Name: "ask_user", Args: questions, Output: "User dismissed ask_user dialog without answering."}, nil},
		{gemini.Call{Name: "exit_plan_mode", Output: "Plan rejected. User feedback: shorter\n\nThe plan is stored at: /p.md\nRevise the plan based on the feedback."}, []string{"exit_plan_mode => shorter"}},
	} {
		var b recorded.Builder
		c.call.Finish(&b, new(recorded.Jobs))
		adaptertest.Equal(t, c.call.Output, c.want, adaptertest.Thread{Entries: b.List}.Words())
	}
}

func TestCommandsResults(t *testing.T) {
	var b recorded.Builder
	var jobs recorded.Jobs
	for _, c := range [][2]string{
		{"zero is left out", "<untrusted_context>\nOutput: Exit Code: 1\nfine\nProcess Group PGID: 7\n</untrusted_context>"},
		{"three", "Output: Exit Code: 0\nExit Code: 3\nProcess Group PGID: 7"},
		{"long", "Output too large. Showing first 8,000\n<untrusted_context>\nOutput: 1\nExit Code: 1\nProcess Group PGID: 7\n</untrusted_context>"},
		{"killed", "Output: (empty)\nSignal: 9\nProcess Group PGID: 7"},
		{"zero", "Command: zero\nOutput: (empty)\nError: (none)\nExit Code: 0\nSignal: (none)\nProcess Group PGID: (none)"},
		{"none", "Command: none\nExit Code: (none)\nSignal: (none)\nProcess Group PGID: 7"},
		{"slow", "Command was automatically cancelled because it exceeded the timeout of 5.0 minutes without output."},
		{"early", "Command moved to background (PID: 8). Output hidden."},
		{"server", "Command is running in background. PID: 9. Initial output:\n"},
	} {
		gemini.Call{ID: c[0], Name: gemini.ShellTool, Args: gjson.Parse(`{"command":"` + c[0] + `"}`), Output: c[1]}.Finish(&b, &jobs)
	}
	gemini.Call{Name: "list_background_processes", Output: "- [PID 8] EXITED: `early` (Exit Code: 4)\n- [PID 9] RUNNING: `server`"}.Finish(&b, &jobs)
	adaptertest.Equal(t, "results", []string{
		"zero is left out: passed", "three: failed", "long: failed", "killed: unknown", "zero: passed", "none: unknown", "slow: unknown",
		"early: failed", "server: background",
	}, adaptertest.Thread{Entries: b.List}.Results())
}
