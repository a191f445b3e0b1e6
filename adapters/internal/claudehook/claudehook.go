// Package claudehook speaks the hook dialect that Claude Code introduced and
// that several other agents share. What differs is left to their adapters.
package claudehook

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// The events that the dialect's agents have in common.
const (
	SessionStart       = "SessionStart"
	UserPromptSubmit   = "UserPromptSubmit"
	PreToolUse         = "PreToolUse"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure"
	PermissionRequest  = "PermissionRequest"
	Notification       = "Notification"
	Stop               = "Stop"
	StopFailure        = "StopFailure"
	SubagentStop       = "SubagentStop"
	SessionEnd         = "SessionEnd"
)

// Parse reads the common fields, and returns the payload for the adapter to
// read tools' inputs from.
func Parse(call adapters.HookCall) (adapters.HookEvent, gjson.Result, error) {
	text := string(call.Payload)
	payload := gjson.Parse(text)
	if !payload.IsObject() || !recorded.Valid(text) {
		return adapters.HookEvent{}, payload, errors.New("the hook's payload is not a JSON object")
	}
	event := adapters.HookEvent{
		Phase: phases[call.Event],
		Thread: model.ThreadID{
			Session:  cmp.Or(payload.Get("session_id").Str, payload.Get("sessionId").Str),
			Subagent: payload.Get("agent_id").Str,
		},
		Transcript: payload.Get("transcript_path").Str,
		Cwd:        payload.Get("cwd").Str,
		Prompt:     payload.Get("prompt").Str,
		CallID:     cmp.Or(payload.Get("tool_use_id").Str, payload.Get("tool_call_id").Str),
	}
	if event.Thread.Session == "" {
		return adapters.HookEvent{}, payload, errors.New("the hook's payload names no session")
	}
	event.CanRefuse, event.CanInform = event.Phase == adapters.PhaseBeforeTool, informs(call.Event, payload)
	event.Tool, event.Input = payload.Get("tool_name").Str, Input(payload.Get("tool_input"))
	event.Output = payload.Get("tool_response").Raw
	return event, payload, nil
}

// informs reports whether an event's context reaches the model. A stop is not
// prolonged twice, and no model reads on after the person's interruption.
func informs(event string, payload gjson.Result) bool {
	switch event {
	case SessionStart, UserPromptSubmit, PreToolUse, PostToolUse:
		return true
	case PostToolUseFailure:
		return !payload.Get("is_interrupt").Bool()
	case Stop:
		return !payload.Get("stop_hook_active").Bool()
	}
	return false
}

// Cleared reports whether a session's start or end comes from /clear.
func Cleared(payload gjson.Result) bool {
	return payload.Get("source").Str == "clear" || payload.Get("reason").Str == "clear"
}

// WaitingNotifications matches the kinds of notification that Notified acts on.
const WaitingNotifications = "permission_prompt|elicitation_dialog"

// Notified describes a notification, which names no call.
func Notified(event *adapters.HookEvent, payload gjson.Result) {
	switch payload.Get("notification_type").Str {
	case "permission_prompt":
		event.Phase = adapters.PhaseWaiting
	case "elicitation_dialog":
		event.Phase, event.Question = adapters.PhaseWaiting, payload.Get("message").Str
	}
}

// Input writes a call's arguments in one way, since their order differs from event to event.
func Input(arguments gjson.Result) string {
	if !arguments.Exists() {
		return ""
	}
	written, _ := text.JSON(arguments.Value(), "") // a number that is out of range leaves it empty
	return strings.TrimSpace(written)
}

// Questions returns the text of a list of questions, as most agents' tools for asking take it.
func Questions(list gjson.Result) string {
	return strings.Join(recorded.Strings(list.Get("#.question").Array()), "\n")
}

var phases = map[string]adapters.Phase{
	SessionStart:       adapters.PhaseStart,
	UserPromptSubmit:   adapters.PhasePrompt,
	PreToolUse:         adapters.PhaseBeforeTool,
	PostToolUse:        adapters.PhaseAfterTool,
	PostToolUseFailure: adapters.PhaseAfterTool,
	PermissionRequest:  adapters.PhaseWaiting,
	Stop:               adapters.PhaseStop,
	StopFailure:        adapters.PhaseStop,
	SubagentStop:       adapters.PhaseStop,
	SessionEnd:         adapters.PhaseEnd,
}

// Answer words an answer. At a stop it blocks, which makes the model go on,
// since most agents drop context there.
func Answer(event string, answer adapters.HookAnswer) adapters.HookOutput {
	switch {
	case answer.Refusal != "":
		return specific(event, map[string]any{"permissionDecision": "deny", "permissionDecisionReason": answer.Refusal})
	case event == Stop:
		return Output(map[string]any{"decision": "block", "reason": answer.Context})
	default:
		return Inform(event, answer)
	}
}

// Inform is Context, with the answer's line for the person.
func Inform(event string, answer adapters.HookAnswer) adapters.HookOutput {
	if answer.ForUser == "" {
		return Context(event, answer.Context)
	}
	context := map[string]any{"hookEventName": event, "additionalContext": answer.Context}
	return Output(map[string]any{"hookSpecificOutput": context, "systemMessage": answer.ForUser})
}

// Context adds text to what the model sees.
func Context(event, text string) adapters.HookOutput {
	return specific(event, map[string]any{"additionalContext": text})
}

func specific(event string, fields map[string]any) adapters.HookOutput {
	fields["hookEventName"] = event
	return Output(map[string]any{"hookSpecificOutput": fields})
}

// Output prints an object of strings and such objects as one line.
func Output(object map[string]any) adapters.HookOutput {
	line, _ := json.Marshal(object) // cannot fail for these types
	return adapters.HookOutput{Stdout: string(line) + "\n"}
}

// Group is an element of an event's list in the settings.
type Group struct {
	Matcher string `json:"matcher,omitempty"`
	Hooks   []Hook `json:"hooks"`
}

// Hook is a command in a Group. The unit of Timeout is the agent's own.
type Hook struct {
	Type        string   `json:"type"`
	Command     string   `json:"command"`
	Args        []string `json:"args,omitempty"` // with these, Command is a program and no shell runs
	Shell       string   `json:"shell,omitempty"`
	Timeout     int      `json:"timeout,omitempty"`
	AsyncRewake bool     `json:"asyncRewake,omitempty"`
}

// Setting registers a command for an event, under "hooks" in a JSON file.
func Setting(file, event, matcher string, hook Hook) adapters.Setting {
	hook.Type = "command"
	return adapters.HookSetting(file, event, Group{Matcher: matcher, Hooks: []Hook{hook}})
}

// AskBeforeWriting is the rule that keeps the question for the one tool that writes, whatever else allows it.
func AskBeforeWriting(file string) adapters.Setting {
	return adapters.Setting{
		Purpose: adapters.PurposeQuestion, File: file, Form: adapters.FormElement, Key: []string{"permissions", "ask"},
		Value: "mcp__" + adapters.ServerName + "__" + adapters.WritingTool,
	}
}
