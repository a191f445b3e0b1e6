package opencode_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/opencode"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const (
	dataDir     = ".local/share/opencode"
	mainSession = "ses_d5366136dffeBGEkVRrVLU30Rl"
	treeSession = "ses_d5359c2a3ffeMFdJ0ZwoXK8Hp0"
)

var (
	sample     = adaptertest.Sample("opencode")
	treeSample = filepath.Join(sample, "legacy")
)

func TestContract(t *testing.T) {
	t.Run("database", func(t *testing.T) { adaptertest.Contract(t, opencode.New, filepath.Join(sample, "home")) })
	t.Run("tree", func(t *testing.T) { adaptertest.Contract(t, opencode.New, filepath.Join(treeSample, "home")) })
}

func TestRecordedDatabase(t *testing.T) {
	session := adaptertest.Expected(t, opencode.New, sample).Session(t, mainSession)
	adaptertest.Equal(t, "title", "Fix cart total", session.Title)
	adaptertest.Equal(t, "to-dos", []model.Todo{{Text: "Fix Cart.Total", Done: true}, {Text: "Add Discount", Done: true}, {Text: "Write tests"}}, session.Todos)
	adaptertest.Equal(t, "patches", []model.Patch{{Old: "\t\tsum += it.Price\n", New: "\t\tsum += it.Price * it.Qty\n"}}, session.Edits()[0].Patches)
	adaptertest.Equal(t, "operation of a write", model.OpCreate, session.Edits()[1].Op)
	adaptertest.Equal(t, "command", "sed -i 's/19/20/' cart/tax.go", session.Commands()[0].Line)
	adaptertest.Equal(t, "first read", "/home/dev/shop/cart/cart.go", session.Texts(model.EntryRead)[0])
	adaptertest.Equal(t, "turn ends", 3, len(session.Of(model.EntryTurnEnd)))
	adaptertest.Equal(t, "compactions", 1, len(session.Of(model.EntryCompaction)))
	adaptertest.Equal(t, "a subagent's prompts", nil, session.Subagents[0].Of(model.EntryPrompt))
}

func TestRecordedTree(t *testing.T) {
	session := adaptertest.Expected(t, opencode.New, treeSample).Session(t, treeSession)
	adaptertest.Equal(t, "placeholder title", "", session.Title)
	if edit := session.Edits()[0]; edit.Before == nil || edit.After == nil || *edit.Before == *edit.After {
		t.Errorf("the edit lacks the whole file: %+v", edit)
	}
}

// live is a copy of the recorded database, held open as OpenCode holds it, with
// an empty session "s" and a store that follows it.
type live struct {
	*adaptertest.Owner
	t       *testing.T
	adapter adapters.Adapter
	store   adaptertest.Store
	clock   int64
}

func newLive(t *testing.T) *live {
	home := adaptertest.CopyHome(t, filepath.Join(sample, "home"))
	l := &live{t: t, adapter: opencode.New(adaptertest.Env(home)), clock: 1800000000000}
	l.Owner = adaptertest.Open(t, filepath.Join(home, dataDir, "opencode.db"))
	l.session("s")
	return l
}

func (l *live) session(id string) {
	l.Exec(`INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
		VALUES (?1, 'p', '', '/repo', 'Title', '', ?2, ?2)`, id, l.clock)
}

// message adds or replaces a message of session "s".
func (l *live) message(id, data string, parts ...string) {
	l.clock++
	l.Exec(`INSERT INTO message VALUES (?1, 's', ?2, ?2, ?3) ON CONFLICT DO UPDATE SET time_updated = ?2, data = ?3`, id, l.clock, data)
	for i, part := range parts {
		l.Exec(`INSERT INTO part VALUES (?1, ?2, 's', ?3, ?3, ?4) ON CONFLICT DO UPDATE SET time_updated = ?3, data = ?4`,
			fmt.Sprint(id, "_", i), id, l.clock, part)
	}
}

// read returns session "s", and checks that following gave what a fresh read does.
func (l *live) read() adaptertest.Session {
	l.t.Helper()
	l.store.Refresh(l.adapter)
	adaptertest.Same(l.t, adaptertest.Load(l.adapter), &l.store)
	return l.store.Sessions()["s"]
}

const (
	user      = `{"role":"user"}`
	assistant = `{"role":"assistant"}`
)

func text(words string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, words) }

func TestRowsThatChangeInPlace(t *testing.T) {
	l := newLive(t)
	l.message("m1", user, text("run the tests"))
	l.message("m2", assistant, `{"type":"tool","tool":"bash","callID":"c","state":{"status":"running","input":{"command":"make"}}}`)
	adaptertest.Equal(t, "while running", []model.Command{{CallID: "c", Line: "make", Running: true}}, l.read().Commands())

	l.message("m2", `{"role":"assistant","error":{"name":"MessageAbortedError"}}`,
		`{"type":"tool","tool":"bash","callID":"c","state":{"status":"completed","input":{"command":"make"},"output":"no rule","metadata":{"exit":2}}}`)
	session := l.read()
	adaptertest.Equal(t, "afterwards", []model.Command{{CallID: "c", Line: "make", Failed: true, Output: "no rule"}}, session.Commands())
	adaptertest.Equal(t, "turn ends", 1, len(session.Of(model.EntryTurnEnd)))

	l.message("m3", user, text("undone"))
	l.read()
	l.Exec(`UPDATE session SET revert = '{"messageID":"m3"}' WHERE id = 's'`)
	adaptertest.Equal(t, "after /undo", []string{"run the tests"}, l.read().Texts(model.EntryPrompt))

	l.Exec(`DELETE FROM session WHERE id = 's'`)
	adaptertest.Equal(t, "after deletion", nil, l.read().Entries)
}

