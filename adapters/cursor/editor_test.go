package cursor_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/cursor"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const (
	userDir = ".config/Cursor/User"
	inShop  = `"workspaceIdentifier":{"id":"w","uri":{"fsPath":"/shop","scheme":"file"}}`
	schema  = `CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
		CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)`
)

// editor plays Cursor's editor, and follows what it writes.
type editor struct {
	*adaptertest.Owner
	t       testing.TB
	home    string
	adapter adapters.Adapter
	store   adaptertest.Store
}

func newEditor(t testing.TB) *editor {
	home := t.TempDir()
	return &editor{
		Owner: adaptertest.Open(t, filepath.Join(home, userDir, "globalStorage/state.vscdb"), schema),
		t:     t, home: home, adapter: cursor.New(adaptertest.Env(home)),
	}
}

// put keeps a row's id, which makes a change harder to notice than a replacement.
func (e *editor) put(key, value string) {
	e.Exec(`INSERT INTO cursorDiskKV VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2`, key, value)
}

// compose writes a composer with some more members, and its bubbles in reverse.
func (e *editor) compose(id, members string, bubbles ...string) {
	headers := make([]string, len(bubbles))
	for i := len(bubbles) - 1; i >= 0; i-- {
		e.put(fmt.Sprintf("bubbleId:%s:b%d", id, i), bubbles[i])
		headers[i] = fmt.Sprintf(`{"bubbleId":"b%d",%s}`, i, bubbles[i][1:len(`{"type":1`)])
	}
	e.put("composerData:"+id, fmt.Sprintf(`{%s,"fullConversationHeadersOnly":[%s]}`, members, strings.Join(headers, ",")))
}

func (e *editor) window(id string, key, value string) {
	adaptertest.Open(e.t, filepath.Join(e.home, userDir, "workspaceStorage", id, "state.vscdb"), schema).
		Exec(`INSERT INTO ItemTable VALUES (?, ?)`, key, value)
}

// read returns session "c", and checks that following gave what a fresh read does.
func (e *editor) read() adaptertest.Session {
	e.t.Helper()
	e.store.Refresh(e.adapter)
	adaptertest.Same(e.t, adaptertest.Load(e.adapter), &e.store)
	return e.store.Sessions()["c"]
}

func asks(text string) string { return fmt.Sprintf(`{"type":1,"text":%q}`, text) }
func says(text string) string { return fmt.Sprintf(`{"type":2,"text":%q}`, text) }

func calls(tool, status, args, result string) string {
	return fmt.Sprintf(`{"type":2,"toolFormerData":{"name":%q,"toolCallId":"t","status":%q,"rawArgs":%q,"result":%q}}`, tool, status, args, result)
}

func TestEditorConversation(t *testing.T) {
	e := newEditor(t)
	e.compose("abandoned", `"text":"a draft"`)
	e.put("bubbleId:c:rewound", asks("not listed"))
	e.compose("c", inShop+`,"name":"Tax","status":"completed","contextTokensUsed":5,"todos":[{"content":"test","status":"completed"}]`,
		`{"type":1,"text":"fix it","context":{"selectedImages":[{"uuid":"u","path":"/pics/a.png"}]},"images":[{"uuid":"u","data":{"0":71,"1":73,"2":70,"3":56,"4":57,"5":97}}]}`,
		`{"type":2,"capabilityType":30,"thinking":{"text":"hidden"}}`,
		calls("read_file", "completed", `{"target_file":"tax.go"}`, `{}`),
		calls("run_terminal_cmd", "completed", `{"command":"make"}`, `{"output":"no rule","exitCodeV2":2}`),
		calls("mcp_agentsync_get_messages", "completed", `{}`, `{"result":"{\"content\":[{\"text\":\"[agentsync] mail\"}]}"}`),
		says("done"), asks("[agentsync] an alert"), `{"type":2,"capabilityType":22}`)
	session := e.read()
	adaptertest.Equal(t, "sessions", 1, len(e.store.Sessions()))
	adaptertest.Equal(t, "thread", model.Thread{
		ID: model.ThreadID{Session: "c"}, Rank: session.Rank, Cwd: "/shop", Title: "Tax", ContextUsed: 5, Todos: []model.Todo{{Text: "test", Done: true}},
	}, session.Thread.Thread)
	adaptertest.Equal(t, "entries", []model.Entry{
		{Kind: model.EntryPrompt, Text: "fix it", Images: []model.Image{{MediaType: "image/gif", Data: []byte("GIF89a"), Path: "/pics/a.png"}}},
		{Kind: model.EntryRead, Text: "/shop/tax.go"},
		{Kind: model.EntryCommand, Command: &model.Command{CallID: "t", Line: "make", Failed: true, Output: "no rule"}},
		{Kind: model.EntryInjected, Text: "[agentsync] mail"},
		{Kind: model.EntryReply, Text: "done"}, {Kind: model.EntryTurnEnd},
		{Kind: model.EntryInjected, Text: "[agentsync] an alert"},
		{Kind: model.EntryCompaction}, {Kind: model.EntryTurnEnd},
	}, session.Entries)
}

