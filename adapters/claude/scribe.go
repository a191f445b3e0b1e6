package claude

import (
	"path/filepath"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

type object = map[string]any

// Transcript implements adapters.Scribe.
func (a adapter) Transcript(session, cwd string) (string, []any) {
	folder := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, cwd)
	return filepath.Join(a.projects(), folder, session+".jsonl"), nil
}

// Records implements adapters.Scribe.
func (adapter) Records(session, cwd string, entry model.Entry) []any {
	record := func(role string, content any, more object) any {
		more["type"], more["uuid"], more["sessionId"], more["cwd"], more["timestamp"] = role, text.NewID(), session, cwd, entry.Time
		if content != nil {
			more["message"] = object{"id": text.NewID(), "role": role, "content": content}
		}
		return more
	}
	use := func(id, tool string, input object) any {
		return record("assistant", []any{object{"type": "tool_use", "id": id, "name": tool, "input": input}}, object{})
	}
	result := func(id, output string, failed bool, details object) any {
		return record(
			"user",
			[]any{object{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}},
			object{"toolUseResult": details},
		)
	}
	switch edit, command := entry.Edit, entry.Command; entry.Kind {
	case model.EntryPrompt:
		return []any{record("user", promptContent(entry), object{"promptSource": "typed"})}
	case model.EntryReply:
		return []any{record("assistant", []any{object{"type": "text", "text": entry.Text}}, object{})}
	case model.EntryEdit:
		tool, input := toolFor(*edit)
		return []any{use(edit.CallID, tool, input), result(edit.CallID, "done", false, outcomeOf(*edit))}
	case model.EntryRead:
		id := text.NewID()
		return []any{use(id, "Read", object{"file_path": entry.Text}), result(id, "", false, object{})}
	case model.EntrySearch:
		id := text.NewID()
		return []any{use(id, "Grep", object{"pattern": entry.Text, "path": entry.Folder}), result(id, "", false, object{})}
	case model.EntryCommand:
		if command.Running {
			return []any{use(command.CallID, "Bash", object{"command": command.Line})}
		}
		return []any{result(command.CallID, command.Output, command.Failed, object{})}
	case model.EntryInjected:
		return []any{
			record("attachment", nil, object{"attachment": object{"type": "hook_additional_context", "content": []string{entry.Text}}}),
		}
	case model.EntryTurnEnd:
		return []any{record("system", nil, object{"subtype": "turn_duration"})}
	}
	return nil
}

func toolFor(edit model.Edit) (tool string, input object) {
	if len(edit.Patches) == 0 {
		return "Write", object{"file_path": edit.Path, "content": edit.After}
	}
	return "Edit", object{"file_path": edit.Path, "old_string": edit.Patches[0].Old, "new_string": edit.Patches[0].New}
}

func outcomeOf(edit model.Edit) object {
	outcome := object{"filePath": edit.Path, "originalFile": edit.Before}
	switch {
	case len(edit.Patches) > 0:
		outcome["oldString"], outcome["newString"] = edit.Patches[0].Old, edit.Patches[0].New
	case edit.Op == model.OpCreate:
		outcome["type"], outcome["content"], outcome["originalFile"] = "create", edit.After, nil
	default:
		outcome["type"], outcome["content"] = "update", edit.After
	}
	return outcome
}

// Hook implements adapters.Scribe.
func (adapter) Hook(event adapters.HookEvent) (string, any) {
	if len(event.Edits) == 0 {
		return claudehook.Payload(event, "Bash", object{"command": event.Command})
	}
	tool, input := toolFor(event.Edits[0])
	name, payload := claudehook.Payload(event, tool, input)
	if event.Phase == adapters.PhaseAfterTool {
		payload["tool_response"] = outcomeOf(event.Edits[0])
	}
	return name, payload
}

func promptContent(prompt model.Entry) any {
	if len(prompt.Images) == 0 {
		return prompt.Text
	}
	blocks := []any{object{"type": "text", "text": prompt.Text}}
	for _, image := range prompt.Images {
		source := object{"type": "base64", "media_type": image.MediaType, "data": image.Data}
		blocks = append(blocks, object{"type": "image", "source": source})
	}
	return blocks
}
