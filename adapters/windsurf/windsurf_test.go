package windsurf_test

import (
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/windsurf"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const transcript = ".windsurf/transcripts/s.jsonl"

var files = map[string]string{transcript: `{"type":"user_input","status":"done","user_input":{"user_response":"fix it"}}
{"type":"view_file","status":"done","view_file":{"path":"file:///my%20shop/a.go"}}
{"type":"code_action","status":"done","code_action":{"path":"file:///my%20shop/a.go","original_content":"x","new_content":"y"}}
{"type":"code_action","status":"error","code_action":{"path":"file:///my%20shop/failed"}}
{"type":"code_action","status":"done","code_action":{"path":"file:///my%20shop/undone","acknowledgement_type":"ACKNOWLEDGEMENT_TYPE_REJECT"}}
{"type":"run_command","status":"done","run_command":{"command":"make","exit_code":2,"output":"no rule"}}
{"type":"mcp_tool","status":"done","mcp_tool":{"result":"[agentsync] mail"}}
{"type":"planner_response","status":"done","planner_response":{"response":"Done."}}
{"type":"user_input","status":"done","user_input":{"user_response":"thanks"}}
`}

func load(t *testing.T, files map[string]string) *adaptertest.Store {
	return adaptertest.Load(windsurf.New(adaptertest.Env(adaptertest.Home(t, files))))
}

func TestContract(t *testing.T) { adaptertest.Contract(t, windsurf.New, adaptertest.Home(t, files)) }

func TestTranscript(t *testing.T) {
	session := load(t, files).Session(t, "s")
	adaptertest.Equal(t, "folder", "/my shop", session.Cwd)
	adaptertest.Equal(t, "entries", []model.Entry{
		{Kind: model.EntryPrompt, Text: "fix it"},
		{Kind: model.EntryRead, Text: "/my shop/a.go"},
		{Kind: model.EntryEdit, Edit: &model.Edit{Path: "/my shop/a.go", Op: model.OpModify, Before: new("x"), After: new("y")}},
		{Kind: model.EntryCommand, Command: &model.Command{Line: "make", Failed: true, Output: "no rule"}},
		{Kind: model.EntryInjected, Text: "[agentsync] mail"},
		{Kind: model.EntryReply, Text: "Done."}, {Kind: model.EntryTurnEnd},
		{Kind: model.EntryPrompt, Text: "thanks"},
	}, session.Entries)
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	problems := load(t, map[string]string{
		".codeium/windsurf/cascade/a.pb": "\x8f", ".codeium/windsurf/cascade/b.pb": "\x8f",
		transcript: `{"type":"utterance"}` + "\n",
	}).Problems()
	if len(problems) != 2 || !strings.Contains(problems[0], "found 2 conversations, encrypted") || !strings.Contains(problems[1], "utterance") {
		t.Errorf("the problems are %q", problems)
	}
}

var (
	agent = windsurf.New(adaptertest.Env("/home/dev")).(interface {
		adapters.Hooker
		adapters.Wirer
	})
	write = adapters.HookCall{Event: "pre_write_code", Payload: []byte(`{"trajectory_id":"s",
		"tool_info":{"file_path":"/shop/a.go","edits":[{"old_string":"\"x\\","new_string":"\"raw` + "\t\n" + `"}]}}`)}
)

func TestHookWithRawControlCharacters(t *testing.T) {
	event, err := agent.ParseHook(write)
	adaptertest.Equal(t, "error", nil, err)
	adaptertest.Equal(t, "event", adapters.HookEvent{
		Phase: adapters.PhaseBeforeTool, Thread: model.ThreadID{Session: "s"}, Cwd: "/shop", CanRefuse: true,
		Edits: []model.Edit{{Path: "/shop/a.go", Op: model.OpModify, Patches: []model.Patch{{Old: `"x\`, New: "\"raw\t\n"}}}},
	}, event)
	adaptertest.Equal(t, "refusal", adapters.HookOutput{Stderr: "no\n", Exit: 2}, agent.AnswerHook(write, adapters.HookAnswer{Refusal: "no"}))
}

func TestWiringAsksForTranscripts(t *testing.T) {
	for _, setting := range agent.Wiring(adapters.Target{Binary: "/bin/agentsync"}).Settings {
		if strings.Join(setting.Key, ".") == "hooks.post_cascade_response_with_transcript" {
			return
		}
	}
	t.Error("no hook makes Windsurf write transcripts")
}

func FuzzTranscript(f *testing.F) {
	adaptertest.Fuzz(f, windsurf.New, adaptertest.Home(f, files), transcript)
}
func FuzzHook(f *testing.F) { adaptertest.FuzzHook(f, agent, write) }