func TestEditorEdits(t *testing.T) {
	e := newEditor(t)
	e.put("composer.content.1", "old\n")
	e.put("composer.content.2", "new\n")
	e.put("secret", "token")
	const replace = `{"file_path":"a","old_string":"x","new_string":"y"}`
	e.compose("c", inShop, asks("edit"),
		calls("search_replace", "error", replace, ``),
		calls("search_replace", "completed", replace, `{"applyFailed":true}`),
		`{"type":2,"toolFormerData":{"name":"delete_file","status":"completed","userDecision":"rejected","params":{"relativeWorkspacePath":"a"}}}`,
		calls("search_replace", "completed", replace, `{"beforeContentId":"secret"}`),
		calls("edit_file", "completed", `{"target_file":"b"}`, `{"diff":{"chunks":[{"oldStart":7,"diffString":"  k\n- x\n+ y"}]}}`),
		calls("edit_file_v2", "completed", `{"path":"c"}`, `{"beforeContentId":"composer.content.1","afterContentId":"composer.content.2"}`),
		calls("write", "completed", `{"file_path":"d","contents":"new\n"}`, `{}`),
		calls("apply_patch", "completed", `{"patch":"*** Begin Patch\n*** Delete File: e\n*** Update File: f\n*** Move to: g\n*** End Patch"}`, `{}`))
	adaptertest.Equal(t, "edits", []model.Edit{
		{Path: "/shop/a", Op: model.OpModify, CallID: "t", Patches: []model.Patch{{Old: "x", New: "y"}}},
		{Path: "/shop/b", Op: model.OpModify, CallID: "t", Patches: []model.Patch{{Line: 7, Old: "k\nx\n", New: "k\ny\n"}}},
		{Path: "/shop/c", Op: model.OpModify, CallID: "t", Before: new("old\n"), After: new("new\n")},
		{Path: "/shop/d", Op: model.OpCreate, CallID: "t", After: new("new\n")},
		{Path: "/shop/e", Op: model.OpDelete, CallID: "t"},
		{Path: "/shop/g", From: "/shop/f", Op: model.OpRename, CallID: "t"},
	}, e.read().Edits())
}

func TestEditorRowsThatChange(t *testing.T) {
	e := newEditor(t)
	for i := range 20 { // these are more recent, so "c" is not looked into unprompted
		e.compose(fmt.Sprint("other", i), inShop+`,"lastUpdatedAt":1800000000000`, asks("hello"))
	}
	e.compose("c", inShop, asks("one"), says("late"))
	e.Exec(`DELETE FROM cursorDiskKV WHERE key = 'bubbleId:c:b1'`)
	adaptertest.Equal(t, "without the bubble's row", nil, e.read().Texts(model.EntryReply))
	e.put("bubbleId:c:b1", says("late"))
	adaptertest.Equal(t, "with it", []string{"late"}, e.read().Texts(model.EntryReply))

	e.compose("c", inShop+`,"lastUpdatedAt":1800000000001`, asks("one"), says("late"))
	e.read()
	e.put("bubbleId:c:b1", says("same"))
	adaptertest.Equal(t, "changed in place", []string{"same"}, e.read().Texts(model.EntryReply))

	e.Exec(`UPDATE cursorDiskKV SET value = NULL WHERE key = 'composerData:c'`)
	adaptertest.Equal(t, "deleted", nil, e.read().Entries)
}

