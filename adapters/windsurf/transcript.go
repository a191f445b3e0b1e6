package windsurf

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// transcript is what the reader remembers between reads.
type transcript struct {
	Dir      string                `json:"dir,omitempty"` // inferred, as no line names it
	Prompted bool                  `json:"prompted,omitempty"`
	InTurn   bool                  `json:"in_turn,omitempty"`
	Unknown  storefile.UnknownLine `json:"unknown,omitempty"`
}

// readTranscript dates the thread by its file, which has no times.
func readTranscript(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	info, err := readonly.Stat(path)
	if err != nil {
		return adapters.Progress{}, err
	}
	id := model.ThreadID{Session: strings.TrimSuffix(filepath.Base(path), ".jsonl")}
	declare := func(t *transcript) { sink.Thread(model.Thread{ID: id, Cwd: t.Dir, Updated: info.ModTime().UTC()}) }
	return storefile.LineParser[transcript]{
		Record: func(t *transcript, step gjson.Result) error {
			b := recorded.Builder{Dir: t.Dir}
			t.add(&b, step)
			declare(t)
			b.Send(sink, id)
			return nil
		},
		Flush:  declare,
		Barren: func(t *transcript) string { return t.Unknown.Unless(t.Prompted) },
	}.Read(ctx, path, cursor, sink)
}

// add leaves the end of the last turn to the hook that the transcript was written for.
func (t *transcript) add(b *recorded.Builder, step gjson.Result) {
	kind, done := step.Get("type").Str, step.Get("status").Str == "done"
	body := step.Map()[kind]
	file := recorded.Path(t.Dir, body.Get("path").Str)
	switch kind {
	case "user_input":
		if t.InTurn {
			b.TurnEnd()
		}
		b.Prompt(body.Get("user_response").Str)
		t.Prompted, t.InTurn = true, false
		return
	case "planner_response":
		b.Reply(body.Get("response").Str)
	case "view_file":
		if t.infer(file); done {
			b.Read(file)
		}
	case "code_action":
		if t.infer(file); done && !strings.Contains(body.Get("acknowledgement_type").Str, "REJECT") {
			b.Edits("", codeAction(file, body))
		}
	case "run_command":
		t.Dir = cmp.Or(t.Dir, recorded.Path("", body.Get("cwd").Str))
		if !body.Get("user_rejected").Bool() {
			command := model.Command{
				Line: body.Get("command").Str, Cwd: body.Get("cwd").Str, Output: body.Get("output").Str,
				Failed: step.Get("status").Str == "error", Aborted: strings.HasPrefix(step.Get("status").Str, "cancel"),
			}
			if done {
				command = recorded.Exited(command, body.Get("exit_code").Raw)
			}
			b.Command(command)
		}
	default:
		t.Unknown.Add(kind)
		for _, value := range body.ForEach {
			b.Seen(value.Str) // an MCP result, or a hook's refusal
		}
	}
	t.InTurn = t.Prompted
}

func (t *transcript) infer(file string) {
	if t.Dir == "" {
		t.Dir = storefile.EnclosingWorkspace(file)
	}
}

func codeAction(file string, body gjson.Result) model.Edit {
	edit := model.Edit{Path: file, Op: model.OpModify}
	before, after := body.Get("original_content"), body.Get("new_content")
	if before.Exists() {
		edit.Before = &before.Str
	} else if after.Exists() {
		edit.Op = model.OpCreate
	}
	if after.Exists() {
		edit.After = &after.Str
	}
	return edit
}
