package codex

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/internal/claudehook"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

type object = map[string]any

// Transcript implements adapters.Scribe.
func (a adapter) Transcript(session, cwd string) (string, []any) {
	now := time.Now().UTC()
	file := "rollout-" + now.Format("2006-01-02T15-04-05-") + session + ".jsonl"
	path := filepath.Join(a.dir, "sessions", filepath.FromSlash(now.Format("2006/01/02")), file)
	return path, []any{object{"timestamp": now, "type": "session_meta", "payload": object{
		"id": session, "session_id": session, "cwd": cwd, "source": "cli", "history_mode": "paginated",
	}}}
}

// Records implements adapters.Scribe.
func (adapter) Records(_, cwd string, entry model.Entry) []any {
	record := func(kind string, payload object) any {
		return object{"timestamp": entry.Time, "type": kind, "payload": payload}
	}
	item := func(item object) any { return record("event_msg", object{"type": "item_completed", "item": item}) }
	words := func(kind string) []any { return []any{object{"type": kind, "text": entry.Text}} }
	switch edit, command := entry.Edit, entry.Command; {
	case entry.Kind == model.EntryPrompt:
		return []any{record("event_msg", object{"type": "task_started"}), item(object{"type": "UserMessage", "content": words("text")})}
	case entry.Kind == model.EntryReply:
		return []any{item(object{"type": "AgentMessage", "content": words("Text")})}
	case entry.Kind == model.EntryInjected:
		return []any{record("response_item", object{"type": "message", "role": "developer", "content": words("input_text")})}
	case entry.Kind == model.EntryTurnEnd:
		return []any{record("event_msg", object{"type": "task_complete"})}
	case edit != nil:
		change := object{"type": "update", "unified_diff": diffOf(*edit, true)}
		if edit.Op == model.OpCreate {
			change = object{"type": "add", "content": edit.After}
		}
		return []any{item(object{"type": "FileChange", "id": edit.CallID, "status": "completed", "changes": object{edit.Path: change}})}
	case command != nil && !command.Running:
		exit := 0
		if command.Failed {
			exit = 1
		}
		executed := object{
			"type": "CommandExecution", "id": command.CallID, "command": []string{"sh", "-c", command.Line},
			"cwd": "file://" + filepath.ToSlash(cwd), "exit_code": exit, "aggregated_output": command.Output,
		}
		return []any{record("event_msg", object{"type": "item_completed", "item": executed, "started_at_ms": command.Began.UnixMilli()})}
	}
	return nil
}

// diffOf words an edit with a line of context, as a rollout or as a patch does.
func diffOf(edit model.Edit, numbered bool) string {
	var out strings.Builder
	before, after := text.SplitLines(*edit.Before), text.SplitLines(*edit.After)
	write := func(mark string, lines []string) {
		for _, line := range lines {
			out.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	for _, h := range text.Diff(before, after) {
		above := min(h.OldStart, 1)
		if numbered {
			oldCount, newCount := h.OldEnd-h.OldStart+above, h.NewEnd-h.NewStart+above
			fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n", h.OldStart+1-above, oldCount, h.NewStart+1-above, newCount)
		} else if edit.Op != model.OpCreate {
			out.WriteString("@@\n")
		}
		write(" ", before[h.OldStart-above:h.OldStart])
		write("-", before[h.OldStart:h.OldEnd])
		write("+", after[h.NewStart:h.NewEnd])
	}
	return out.String()
}

// Hook implements adapters.Scribe.
func (adapter) Hook(event adapters.HookEvent) (string, any) {
	if len(event.Edits) == 0 {
		return claudehook.Payload(event, "Bash", object{"command": event.Command})
	}
	edit, verb := event.Edits[0], "Update"
	if edit.Op == model.OpCreate {
		verb = "Add"
	}
	patch := fmt.Sprintf("*** Begin Patch\n*** %s File: %s\n%s*** End Patch\n", verb, edit.Path, diffOf(edit, false))
	return claudehook.Payload(event, "apply_patch", object{"command": patch})
}
