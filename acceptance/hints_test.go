package acceptance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/testbed"
)

type arguments = map[string]any

// observe returns all that a tool could change: every byte of the folders, the facts that
// the node has stored for sessions and people, and the conflicts and holders that follow from them.
func observe(t *testing.T, h *testbed.Host, dirs ...string) map[string]string {
	t.Helper()
	state := map[string]string{}
	for _, conflict := range conflictsOn(h) {
		state["conflict "+conflict] = ""
	}
	for _, task := range testbed.JSON[api.TaskList](h, "task", "list").Tasks {
		if task.Holder != "" {
			state["holder "+task.Name] = task.Holder
		}
	}
	for _, dir := range dirs {
		for name, content := range gittest.State(t, dir) {
			state["file "+dir+name] = content
		}
	}
	mustSucceed(t, h.Client(h.Dir).ReadBus(t.Context(), func(ctx context.Context, reader bus.Reader) (err error) {
		for _, lane := range []model.Lane{model.LaneNotes, model.LaneRecords, model.LaneState} {
			err = errors.Join(err, reader.Read(ctx, lane, bus.Query{}, func(facts []model.Fact) error {
				for _, fact := range facts {
					if lane != model.LaneState || fact.Kind == model.KindWait { // other state follows the work trees
						fields, _ := gjson.ParseBytes(fact.Data).Value().(map[string]any)
						delete(fields, "created")
						state[fmt.Sprint(fact.Kind, " ", fact.Key)] = fmt.Sprint(fields)
					}
				}
				return nil
			}))
		}
		return err
	}))
	return state
}

// Each tool is called so that it does the most that it can, and its hints must say exactly what was then seen.
func TestEachToolsHintsMatchWhatItDoes(t *testing.T) {
	ann := solo(t)
	tax, outside := ann.Worktree("tax"), t.TempDir()
	other, caller := tax.Session("claude", "Add tax"), ann.Session("codex", "Add a fee")
	other.Edit("cart.go", returnLine, "return sum * 120 / 100")
	caller.Edit("cart.go", startLine, "sum := 99")
	for _, name := range []string{"first", "second", "third", "theirs"} {
		ann.Run("task", "add", name, "--queue", "--goal", "The person's goal.")
	}
	ann.Run("task", "add", "theirs", other.Ref)
	ann.Run("try", "--save", "--run", "echo ran >>'"+filepath.ToSlash(outside)+"/log'")
	ann.Write(filepath.Join(outside, "log"), "")
	ann.Run("claim", "docs/**", "--session", caller.Ref)
	server := toolsOf(ann, caller)

	steps := []struct {
		tool   string
		args   arguments
		before func()
	}{
		{tool: "get_all_changes"},
		{tool: "get_diff", args: arguments{"ref": "tax"}},
		{tool: "get_session_context", args: arguments{"sessionId": other.Ref}},
		{tool: "list_sessions"},
		{tool: "session_handoff", args: arguments{"ref": other.Ref}},
		{tool: "session_last", args: arguments{"ref": other.Ref}},
		{tool: "session_list", args: arguments{"query": "tax"}},
		{tool: "session_status"},
		{tool: "get_messages", before: func() { ann.Run("send", "--to", caller.Ref, "Mind the rounding.") }},
		{tool: "next_task", before: func() { server.Call("next_task", nil); ann.Run("task", "done", "first") }},
		{tool: "session_note", args: arguments{"text": "All done."}, before: func() { server.Call("session_note", arguments{"text": "Half done."}) }},
		{tool: "session_remember", args: arguments{"kind": "decision", "text": "Cents."}},
		{tool: "wait_for", args: arguments{"what": "task", "name": "third", "notify": true}},
		{tool: "claim_paths", args: arguments{"paths": []string{"docs/**"}, "release": true}},
		{tool: "resolve_conflicts", args: arguments{"files": []string{"cart.go"}}},
		{tool: "session_task", args: arguments{"name": "third", "goal": "Another goal."}},
		{tool: "session_task_resume", args: arguments{"name": "theirs"}},
		{tool: "send_message", args: arguments{"message": "Come and look.", "targetSessionId": other.Ref}},
		{tool: "try_merge", before: func() { tax.Write("tax.go", "package shop\n") }}, // or the last pass is reused
		{tool: "take_changes", args: arguments{"ref": "tax"}},
	}
	declared := map[string]adapters.Hints{}
	for _, tool := range server.Request("tools/list", arguments{}).Get("result.tools").Array() {
		hint := func(name string, byDefault bool) bool {
			value := tool.Get("annotations." + name)
			return value.Bool() || !value.Exists() && byDefault
		}
		readOnly := hint("readOnlyHint", false)
		declared[tool.Get("name").Str] = adapters.Hints{
			ReadOnly: readOnly, Destructive: !readOnly && hint("destructiveHint", true),
			Idempotent: hint("idempotentHint", false), OpenWorld: hint("openWorldHint", true),
		}
	}
	for _, step := range steps {
		if step.before != nil {
			step.before()
		}
		call := func() map[string]string {
			testbed.Eventually(t, step.tool, func() bool { return !strings.Contains(server.Call(step.tool, step.args), "still running") })
			return observe(t, ann, ann.Dir, tax.Dir, outside)
		}
		before := observe(t, ann, ann.Dir, tax.Dir, outside)
		after := call()
		seen := adapters.Hints{ReadOnly: maps.Equal(before, after)}
		for key, value := range before {
			now, kept := after[key]
			seen.Destructive = seen.Destructive || !kept || now != value
		}
		for key, value := range after {
			if old, had := before[key]; had && old == value {
				continue
			}
			seen.OpenWorld = seen.OpenWorld || strings.HasPrefix(key, "message ") || strings.HasPrefix(key, "file "+outside)
			if strings.HasPrefix(key, "file ") && !strings.HasPrefix(key, "file "+outside) && step.tool != adapters.WritingTool {
				t.Errorf("%s is approved as changing no file, and changed %s", step.tool, key)
			}
		}
		seen.Idempotent = declared[step.tool].Idempotent && maps.Equal(after, call()) // without the hint, nothing is promised
		adaptertest.Equal(t, step.tool, declared[step.tool], seen)
		delete(declared, step.tool)
	}
	if len(declared) > 0 {
		t.Errorf("not called: %v", declared)
	}
}

