package windsurf

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

// phases has the events that are wired. Windsurf has none for a session's
// start, and writes a transcript only for the last of these.
var phases = map[string]adapters.Phase{
	"pre_user_prompt":                       adapters.PhasePrompt,
	"pre_write_code":                        adapters.PhaseBeforeTool,
	"pre_run_command":                       adapters.PhaseBeforeTool,
	"pre_mcp_tool_use":                      adapters.PhaseBeforeTool,
	"post_write_code":                       adapters.PhaseAfterTool,
	"post_run_command":                      adapters.PhaseAfterTool,
	"post_cascade_response_with_transcript": adapters.PhaseStop,
}

func (adapter) ParseHook(call adapters.HookCall) (adapters.HookEvent, error) {
	text := escapeControls(call.Payload)
	session, info := gjson.Get(text, "trajectory_id").Str, gjson.Get(text, "tool_info")
	if !recorded.Valid(text) || session == "" {
		return adapters.HookEvent{}, errors.New("the hook's payload is not JSON that names a trajectory")
	}
	event := adapters.HookEvent{
		Phase: phases[call.Event], Thread: model.ThreadID{Session: session}, CanRefuse: phases[call.Event] == adapters.PhaseBeforeTool,
		Transcript: info.Get("transcript_path").Str, Cwd: recorded.Path("", info.Get("cwd").Str),
		Prompt: info.Get("user_prompt").Str, Command: info.Get("command_line").Str,
	}
	if info.Get("mcp_server_name").Str == adapters.ServerName {
		arguments, _ := info.Get("mcp_tool_arguments").Value().(map[string]any)
		event.ToolCall = adapters.ToolCall(info.Get("mcp_tool_name").Str, arguments)
	}
	if strings.HasSuffix(call.Event, "_write_code") {
		edit := model.Edit{Path: info.Get("file_path").Str, Op: model.OpModify}
		for _, item := range info.Get("edits").Array() {
			edit.Patches = append(edit.Patches, model.Patch{Old: item.Get("old_string").Str, New: item.Get("new_string").Str})
		}
		if event.Edits = recorded.ResolveEdits(event.Cwd, "", edit); event.Cwd == "" && len(event.Edits) > 0 {
			event.Cwd = storefile.EnclosingWorkspace(event.Edits[0].Path)
		}
	}
	return event, nil
}

// escapeControls mends the raw control characters that Windsurf leaves in strings.
func escapeControls(payload []byte) string {
	var mended strings.Builder
	var quoted, escaped bool
	for _, c := range payload {
		if quoted && c < ' ' {
			fmt.Fprintf(&mended, `\u%04x`, c)
		} else {
			mended.WriteByte(c)
		}
		quoted = quoted != (c == '"' && !escaped)
		escaped = c == '\\' && !escaped
	}
	return mended.String()
}

// AnswerHook can only refuse, since nothing that a hook prints reaches the model.
func (adapter) AnswerHook(_ adapters.HookCall, answer adapters.HookAnswer) adapters.HookOutput {
	if answer.Refusal == "" {
		return adapters.HookOutput{}
	}
	return adapters.HookOutput{Stderr: answer.Refusal + "\n", Exit: 2}
}
