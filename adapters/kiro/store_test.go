package kiro_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/kiro"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const (
	cliLog     = ".kiro/sessions/cli/cli.jsonl"
	ideLog     = ".kiro/sessions/hash/sess_ide/messages.jsonl"
	database   = ".local/share/kiro-cli/data.sqlite3"
	storage    = ".config/Kiro/User/globalStorage/kiro.kiroagent/"
	oldSession = storage + "workspace-sessions/L3Nob3A/old.json"
)

var (
	shopKey   = kiro.New(adapters.Env{}).(adapters.Locator).Keys("/shop")[0]
	execution = storage + shopKey + "/414d1636299d2b9e4ce7e17fb11f63e9/0a1b"
	chatFile  = storage + shopKey + "/0c2d.chat"
)

var files = map[string]string{
	".kiro/sessions/cli/cli.json": `{"cwd":"/shop","title":"Tax","session_created_reason":"subagent"}`,
	cliLog: `{"kind":"Prompt","data":{"content":[{"kind":"text","data":"fix it"},{"kind":"image","data":{"source":{"data":[71,73,70,56,57,97]}}}],"meta":{"timestamp":1800000000}}}
{"kind":"AssistantMessage","data":{"message_id":"1","content":[{"kind":"text","data":"I will "}]}}
{"kind":"AssistantMessage","data":{"message_id":"1","content":[{"kind":"text","data":"edit."},{"kind":"toolUse","data":{"toolUseId":"a","name":"write","input":{"command":"strReplace","path":"a.go","oldStr":"x","newStr":"y"}}},{"kind":"toolUse","data":{"toolUseId":"b","name":"write","input":{"command":"create","path":"denied"}}},{"kind":"toolUse","data":{"toolUseId":"c","name":"shell","input":{"command":"make"}}}]}}
{"kind":"ToolResults","data":{"content":[{"kind":"toolResult","data":{"toolUseId":"a","status":"success"}},{"kind":"toolResult","data":{"toolUseId":"b","status":"error","content":[{"kind":"text","data":"[agentsync] claimed"}]}},{"kind":"toolResult","data":{"toolUseId":"c","status":"success","content":[{"kind":"json","data":{"exit_status":"exit status: 2","stderr":"no rule"}}]}}]}}
{"kind":"AssistantMessage","data":{"message_id":"2","content":[{"kind":"text","data":"Done."}]}}
`,
	".kiro/sessions/hash/sess_ide/session.json": `{"workspacePaths":["/shop"]}`,
	ideLog: `{"payload":{"type":"session_metadata"}}
{"role":"user","content":"fix it"}
{"payload":{"type":"assistant","operationType":"Reasoning","content":"hidden"}}
{"payload":{"type":"tool_call","toolCallId":"a","toolName":"fs_write","args":{"path":"a.go","text":"x"}}}
{"payload":{"type":"tool_call","toolCallId":"b","toolName":"delete_file","args":{"path":"interrupted"}}}
{"payload":{"type":"tool_result","toolCallId":"a","success":true}}
{"payload":{"type":"turn_end"}}
`,
	oldSession: `{"workspaceDirectory":"/shop","history":[
		{"message":{"role":"user","content":[{"type":"text","text":"fix it"}]}},
		{"message":{"role":"assistant","content":"On it."},"executionId":"kept"},
		{"message":{"role":"assistant","content":"On it."},"executionId":"pruned"}]}`,
	execution: `{"padding":"` + strings.Repeat("x", 990) + `","executionId":"kept","actions":[
		{"actionType":"replace","input":{"file":"a.go","originalContent":"x","modifiedContent":"y"}},
		{"actionType":"create","actionState":"Rejected","input":{"file":"denied"}},
		{"actionType":"say","output":{"message":"Done."}}]}`,
	chatFile: `{"executionId":"chat","chat":[{"role":"human","content":"<identity>You are Kiro"},{"role":"bot","content":"I will follow."},
		{"role":"human","content":"<kiro-ide-message>fix it</kiro-ide-message>"},{"role":"bot","content":"Done."}]}`,
}