func TestAClientWithoutAHandshakeIsAskedForItsRootsInTheResult(t *testing.T) {
	ann := solo(t)
	ann.Session("claude", "Count the quantity.")
	server := ann.In(ann.Home).MCP()
	list := func(capabilities, more arguments) gjson.Result {
		params := arguments{"name": "list_sessions", "_meta": arguments{
			"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities,
			"io.modelcontextprotocol/clientInfo": arguments{"name": "test", "version": "1"},
		}}
		maps.Copy(params, more)
		return server.Request("tools/call", params).Get("result")
	}
	withRoots := arguments{"roots": arguments{}}
	question := list(withRoots, nil)
	adaptertest.Equal(t, "the question", "input_required roots/list", question.Get("resultType").Str+" "+question.Get("inputRequests.roots.method").Str)
	answer := func(roots ...arguments) string {
		return list(withRoots, arguments{"requestState": question.Get("requestState").Str, "inputResponses": arguments{"roots": arguments{"roots": roots}}}).Raw
	}
	root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(ann.Dir), "/")}
	testbed.WantText(t, answer(arguments{"uri": root.String()}), "Count the quantity.")

	const lost = "in no git repository"
	testbed.WantText(t, answer(), lost)
	testbed.WantText(t, list(arguments{}, nil).Raw, lost)
	testbed.WantText(t, ann.In(ann.Home).MCP().Call("list_sessions", nil), lost)
}

func TestInstallAndDoctorSayHowToApproveTheTools(t *testing.T) {
	ann := solo(t)
	testbed.WantText(t, ann.Run("install", "--agent", "claude"), "headless run is denied", "claude: every agentsync tool", "agentsync install --approve")
	testbed.WantText(t, ann.Run("doctor"), "headless run is denied", "agentsync install --approve --agent claude", "All is well")
	ann.Run("install", "--agent", "claude", "--approve")
	if said := ann.Run("install", "--agent", "claude") + ann.Run("doctor"); strings.Contains(said, "--approve") {
		t.Errorf("once approved:\n%s", said)
	}
}
