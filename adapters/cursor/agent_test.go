package cursor_test

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/cursor"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const transcripts = ".cursor/projects/home-dev-my-shop/agent-transcripts/"

var transcriptFiles = map[string]string{
	transcripts + "c/c.jsonl": `{"role":"user","message":{"content":[{"type":"text","text":"<user_info>OS: linux</user_info>"}]}}
{"role":"user","message":{"content":[{"type":"text","text":"<image_files>\n1. /pics/a b.png\n</image_files>\n<timestamp>Sunday, Aug 2, 2026, 3:51 AM (UTC-7)</timestamp>\n<user_query>\nfix it\n</user_query>\n[agentsync] alert"}]}}
{"role":"assistant","message":{"content":[{"type":"text","text":"[REDACTED]"},{"type":"tool_use","name":"Read","input":{"path":"/home/dev/my_shop/cart/a.go"}}]}}
{"role":"assistant","message":{"content":[{"type":"tool_use","name":"TodoWrite","input":{"todos":[{"id":"1","content":"fix","status":"pending"}]}}]}}
{"role":"assistant","message":{"content":[{"type":"tool_use","name":"ApplyPatch","input":"*** Begin Patch\n*** Delete File: b.go\n*** End Patch"}]}}
{"role":"assistant","message":{"content":[{"type":"text","text":"Done.\n\n[REDACTED]"},{"type":"tool_use","name":"TodoWrite","input":{"merge":true,"todos":[{"id":"1","status":"completed"}]}}]}}
{"type":"turn_ended","status":"success"}
`,
	transcripts + "c/subagents/child.jsonl": `{"role":"user","message":{"content":[{"type":"text","text":"<user_query>a task</user_query>"}]}}
{"role":"assistant","message":{"content":[{"type":"tool_use","name":"Write","input":{"path":"/home/dev/my_shop/c.go","contents":""}}]}}
`,
	transcripts + "old.txt": "user:\n<user_query>\nin text\n</user_query>\n\nassistant:\nSure.\n[Thinking] hidden\n[Tool call] Delete\n  path: /home/dev/my_shop/d.go\n[Tool result] Delete\n",
}

// writeChat writes a CLI store in the folder of the project /shop.
func writeChat(t testing.TB, home, id string, messages ...string) *adaptertest.Owner {
	key := cursor.New(adapters.Env{}).(adapters.Locator).Keys("/shop")[1]
	store := adaptertest.Open(t, filepath.Join(home, ".cursor/chats", key, id, "store.db"),
		`CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB); CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)`)
	root := []byte{0x10, 0x96, 0x01} // a field of another kind
	for _, message := range messages {
		sum := sha256.Sum256([]byte(message))
		store.Exec(`INSERT OR IGNORE INTO blobs VALUES (?, ?)`, hex.EncodeToString(sum[:]), []byte(message))
		root = append(append(root, 0x0a, sha256.Size), sum[:]...)
	}
	store.Exec(`INSERT INTO blobs VALUES ('root', ?)`, root)
	store.Exec(`INSERT INTO meta VALUES ('0', hex('{"name":"A chat","latestRootBlobId":"root"}'))`)
	return store
}

var chatMessages = []string{
	`{"role":"system","content":"You are an agent."}`,
	`{"role":"user","content":"<user_info>\nWorkspace Path: /shop\n</user_info>"}`,
	`{"role":"user","content":[{"type":"text","text":"<user_query>\nfrom the CLI\n</user_query>"}]}`,
	`{"role":"assistant","content":[{"type":"tool-call","toolCallId":"1","toolName":"Delete","args":{"path":"a"}},
		{"type":"tool-call","toolCallId":"2","toolName":"Delete","args":{"path":"b"}},
		{"type":"tool-call","toolCallId":"3","toolName":"Shell","args":{"command":"make"}}]}`,
	`{"role":"tool","content":[{"toolCallId":"1","result":"Deleted"}]}`,
	`{"role":"tool","content":[{"toolCallId":"2","result":"Error: no such file"},{"toolCallId":"3","result":"Exit code: 2"}]}`,
	`{"role":"assistant","content":[{"type":"reasoning","text":"hidden"},{"type":"text","text":"Done."}]}`,
}

func TestContract(t *testing.T) {
	e := newEditor(t)
	e.compose("e", inShop, asks("hello"), says("hi"))
	e.Close()
	writeChat(t, e.home, "cli", chatMessages...).Close()
	for name, content := range transcriptFiles {
		adaptertest.Write(t, filepath.Join(e.home, name), content)
	}
	adaptertest.Contract(t, cursor.New, e.home)
}