func TestOnlyThePersonsWordsArePrompts(t *testing.T) {
	l := newLive(t)
	l.message("m1", user, `{"type":"text","synthetic":true,"text":"file content"}`, text(`"a" and "b"`),
		`{"type":"text","synthetic":true,"text":"[agentsync] at a prompt"}`)
	l.message("m2", user, text("[agentsync] wake up"))
	l.message("m3", assistant, `{"type":"tool","tool":"grep","state":{"status":"completed","output":"found\n\n[agentsync] after a tool"}}`)
	l.message("m4", user, `{"type":"file","mime":"image/png","filename":"bug.png","url":"data:image/png;base64,AAEC"}`)
	session := l.read()
	adaptertest.Equal(t, "prompts", []string{`"a" and "b"`, "[bug.png]"}, session.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "injected", []string{"[agentsync] at a prompt", "[agentsync] wake up", "[agentsync] after a tool"}, session.Texts(model.EntryInjected))
}

func TestOrderIsByTimeNotByRow(t *testing.T) {
	l := newLive(t)
	l.message("m1", user, text("second"))
	l.message("m2", user, text("first"))
	l.Exec(`UPDATE message SET time_created = time_created + 5 WHERE id = 'm1'`)
	adaptertest.Equal(t, "prompts", []string{"first", "second"}, l.read().Texts(model.EntryPrompt))
}

func TestABadRowHidesNoOther(t *testing.T) {
	l := newLive(t)
	l.message("m1", user, `{"type":"te`, text("kept"))
	l.message("m2", "\x00", text("lost"))
	l.message("m3", user, text(strings.Repeat("long ", 3<<20)))
	adaptertest.Equal(t, "prompts", 2, len(l.read().Of(model.EntryPrompt)))
	adaptertest.Equal(t, "problems", []string{
		"opencode.db: session s: part 1 of message m1 is not readable as JSON",
		"opencode.db: session s: message m2 has no known role",
	}, l.store.Problems())
}

func TestUnknownFormatsAreProblems(t *testing.T) {
	for want, change := range map[string]string{
		"none in a known form": `UPDATE part SET data = '{"type":"new"}'`,
		"no session, message":  `ALTER TABLE part RENAME TO piece`,
	} {
		l := newLive(t)
		l.Exec(change)
		if problems := adaptertest.Load(l.adapter).Problems(); len(problems) != 1 || !strings.Contains(problems[0], want) {
			t.Errorf("after %s, the problems are %q", change, problems)
		}
	}
}

func TestOptionalTablesMayBeAbsent(t *testing.T) {
	l := newLive(t)
	l.Exec(`DROP TABLE todo; DROP TABLE event; DROP TABLE event_sequence; DROP TABLE session_message; ALTER TABLE session DROP COLUMN revert`)
	l.read()
	l.message("m1", user, text("hello"))
	adaptertest.Equal(t, "prompts", []string{"hello"}, l.read().Texts(model.EntryPrompt))
	adaptertest.Equal(t, "problems", nil, l.store.Problems())
}

func TestTheDatabaseOutranksTheTreeItWasMigratedFrom(t *testing.T) {
	l := newLive(t)
	l.message("m1", user, text("current"))
	storage := filepath.Join(filepath.Dir(l.Path), "storage")
	for id, created := range map[string]int{"s": 1, "fork": 5} {
		adaptertest.Write(t, filepath.Join(storage, "session/p", id+".json"), fmt.Sprintf(`{"id":%q,"time":{"created":%d}}`, id, created))
		adaptertest.Write(t, filepath.Join(storage, "message", id, "a.json"), `{"role":"user","time":{"created":2}}`)
		adaptertest.Write(t, filepath.Join(storage, "message", id, "b.json"), `{"role":"user","time":{"created":6}}`)
	}
	adaptertest.Write(t, filepath.Join(storage, "part/a/1.json"), text("inherited"))
	adaptertest.Write(t, filepath.Join(storage, "part/b/1.json"), text("later"))
	adaptertest.Equal(t, "prompts", []string{"current"}, l.read().Texts(model.EntryPrompt))
	fork := l.store.Session(t, "fork")
	adaptertest.Equal(t, "the fork", []string{"s", "later"}, append([]string{fork.ForkedFrom}, fork.Texts(model.EntryPrompt)...))
}

func TestLocations(t *testing.T) {
	home := t.TempDir()
	for file, env := range map[string]adapters.Env{
		dataDir + "/opencode.db":      {GOOS: "windows"},
		dataDir + "/opencode-beta.db": {GOOS: "darwin"},
		dataDir + "/other.db":         {Vars: map[string]string{"OPENCODE_DB": "other.db"}},
		"any/where.db":                {Vars: map[string]string{"OPENCODE_DB": filepath.Join(home, "any/where.db")}},
		"xdg/opencode/opencode.db":    {Vars: map[string]string{"XDG_DATA_HOME": filepath.Join(home, "xdg")}},
		"second/opencode.db":          {Location: filepath.Join(home, "second")},
	} {
		env.Home = home
		want := filepath.Join(home, file)
		if got, ok := opencode.New(env).Claim(want + "-wal"); !ok || got != want {
			t.Errorf("the log of %s is claimed for %q, %v", file, got, ok)
		}
	}
}