const history = `{"conversation_id":"%","history":[
	{"user":{"content":{"Prompt":{"prompt":"fix it"}}},"assistant":{"ToolUse":{"tool_uses":[
		{"id":"a","name":"fs_read","args":{"operations":[{"mode":"Line","path":"a.go"},{"mode":"Directory","path":"."}]}},
		{"id":"b","name":"fs_write","args":{"command":"insert","path":"a.go","insert_line":2,"new_str":"y"}}]}}},
	[{"content":{"ToolUseResults":{"tool_use_results":[{"tool_use_id":"a","status":"Success"},{"tool_use_id":"b","status":"Success"}]}}},{"Response":{"content":"Done."}}]]}`

func newDatabase(t testing.TB, home string) *adaptertest.Owner {
	db := adaptertest.Open(t, filepath.Join(home, database),
		`CREATE TABLE conversations_v2 (key, conversation_id, value, created_at, updated_at); CREATE TABLE conversations (key, value)`)
	db.Exec(`INSERT INTO conversations_v2 VALUES ('/moved', 'db', '{"history":[]}', 1, 1), ('/shop', 'db', ?, 1, 2)`, history)
	db.Exec(`INSERT INTO conversations VALUES ('/shop', ?)`, strings.Replace(history, "%", "older-db", 1))
	return db
}

func newHome(t testing.TB) string {
	home := adaptertest.Home(t, files)
	newDatabase(t, home).Close()
	return home
}

func load(home string) *adaptertest.Store { return adaptertest.Load(kiro.New(adaptertest.Env(home))) }

func TestContract(t *testing.T) { adaptertest.Contract(t, kiro.New, newHome(t)) }

func TestEveryFormat(t *testing.T) {
	var (
		prompt  = model.Entry{Kind: model.EntryPrompt, Text: "fix it"}
		done    = model.Entry{Kind: model.EntryReply, Text: "Done."}
		turnEnd = model.Entry{Kind: model.EntryTurnEnd}
	)
	edit := func(edit model.Edit) model.Entry {
		edit.Path = "/shop/a.go"
		return model.Entry{Kind: model.EntryEdit, Edit: &edit}
	}
	fromDatabase := []model.Entry{
		prompt, {Kind: model.EntryRead, Text: "/shop/a.go"},
		edit(model.Edit{Op: model.OpModify, CallID: "b", Patches: []model.Patch{{Line: 3, New: "y"}}}), done, turnEnd,
	}
	store := load(newHome(t))
	for id, want := range map[string][]model.Entry{
		"cli": {
			{Kind: model.EntryPrompt, Time: time.Unix(1800000000, 0), Text: "fix it", Images: []model.Image{{MediaType: "image/gif", Data: []byte("GIF89a")}}},
			{Kind: model.EntryReply, Text: "I will edit."},
			{Kind: model.EntryCommand, Command: &model.Command{CallID: "c", Line: "make", Running: true}},
			edit(model.Edit{Op: model.OpModify, CallID: "a", Patches: []model.Patch{{Old: "x", New: "y"}}}),
			{Kind: model.EntryInjected, Text: "[agentsync] claimed"},
			{Kind: model.EntryCommand, Command: &model.Command{CallID: "c", Line: "make", Failed: true, Output: "no rule"}},
			done, turnEnd,
		},
		"sess_ide": {prompt, edit(model.Edit{Op: model.OpCreate, CallID: "a", After: new("x")}), turnEnd},
		"db":       fromDatabase,
		"older-db": fromDatabase,
		"old": {
			prompt, edit(model.Edit{Op: model.OpModify, Before: new("x"), After: new("y")}), done, turnEnd,
			{Kind: model.EntryReply, Text: "(Kiro has not kept this reply.)"}, turnEnd,
		},
		"chat": {prompt, done},
	} {
		session := store.Session(t, id)
		adaptertest.Equal(t, id, want, session.Entries)
		if session.Cwd != "/shop" && session.CwdKey != shopKey {
			t.Errorf("%s is in %q", id, session.Cwd)
		}
	}
}

func TestTheDescriptionChangesOnItsOwn(t *testing.T) {
	home := adaptertest.Home(t, files)
	store := load(home)
	adaptertest.Write(t, filepath.Join(home, ".kiro/sessions/cli/cli.json"), `{"title":"Renamed"}`)
	adaptertest.Write(t, filepath.Join(home, ".kiro/sessions/cli/unprompted.json"), `{}`)
	store.Refresh(kiro.New(adaptertest.Env(home)))
	adaptertest.Equal(t, "title", "Renamed", store.Session(t, "cli").Title)
	adaptertest.Equal(t, "problems", nil, store.Problems())
}

