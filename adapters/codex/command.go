package codex

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// result is what a shell tool says of a process.
type result struct {
	Status  string `json:"status,omitempty"`  // its exit status, once it has ended
	Session string `json:"session,omitempty"` // the handle by which write_stdin reaches it, while it runs
	Output  string `json:"output,omitempty"`
}

// parseResult reads a tool's output: JSON in older versions, and later a few
// header lines that end with "Output:". An error or a refusal is bare text.
func parseResult(output string) result {
	if code := gjson.Get(output, "metadata.exit_code"); strings.HasPrefix(output, `{"output"`) && code.Exists() {
		return result{Status: code.Raw, Output: gjson.Get(output, "output").Str}
	}
	header, text, ok := strings.Cut(output, "\nOutput:\n")
	if !ok {
		return result{Output: output}
	}
	r := result{Output: text}
	for line := range strings.SplitSeq(header, "\n") {
		if status, ok := strings.CutPrefix(line, "Exit code: "); ok {
			r.Status = status
		} else if status, ok := strings.CutPrefix(line, "Process exited with code "); ok {
			r = result{Status: status, Output: text}
		} else if session, ok := strings.CutPrefix(line, "Process running with session ID "); ok {
			r = result{Session: session, Output: text}
		}
	}
	return r
}

// addCommand adds what a call's input or output says of a command. A paginated rollout has an
// event for each, except for one that failed because the sandbox stopped it.
func (s step) addCommand(command model.Command) {
	if !s.Paginated || command.Failed {
		s.add(model.Entry{Kind: model.EntryCommand, Command: new(recorded.Outcome(command))})
	}
}

// noteEvent keeps a script from adding a command for which an event has come.
func (s step) noteEvent(line string) {
	scripts := slices.Clone(s.Cells)
	for _, c := range s.Calls {
		scripts = append(scripts, c.Script)
	}
	for _, sc := range scripts {
		for i := 0; sc != nil && i < len(sc.Uses); i++ {
			if command := &sc.Uses[i].Command; command.Line == line || strings.Contains(command.Line, "${") {
				command.Line = ""
			}
		}
	}
}

// finishCommand takes the result of the call that started a command.
func (s step) finishCommand(command model.Command, r result) {
	if r.Session != "" && r.Status == "" {
		if !s.Paginated {
			s.addCommand(s.Jobs.Start(r.Session, command))
		}
		return
	}
	command.Output = r.Output
	command.Aborted = command.Aborted || r.Status == "" && wasRefused(r.Output)
	s.addCommand(recorded.Exited(command, r.Status))
}

// wasRefused knows the bare texts of a call that the person or the approval policy stopped.
func wasRefused(output string) bool {
	head := output[:min(len(output), 300)]
	return head == "aborted" || strings.Contains(head, "aborted by user") || strings.Contains(head, "Rejected(") ||
		strings.Contains(head, "; reject command")
}

// finishJob takes the result of a later look at a process.
func (s step) finishJob(session string, r result) {
	if r.Status == "" {
		return
	}
	if command, known := s.Jobs.Take(session); known {
		s.finishCommand(command, r)
	}
}

// commandEnded takes the event that some versions record beside a call's output. It comes
// also for a process that the model never looks at again.
func (s step) commandEnded(event gjson.Result) {
	id, r := event.Get("call_id").Str, result{Status: event.Get("exit_code").Raw, Output: event.Get("aggregated_output").Str}
	if i := slices.IndexFunc(s.Jobs, func(job recorded.Job) bool { return job.Command.CallID == id }); i >= 0 {
		s.finishJob(s.Jobs[i].Handle, r)
	} else if i := slices.IndexFunc(s.Calls, func(c call) bool { return c.ID == id && c.Command != nil }); i >= 0 && r.Status != "" {
		c, _ := s.forgetCall(id)
		c.Command.Aborted = event.Get("status").Str == "declined"
		s.finishCommand(*c.Command, r)
	}
}