func TestTranscripts(t *testing.T) {
	adapter := cursor.New(adaptertest.Env(adaptertest.Home(t, transcriptFiles)))
	store := adaptertest.Load(adapter)
	session, asked := store.Session(t, "c"), time.Date(2026, 8, 2, 10, 51, 0, 0, time.UTC)
	adaptertest.Equal(t, "entries", []model.Entry{
		{Kind: model.EntryPrompt, Time: asked, Text: "fix it", Images: []model.Image{{MediaType: "image/png", Path: "/pics/a b.png"}}},
		{Kind: model.EntryInjected, Time: asked, Text: "[agentsync] alert"},
		{Kind: model.EntryRead, Text: "/home/dev/my_shop/cart/a.go"},
		{Kind: model.EntryEdit, Edit: &model.Edit{Path: "/home/dev/my_shop/b.go", Op: model.OpDelete}},
		{Kind: model.EntryReply, Text: "Done."}, {Kind: model.EntryTurnEnd},
	}, session.Entries)
	adaptertest.Equal(t, "folder", "/home/dev/my_shop", session.Cwd)
	adaptertest.Equal(t, "the key is the folder's", true, slices.Contains(adapter.(adapters.Locator).Keys(session.Cwd), session.CwdKey))
	adaptertest.Equal(t, "to-dos", []model.Todo{{Text: "fix", Done: true}}, session.Todos)
	adaptertest.Equal(t, "the subagent", []model.Entry{
		{Kind: model.EntryEdit, Edit: &model.Edit{Path: "/home/dev/my_shop/c.go", Op: model.OpCreate, After: new("")}},
	}, session.Subagents[0].Entries)
	adaptertest.Equal(t, "the text layout", []model.Entry{
		{Kind: model.EntryPrompt, Text: "in text"}, {Kind: model.EntryReply, Text: "Sure."},
		{Kind: model.EntryEdit, Edit: &model.Edit{Path: "/home/dev/my_shop/d.go", Op: model.OpDelete}},
	}, store.Session(t, "old").Entries)
}

func TestTranscriptInAnUnknownFormIsAProblem(t *testing.T) {
	home := adaptertest.Home(t, map[string]string{transcripts + "c.jsonl": `{"speaker":"person"}` + "\n"})
	adaptertest.Equal(t, "problems", 1, len(adaptertest.Load(cursor.New(adaptertest.Env(home))).Problems()))
}

func TestCLIStore(t *testing.T) {
	home := t.TempDir()
	writeChat(t, home, "c", chatMessages...)
	adapter := cursor.New(adaptertest.Env(home))
	session := adaptertest.Load(adapter).Session(t, "c")
	adaptertest.Equal(t, "words", []string{"A chat", "/shop", "from the CLI", "Done."},
		slices.Concat([]string{session.Title, session.Cwd}, session.Texts(model.EntryPrompt), session.Texts(model.EntryReply)))
	adaptertest.Equal(t, "edits", []model.Edit{{Path: "/shop/a", Op: model.OpDelete, CallID: "1"}}, session.Edits())
	adaptertest.Equal(t, "commands", []model.Command{{CallID: "3", Line: "make", Failed: true, Output: "Exit code: 2"}}, session.Commands())
	adaptertest.Equal(t, "resuming it", []string{"cursor-agent", "--resume", "c"}, adapter.(adapters.Launcher).Resume("c"))
	adaptertest.Equal(t, "resuming the editor's", nil, adapter.(adapters.Launcher).Resume("e"))
}

func TestTheFullestStoreWins(t *testing.T) {
	e := newEditor(t)
	adaptertest.Write(t, filepath.Join(e.home, transcripts, "c/c.jsonl"), transcriptFiles[transcripts+"c/c.jsonl"])
	writeChat(t, e.home, "c", chatMessages...)
	adaptertest.Equal(t, "of two", []string{"from the CLI"}, e.read().Texts(model.EntryPrompt))
	e.compose("c", inShop, asks("from the editor"))
	adaptertest.Equal(t, "of three", []string{"from the editor"}, e.read().Texts(model.EntryPrompt))
}

func TestLocations(t *testing.T) {
	home := t.TempDir()
	for file, env := range map[string]adapters.Env{
		"Library/Application Support/Cursor/User/globalStorage/state.vscdb": {GOOS: "darwin"},
		"AppData/Roaming/Cursor/User/globalStorage/state.vscdb":             {GOOS: "windows"},
		"dot/acp-sessions/c/store.db":                                       {Vars: map[string]string{"CURSOR_CONFIG_DIR": filepath.Join(home, "dot")}},
		"second/User/globalStorage/state.vscdb":                             {Location: filepath.Join(home, "second")},
	} {
		env.Home = home
		want := filepath.Join(home, file)
		if got, ok := cursor.New(env).Claim(want + "-wal"); !ok || got != want {
			t.Errorf("the log of %s is claimed for %q, %v", file, got, ok)
		}
	}
}

func FuzzTranscript(f *testing.F) {
	adaptertest.Fuzz(f, cursor.New, adaptertest.Home(f, transcriptFiles), transcripts+"c/c.jsonl")
}

func FuzzTextTranscript(f *testing.F) {
	adaptertest.Fuzz(f, cursor.New, adaptertest.Home(f, transcriptFiles), transcripts+"c.txt")
}

func FuzzCLIStore(f *testing.F) {
	f.Add(chatMessages[3], chatMessages[5], []byte{0x10, 0x01, 0x1a, 0x01, 0x00})
	f.Fuzz(func(t *testing.T, first, second string, rootEnd []byte) {
		e := newEditor(t)
		writeChat(t, e.home, "c", first, second).Exec(`UPDATE blobs SET data = CAST(data || ifnull(?, '') AS BLOB) WHERE id = 'root'`, rootEnd)
		e.store.Refresh(e.adapter)
		e.read()
	})
}