func TestEditorSubagents(t *testing.T) {
	e := newEditor(t)
	e.compose("c", inShop+`,"subagentComposerIds":["early","c","gone"],"subComposerIds":["late"]`, asks("delegate"))
	for id, members := range map[string]string{"early": `"isSubagent":true`, "late": `"x":0`, "knows": `"subagentInfo":{"parentComposerId":"c"}`} {
		e.compose(id, inShop+","+members, asks("a task"), calls("delete_file", "completed", `{"target_file":"a"}`, `{}`))
	}
	session := e.read()
	adaptertest.Equal(t, "sessions and subagents", []int{1, 3}, []int{len(e.store.Sessions()), len(session.Subagents)})
	for _, subagent := range session.Subagents {
		adaptertest.Equal(t, "prompts and edits", []int{0, 1}, []int{len(subagent.Rounds()), len(subagent.Edits())})
	}
}

func TestEditorFolder(t *testing.T) {
	const metadata = `INSERT INTO ItemTable VALUES ('workspaceMetadata.entries', '{"entries":[{"workspaceId":"w","displayPath":"/my shop"}]}')`
	folderFile := func(e *editor) {
		adaptertest.Write(e.t, filepath.Join(e.home, userDir, "workspaceStorage/w/workspace.json"), `{"folder":"file:///my%20shop"}`)
	}
	for name, c := range map[string]struct {
		members, bubble string
		prepare         func(*editor)
	}{
		"identifier":   {members: `"workspaceIdentifier":{"uri":{"external":"vscode-remote://wsl%2Bu/my%20shop"}}`},
		"display path": {members: `"workspaceIdentifier":{"id":"w"}`, prepare: func(e *editor) { e.Exec(metadata) }},
		"header table": {prepare: func(e *editor) {
			folderFile(e)
			e.Exec(`CREATE TABLE composerHeaders (composerId, workspaceId, value); INSERT INTO composerHeaders VALUES ('c', 'w', '{}')`)
		}},
		"header list": {prepare: func(e *editor) {
			e.Exec(`INSERT INTO ItemTable VALUES ('composer.composerHeaders', '{"allComposers":[{"composerId":"c","workspaceIdentifier":{"uri":{"path":"/my shop"}}}]}')`)
		}},
		"window's list": {prepare: func(e *editor) {
			folderFile(e)
			e.window("w", "composer.composerData", `{"allComposers":[{"composerId":"c"}]}`)
		}},
		"window's pane, without workspace.json": {prepare: func(e *editor) {
			e.Exec(metadata)
			e.window("w", "workbench.panel.composerChatViewPane.1", `{"workbench.panel.aichat.view.c":{}}`)
		}},
		"bubble": {bubble: `{"type":2,"workspaceProjectDir":"/my shop"}`},
		"slug": {bubble: calls("read_file", "completed", `{"path":"/my shop/cart/a.go"}`, `{}`), prepare: func(e *editor) {
			adaptertest.Write(e.t, filepath.Join(e.home, ".cursor/projects/my-shop/agent-transcripts/c.jsonl"), "")
		}},
		"edited file": {members: `"originalFileStates":{"file:///my%20shop/a.go":{}}`},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEditor(t)
			if c.prepare != nil {
				c.prepare(e)
			}
			e.compose("c", cmp.Or(c.members, `"x":0`), asks("hello"), cmp.Or(c.bubble, says("hi")))
			adaptertest.Equal(t, "folder", "/my shop", e.read().Cwd)
		})
	}
}

func TestEarlierGenerations(t *testing.T) {
	e := newEditor(t)
	e.put("composerData:c", fmt.Sprintf(`{%s,"conversation":[{"type":1,"bubbleId":"a","text":"inline"},{"type":2,"bubbleId":"b"}],
		"capabilities":[{"type":15,"data":{"bubbleDataMap":%q}}]}`, inShop, `{"b":{"name":"delete_file","status":"completed","params":{"path":"a"}}}`))
	e.window("w", "workbench.panel.aichat.view.aichat.chatdata",
		`{"tabs":[{"tabId":"tab","bubbles":[{"type":"user","text":"in 2024"},{"type":"ai","rawText":"yes"}]},{"tabId":"unused","bubbles":[{"type":"user"}]}]}`)
	session := e.read()
	adaptertest.Equal(t, "inline prompts", []string{"inline"}, session.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "inline edits", []model.Edit{{Path: "/shop/a", Op: model.OpDelete}}, session.Edits())
	adaptertest.Equal(t, "a window's chat", []string{"in 2024"}, e.store.Session(t, "tab").Texts(model.EntryPrompt))
}

