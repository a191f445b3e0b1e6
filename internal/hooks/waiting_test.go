package hooks_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

// step is a hook, and what its session waits for afterwards.
type step struct{ event, fields, want string }

func (f fixture) waitsFor(ref string) string {
	var all []string
	for _, request := range f.Sessions.RequestsOf(ref) {
		all = append(all, strings.ReplaceAll(request.String(), f.Dir, "."))
	}
	if session, _ := f.Sessions.Get(ref); session.Waiting && len(all) == 0 {
		return "something"
	}
	return strings.Join(all, "; ")
}

func TestTheCallThatWaitsIsKnownInEachDialect(t *testing.T) {
	const (
		publish   = `"tool_name":"Bash","tool_input":{"command":"npm publish"}`
		list      = `"tool_name":"Bash","tool_input":{"command":"ls"},"tool_use_id":"2"`
		fetch     = `"tool_name":"WebFetch","tool_input":{"url":"u","prompt":"p"},"agent_id":"a"`
		questions = `"questions":[{"question":"Which rate?"}]`
		prompt    = `"notification_type":"permission_prompt"`

		toPublish = `permission to run "npm publish"`
		toFetch   = `permission to use WebFetch {"prompt":"p","url":"u"}`
		toAnswer  = `an answer to "Which rate?"`
	)
	f := serve(t)
	for agent, steps := range map[string][]step{
		"claude": {
			{"PreToolUse", publish + `,"tool_use_id":"1"`, ""},
			{"PreToolUse", list, ""},
			{"PermissionRequest", publish, toPublish},
			{"PostToolUse", list, toPublish},
			{"PreToolUse", list + `,"agent_id":"a"`, toPublish},
			{"PostToolUse", list + `,"agent_id":"a"`, toPublish},
			{"PermissionRequest", fetch, toPublish + "; " + toFetch},
			{"Notification", prompt, toPublish + "; " + toFetch},
			{"PostToolUseFailure", `"tool_name":"Bash","tool_input":{"command":"amended"},"tool_use_id":"1"`, toFetch},
			{"Stop", `"x":0`, toFetch},
			{"PostToolBatch", `"agent_id":"a"`, ""},
			{"PermissionRequest", `"tool_name":"AskUserQuestion","tool_input":{` + questions + `}`, toAnswer},
			{"PostToolUse", `"tool_name":"AskUserQuestion","tool_input":{"answers":{},` + questions + `},"tool_use_id":"3"`, ""},
			{"PermissionRequest", strings.Replace(publish, "npm", "export "+adapters.ApprovalVariable+"=SECRET; npm", 1), toPublish},
			{"StopFailure", `"error":"overloaded"`, ""},
			{"Notification", prompt, "something"},
			{"PostToolUse", fetch, "something"},
			{"UserPromptSubmit", `"prompt":"Go on"`, ""},
		},
		"codex": {
			{"PreToolUse", publish + `,"tool_use_id":"exec-1"`, ""},
			{"PermissionRequest", `"tool_name":"Bash","tool_input":{"command":"npm publish","description":"May I?"}`, toPublish},
			{"Interrupt", `"x":0`, ""},
			{"Question", `"tool_name":"request_user_input","tool_input":{` + questions + `},"tool_use_id":"q"`, toAnswer},
			{"PostToolUse", `"tool_name":"request_user_input","tool_use_id":"q"`, ""},
			{"PermissionRequest", publish + `,"agent_id":"a"`, toPublish},
			{"SubagentStop", `"agent_id":"a"`, ""},
		},
		"gemini": {
			{"BeforeTool", `"tool_name":"write_file","tool_input":{"file_path":"a.go","content":""}`, ""},
			{"BeforeTool", `"tool_name":"ask_user","tool_input":{` + questions + `}`, ""},
			{"Notification", `"notification_type":"ToolPermission","details":{"type":"edit","filePath":"a.go"}`, `permission to edit "./a.go"`},
			{"AfterTool", `"tool_name":"write_file","tool_input":{"file_path":"a.go","content":""}`, ""},
			{"Notification", `"notification_type":"ToolPermission","details":{"type":"ask_user"}`, toAnswer},
			{"AfterAgent", `"x":0`, ""},
		},
		"qwen": {
			{"PermissionRequest", `"tool_name":"run_shell_command","tool_input":{"command":"npm publish"}`, toPublish},
			{"PreToolUse", `"tool_name":"run_shell_command","tool_input":{"command":"npm publish"},"tool_call_id":"1"`, ""},
			{"PermissionRequest", `"tool_name":"ask_user_question","tool_input":{` + questions + `}`, toAnswer},
			{"Notification", prompt, toAnswer},
			{"Notification", `"notification_type":"idle_prompt"`, ""},
		},
		"copilot": {
			{"preToolUse", `"toolName":"task","toolArgs":{}`, ""},
			{"preToolUse", `"toolName":"web_fetch","toolArgs":{"url":"u"},"parentAgentId":"s"`, ""},
			{"notification", prompt, `permission to use web_fetch {"url":"u"}`},
			{"agentStop", `"parentAgentId":"s"`, ""},
			{"preToolUse", `"toolName":"ask_user","toolArgs":{"question":"Which rate?"}`, ""},
			{"preToolUse", `"toolName":"bash","toolArgs":{"command":"npm publish"}`, ""},
			{"notification", prompt + `,"message":"Run command: npm publish"`, toPublish},
			{"notification", `"notification_type":"elicitation_dialog","message":"Information requested"`, toPublish + "; " + toAnswer},
			{"errorOccurred", `"errorContext":"model_call","recoverable":true`, toPublish + "; " + toAnswer},
			{"errorOccurred", `"errorContext":"model_call","recoverable":false`, ""},
		},
		"trae": {
			{"PreToolUse", `"tool_name":"RunCommand","tool_input":{"command":"npm publish"},"tool_use_id":"1"`, ""},
			{"Notification", prompt + `,"tool_use_id":"1"`, toPublish},
			{"PostToolUse", `"tool_name":"Read","tool_use_id":"2"`, toPublish},
			{"PostToolUse", `"tool_name":"RunCommand","tool_use_id":"1"`, ""},
			{"Notification", `"notification_type":"ask_user_question","message":"Which rate?","tool_use_id":"3"`, toAnswer},
			{"Stop", `"x":0`, ""},
		},
		"cline": {
			{"Notification", `"notification":{"source":"command","message":"npm publishREQ_APP"}`, toPublish},
			{"PostToolUse", `"postToolUse":{"toolName":"execute_command","parameters":{"command":"npm publish"}}`, ""},
			{"Notification", `"notification":{"source":"followup","message":"{\"question\":\"Which rate?\"}"}`, toAnswer},
			{"Notification", `"notification":{"source":"api_req_failed"}`, ""},
			{"Notification", `"notification":{"source":"tool"}`, "something"},
			{"TaskError", `"x":0`, ""},
		},
		"opencode": {
			{"before-tool", `"tool":"bash","call":"1","args":{"command":"npm publish"}`, ""},
			{"before-tool", `"tool":"question","call":"2","args":{},"subagent":"a"`, ""},
			{"waiting", `"tool":"external_directory","call":"1","args":["/tmp/*"]`, toPublish},
			{"waiting", `"call":"2","subagent":"a",` + questions, toPublish + "; " + toAnswer},
			{"answered", `"call":"1"`, toAnswer},
			{"idle", `"subagent":"a"`, ""},
		},
	} {
		for i, s := range steps {
			f.hook(agent, s.event, fmt.Sprintf(`{"session_id":"s","session":"s","taskId":"s","cwd":%s,%s}`, quoted(f.Dir), s.fields))
			if got := f.waitsFor(model.Ref(agent, "s")); got != s.want {
				t.Errorf("%s, after step %d (%s): waits for %q, want %q", agent, i, s.event, got, s.want)
			}
		}
	}
}

func TestNoTextOfAWaitingCallOutlastsItsSession(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Release")
	f.hook("claude", "PermissionRequest", fmt.Sprintf(`{"session_id":%q,"tool_name":"Bash","tool_input":{"command":"npm publish"}}`, s.ID))
	stored := func() string { return string(servicetest.Must(os.ReadFile(f.Home.File("waiting.json")))) }
	servicetest.WantText(t, stored(), "npm publish")
	f.Sessions.Remove(s.Ref)
	servicetest.Want(t, stored(), "{}")
}
