package custom_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"agentsync/adapters"
	"agentsync/adapters/custom"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const logFile = ".acme/logs/named.jsonl"

var home, _ = filepath.Abs("testdata/home")

func build(env adapters.Env, settings string) (adapters.Adapter, error) {
	format := custom.Format{Name: "acme"}
	if err := toml.NewDecoder(strings.NewReader(settings)).DisallowUnknownFields().Decode(&format); err != nil {
		return nil, err
	}
	return custom.New(env, format)
}

// acme constructs the adapter that testdata/format.toml describes, after some replacements.
func acme(t testing.TB, replacements ...string) adaptertest.Constructor {
	settings, err := os.ReadFile("testdata/format.toml")
	if err != nil {
		t.Fatal(err)
	}
	return func(env adapters.Env) adapters.Adapter {
		adapter, err := build(env, strings.NewReplacer(replacements...).Replace(string(settings)))
		if err != nil {
			t.Fatal(err)
		}
		return adapter
	}
}

func TestContract(t *testing.T) { adaptertest.Contract(t, acme(t), home) }

func TestRulesTurnRecordsIntoEntries(t *testing.T) {
	store := adaptertest.Load(acme(t)(adaptertest.Env(home)))
	s := store.Session(t, "one")
	adaptertest.Equal(t, "thread", model.Thread{
		ID: s.ID, Cwd: "/shop", Title: "Tax rate", Started: time.Unix(1770000000, 0), Updated: time.Unix(1770000005, 0),
	}, s.Thread.Thread)
	adaptertest.Equal(t, "prompts", []string{"Raise the tax."}, s.Texts(model.EntryPrompt))
	adaptertest.Equal(t, "pictures", []model.Image{{MediaType: "image/gif", Data: []byte("GIF")}, {MediaType: "image/png", Path: "/shop/bug.png"}}, s.Entries[0].Images)
	adaptertest.Equal(t, "replies", []string{"On it."}, s.Texts(model.EntryReply))
	adaptertest.Equal(t, "edits", []model.Edit{{Path: "/shop/tax.go", Op: model.OpModify, CallID: "1", Patches: []model.Patch{{Old: "19", New: "20"}}}}, s.Edits())
	adaptertest.Equal(t, "commands", []model.Command{{Line: "go test"}}, s.Commands())
	adaptertest.Equal(t, "subagent", []model.Entry{
		{Kind: model.EntryEdit, Edit: &model.Edit{Path: "/shop/new.go", Op: model.OpCreate, After: new("package tax")}},
	}, s.Subagents[0].Entries)
	adaptertest.Equal(t, "second session", []string{"Another session."}, store.Session(t, "two").Texts(model.EntryPrompt))
}

func TestSessionIsNamedAfterItsFile(t *testing.T) {
	dir := adaptertest.Home(t, map[string]string{logFile: `{"message":{"role":"user","content":"Hi"}}` + "\n" + `{"type":"created","file":"a.go"}` + "\n"})
	store := adaptertest.Load(acme(t)(adaptertest.Env(dir)))
	adaptertest.Equal(t, "prompts", []string{"Hi"}, store.Session(t, "named").Texts(model.EntryPrompt))
	adaptertest.Equal(t, "problems", []string{"named.jsonl: line 2: a change's path is missing, or is relative while the session has no cwd"}, store.Problems())
}

func TestFilesOfOneNameAreTwoSessionsWithUsableIDs(t *testing.T) {
	const prompt = `{"message":{"role":"user","content":"Hi"}}` + "\n"
	dir := adaptertest.Home(t, map[string]string{".acme/logs/a/log.jsonl": prompt, ".acme/logs/b c/log.jsonl": prompt})
	store := adaptertest.Load(acme(t)(adaptertest.Env(dir)))
	for _, id := range []string{"a-log", "b-c-log"} {
		adaptertest.Equal(t, id, []string{"Hi"}, store.Session(t, id).Texts(model.EntryPrompt))
	}
}

func TestWrongFieldPathIsAProblemUntilItIsCorrected(t *testing.T) {
	store := adaptertest.Load(acme(t, `"user"`, `"human"`, `"worker"`, `"none"`)(adaptertest.Env(home)))
	if problems := store.Problems(); len(problems) != 1 || !strings.Contains(problems[0], `kind = "prompt"`) {
		t.Errorf("got %q", problems)
	}
	corrected := acme(t)(adaptertest.Env(home))
	store.Refresh(corrected)
	adaptertest.Same(t, adaptertest.Load(corrected), store)
}

func TestGlobRelativeToTheLocation(t *testing.T) {
	env := adapters.Env{Location: filepath.Join(home, ".acme")}
	adaptertest.Equal(t, "sources", 1, len(adaptertest.Sources(acme(t, "~/.acme/logs/**", "logs/*")(env))))
}

func TestMistakesAreNamed(t *testing.T) {
	const glob, prompt = "glob = '~/a/*.jsonl'\n", "[[records]]\nkind = 'prompt'\ntext = 't'\n"
	for settings, want := range map[string]string{
		prompt:                                "glob is missing",
		"glob = 'a/*.jsonl'\n" + prompt:       "must be absolute",
		"glob = '~/**/*.jsonl'\n" + prompt:    "a folder of the agent's own",
		"glob = '~/a/[x'\n" + prompt:          "not a pattern",
		glob:                                  `kind = "prompt"`,
		glob + "[[records]]\nkind = 'promt'":  `unknown kind "promt"`,
		glob + "[[records]]\nkind = 'prompt'": "needs the key text",
		glob + prompt + "path = 'p'":          "takes no key path",
		glob + prompt + "[[records]]\nkind = 'delete'\npath = 'p'\nid = 'i'": `entry 2 of records has an id`,
	} {
		if _, err := build(adaptertest.Env(home), settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", settings, err, want)
		}
	}
}

func FuzzLog(f *testing.F) { adaptertest.Fuzz(f, acme(f), home, logFile) }