func TestEditorBadRowsHideNoOthers(t *testing.T) {
	e := newEditor(t)
	e.put("composerData:broken", `{"name":`)
	e.compose("c", inShop, asks("kept"), `{"type":2,"text":"cut`, says("also kept"))
	adaptertest.Equal(t, "entries", 2, len(e.read().Entries))
	adaptertest.Equal(t, "problems", []string{
		"state.vscdb: session c: bubble b1 is not valid JSON",
		"state.vscdb: session broken: its composerData is not valid JSON",
	}, e.store.Problems())
}

func TestEditorStoreInAnUnknownFormIsAProblem(t *testing.T) {
	e := newEditor(t)
	e.compose("c", inShop+`,"status":"completed"`, `{"type":1,"body":"moved"}`, `{"type":2,"body":"moved"}`)
	e.read()
	adaptertest.Equal(t, "problems with unknown bubbles", 1, len(e.store.Problems()))
	e.Exec(`DELETE FROM cursorDiskKV WHERE key = 'composerData:c'`)
	adaptertest.Equal(t, "problems without composers", 1, len(adaptertest.Load(e.adapter).Problems()))
}

func FuzzEditor(f *testing.F) {
	f.Add(inShop, calls("edit_file", "completed", `{"target_file":"b"}`, `{"diff":{"chunks":[{"oldStart":7,"diffString":"- x\n+ y"}]}}`))
	f.Add(`"subComposerIds":["c"],"todos":["{}"]`, `{"type":1,"images":[{"data":{"0":1}}],"workspaceProjectDir":"/a"}`)
	f.Add(`"conversation":[{"type":2,"toolFormerData":{"name":"a","result":["[agentsync]"]}}]`, `{}`)
	f.Fuzz(func(t *testing.T, members, bubble string) {
		e := newEditor(t)
		e.compose("c", members, asks("hello"), says("hi"))
		e.put("bubbleId:c:b1", bubble)
		e.store.Refresh(e.adapter)
		e.read()
	})
}

func TestDuplicatedChatIsAForkWhileItsParentLasts(t *testing.T) {
	at := func(minute int, text string) string {
		return fmt.Sprintf(`{"type":1,"text":%q,"createdAt":"2027-01-15T08:%02d:00.000Z"}`, text, minute)
	}
	begun := func(minute int64) string {
		return fmt.Sprintf(`%s,"createdAt":%d`, inShop, 1800000000000+minute*60_000)
	}
	e := newEditor(t)
	e.compose("other", begun(0), at(1, "unrelated"))
	e.compose("p", begun(0), at(0, "copied"), says("Yes."), at(20, "later"))
	e.compose("c", begun(10), at(0, "copied"), says("Yes."), at(11, "own"))
	fork := e.read()
	adaptertest.Equal(t, "parent and words", []string{"p", "own"}, append([]string{fork.ForkedFrom}, fork.Words()...))
	adaptertest.Equal(t, "copied replies", nil, fork.Texts(model.EntryReply))
	e.Exec(`DELETE FROM cursorDiskKV WHERE key = 'composerData:p'`)
	fork = e.read()
	adaptertest.Equal(t, "without the parent", []string{"", "copied", "own"}, append([]string{fork.ForkedFrom}, fork.Words()...))
}

func TestEditorCommandsResults(t *testing.T) {
	e := newEditor(t)
	run := func(args, result string) string { return calls("run_terminal_cmd", "completed", args, result) }
	e.compose("c", inShop, asks("run"), run(`{"command":"zero"}`, `{"exitCodeV2":0}`), run(`{"command":"bare"}`, `{"output":"fine"}`),
		run(`{"command":"stopped"}`, `{"exitCodeV2":0,"endedReason":"RUN_TERMINAL_COMMAND_ENDED_REASON_EXECUTION_ABORTED"}`),
		run(`{"command":"server","is_background":true}`, `{"exitCodeV2":0}`))
	adaptertest.Equal(t, "results", []string{"zero: passed", "bare: unknown", "stopped: aborted", "server: background"}, e.read().Results())
}