func TestAnEditIsPlacedWithoutTheDescription(t *testing.T) {
	log := strings.Replace(files[cliLog], `"a","status":"success"`, `"a","status":"success","content":[{"data":"Changed /my shop/a.go (1 line)."}]`, 1)
	edits := load(adaptertest.Home(t, map[string]string{cliLog: log})).Session(t, "cli").Edits()
	if len(edits) != 1 || edits[0].Path != "/my shop/a.go" {
		t.Errorf("the edits are %+v", edits)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	home := adaptertest.Home(t, map[string]string{cliLog: `{"kind":"Utterance"}` + "\n"})
	newDatabase(t, home).Exec(`INSERT INTO conversations_v2 VALUES ('/shop', 'bad', '{"hist', 1, 3); INSERT INTO conversations VALUES ('/worse', NULL)`)
	store := load(home)
	adaptertest.Equal(t, "sessions", 2, len(store.Sessions()))
	for _, want := range []string{"Utterance", "session bad", "session /worse"} {
		if problems := strings.Join(store.Problems(), "\n"); !strings.Contains(problems, want) {
			t.Errorf("%q is not in the problems:\n%s", want, problems)
		}
	}
}

func TestLocations(t *testing.T) {
	home := t.TempDir()
	for file, env := range map[string]adapters.Env{
		"Library/Application Support/kiro-cli/data.sqlite3":               {GOOS: "darwin"},
		"AppData/Roaming/Kiro/User/globalStorage/kiro.kiroagent/h/a.chat": {GOOS: "windows"},
		".kiro-server/data/User/globalStorage/kiro.kiroagent/h/a.chat":    {GOOS: "linux"},
		"moved/sessions/cli/a.jsonl":                                      {Vars: map[string]string{"KIRO_HOME": filepath.Join(home, "moved")}},
		"second/sessions/cli/a.jsonl":                                     {Location: filepath.Join(home, "second")},
	} {
		env.Home = home
		if _, ok := kiro.New(env).Claim(filepath.Join(home, file)); !ok {
			t.Errorf("%s is not claimed", file)
		}
	}
}

func FuzzCLILog(f *testing.F)     { adaptertest.Fuzz(f, kiro.New, newHome(f), cliLog) }
func FuzzIDELog(f *testing.F)     { adaptertest.Fuzz(f, kiro.New, newHome(f), ideLog) }
func FuzzOldSession(f *testing.F) { adaptertest.Fuzz(f, kiro.New, newHome(f), oldSession) }
func FuzzChatFile(f *testing.F)   { adaptertest.Fuzz(f, kiro.New, newHome(f), chatFile) }

func FuzzDatabaseAndExecution(f *testing.F) {
	f.Add(history)
	f.Add(files[execution])
	f.Fuzz(func(t *testing.T, content string) {
		home := adaptertest.Home(t, map[string]string{oldSession: files[oldSession], execution: content})
		newDatabase(t, home).Exec(`UPDATE conversations_v2 SET value = ?`, content)
		store := load(home)
		store.Refresh(kiro.New(adaptertest.Env(home)))
		adaptertest.Same(t, load(home), store)
	})
}

func TestRewindMakesAForkWhileItsParentLasts(t *testing.T) {
	const own = `{"kind":"Prompt","data":{"content":[{"kind":"text","data":"own"}],"meta":{"timestamp":1800000700}}}` + "\n"
	home := map[string]string{
		".kiro/sessions/cli/fork.json":  `{"parent_session_id":"cli","session_created_reason":"rewind","created_at":"2027-01-15T08:10:00Z"}`,
		".kiro/sessions/cli/fork.jsonl": files[cliLog] + own,
	}
	read := func() []string {
		fork := adaptertest.Load(kiro.New(adaptertest.Env(adaptertest.Home(t, home)))).Session(t, "fork")
		return append([]string{fork.ForkedFrom}, fork.Words()...)
	}
	adaptertest.Equal(t, "without the parent", []string{"", "fix it", "own"}, read())
	home[cliLog] = files[cliLog]
	adaptertest.Equal(t, "beside it", []string{"cli", "own"}, read())
}
