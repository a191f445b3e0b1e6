package acceptance

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

func listAll(h *testbed.Host) api.Listing { return testbed.JSON[api.Listing](h, "list", "--all") }

func promptsOf(h *testbed.Host, ref string) (prompts []string) {
	for _, round := range testbed.JSON[api.Transcript](h, "show", ref).Rounds {
		prompts = append(prompts, strings.TrimSpace(round.Prompt))
	}
	return prompts
}

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recording is what an expected.json says of a session.
type recording struct {
	ID, Cwd        string
	Prompts, Edits []string
	OwnPrompts     []string `json:"own_prompts"`
	OwnEdits       []string `json:"own_edits"`
	Images         int
}

func readBack(h *testbed.Host, id string) recording {
	shown := testbed.JSON[api.Transcript](h, "show", id)
	got := recording{ID: id, Cwd: shown.Session.Cwd}
	for _, round := range shown.Rounds {
		got.Prompts, got.Images = append(got.Prompts, strings.TrimSpace(round.Prompt)), got.Images+len(round.Images)
		for _, edit := range round.Edits {
			for _, path := range []string{edit.Path, edit.From} {
				// The recorded repository is not here, so each session's folder is its project.
				if path != "" && !filepath.IsAbs(path) {
					path = filepath.Join(got.Cwd, path)
				}
				if name, inside := strings.CutPrefix(path, "/home/dev/shop/"); inside {
					got.Edits = model.Union(got.Edits, name)
				}
			}
		}
	}
	slices.Sort(got.Edits)
	return got
}

func TestRecordedStoresReadAsExpected(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stores were recorded in Linux's locations")
	}
	for _, sample := range []string{"claude", "codex", "copilot", "gemini", "gemini/legacy", "opencode", "opencode/legacy", "qwen"} {
		t.Run(sample, func(t *testing.T) {
			ann := solo(t)
			mustSucceed(t, os.CopyFS(ann.Home, os.DirFS(filepath.Join(adaptertest.Sample(sample), "home"))))
			var expected struct{ Sessions []recording }
			mustSucceed(t, json.Unmarshal([]byte(ann.Read(filepath.Join(adaptertest.Sample(sample), "expected.json"))), &expected))
			listing := listAll(ann)
			adaptertest.Equal(t, "problems", nil, listing.Problems)
			adaptertest.Equal(t, "sessions", len(expected.Sessions), listing.Total)
			for _, want := range expected.Sessions {
				if want.OwnPrompts != nil {
					want.Prompts, want.Edits, want.OwnPrompts, want.OwnEdits = want.OwnPrompts, want.OwnEdits, nil, nil
				}
				got := readBack(ann, want.ID)
				if sample == "gemini/legacy" { // it has only a hash of a folder that is not here
					got.Cwd = want.Cwd
				}
				adaptertest.Equal(t, "session", want, got)
			}
			testbed.WantText(t, ann.Run("doctor"), "this run changed none of")
		})
	}
}

const ownAgent = `
[[agents]]
name = "mine"
[agents.jsonl]
glob = "~/logs/**/*.jsonl"
cwd = "cwd"
time = "time"
session = "id"
[[agents.jsonl.records]]
kind = "prompt"
text = "said"
images = "image"
`

func said(h *testbed.Host, id, words string) string {
	return fmt.Sprintf(`{"id":%q,"cwd":%q,"time":"2026-01-02T03:04:05Z","said":%q}`+"\n", id, h.Dir, words)
}

func TestStoreIsFollowedThroughItsChanges(t *testing.T) {
	for _, poll := range []bool{false, true} {
		t.Run(fmt.Sprint("poll=", poll), func(t *testing.T) {
			ann := solo(t)
			ann.Configure(fmt.Sprintf("[node]\npoll = %t\n%s", poll, ownAgent))
			wantPrompts := func(when string, want ...string) {
				t.Helper()
				adaptertest.Equal(t, when, want, promptsOf(ann, "mine:s"))
			}
			adaptertest.Equal(t, "before the store exists", 0, listAll(ann).Total)

			log, second := filepath.Join(ann.Home, "logs", "a", "log.jsonl"), said(ann, "s", "two")
			ann.Write(log, said(ann, "s", "one")+second[:20])
			wantPrompts("with half a line", "one")
			adaptertest.Append(t, log, second[20:])
			wantPrompts("with the line completed", "one", "two")

			moved := filepath.Join(ann.Home, "logs", "b", "log.jsonl")
			mustSucceed(t, os.Rename(filepath.Dir(log), filepath.Dir(moved)))
			adaptertest.Append(t, moved, said(ann, "s", "three"))
			wantPrompts("after a move", "one", "two", "three")

			ann.Run("node", "stop")
			adaptertest.Append(t, moved, said(ann, "s", "four"))
			wantPrompts("after a restart", "one", "two", "three", "four")

			ann.Write(moved+".new", said(ann, "s", strings.Repeat("longer", 100)))
			mustSucceed(t, os.Rename(moved+".new", moved))
			wantPrompts("after a replacement", strings.Repeat("longer", 100))

			mustSucceed(t, os.Remove(moved))
			adaptertest.Equal(t, "after a deletion", api.Listing{}, listAll(ann))
		})
	}
}

func TestASessionUnderAHashIsFoundFromItsSubfolder(t *testing.T) {
	ann := solo(t)
	ann.Write("web/index.html", "")
	ann.Run("list")
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(filepath.Join(ann.Dir, "web"))))
	ann.Write(filepath.Join(ann.Home, ".gemini", "tmp", hash, "chats", "session-1.json"), `{"sessionId":"hashed","projectHash":"`+hash+
		`","messages":[{"id":"1","timestamp":"2026-01-01T00:00:00Z","type":"user","content":"Hello."}]}`)
	testbed.WantText(t, ann.In("shop/web").Run("list", "--json"), "gemini:hashed")
}

func TestEditsReachTailWithoutACommand(t *testing.T) {
	for _, poll := range []bool{false, true} {
		t.Run(fmt.Sprint("poll=", poll), func(t *testing.T) {
			ann := solo(t)
			ann.Configure(fmt.Sprintf("[node]\npoll = %t\n", poll))
			ann.Run("list")
			printed := ann.Start("tail", "--since", "1h", "--json")
			for _, name := range []string{"first.go", "second.go"} {
				ann.Unhooked("claude", "Add a file.").Write(name, "package shop\n")
				testbed.Eventually(t, name, func() bool { return strings.Contains(printed(), name) })
			}
		})
	}
}

func TestBadSourcesAreProblemsAndHideNothing(t *testing.T) {
	ann := solo(t)
	ann.Configure(ownAgent)
	logs, huge := filepath.Join(ann.Home, "logs"), strings.Repeat("x", 15<<20)
	ann.Write(filepath.Join(logs, "corrupt.jsonl"), said(ann, "corrupt", "one")+"{\"said\": oops\n"+said(ann, "corrupt", "two"))
	ann.Write(filepath.Join(logs, "huge.jsonl"), said(ann, "huge", huge)+said(ann, "huge", "after"))
	ann.Write(filepath.Join(logs, "foreign.jsonl"), strings.Repeat(`{"other":"format"}`+"\n", 100))
	ann.Write(filepath.Join(logs, "folder.jsonl", "inner.jsonl"), said(ann, "inner", "one"))
	locked := filepath.Join(logs, "locked.jsonl")
	want := []string{"corrupt.jsonl", "foreign.jsonl"}
	if os.Geteuid() > 0 {
		mustSucceed(t, os.WriteFile(locked, []byte(said(ann, "locked", "one")), 0))
		want = append(want, "locked.jsonl")
	}
	ann.Write(filepath.Join(ann.Home, ".local", "share", "opencode", "opencode.db"), strings.Repeat("not a database", 1000))

	var reported []string
	for _, problem := range listAll(ann).Problems {
		reported = append(reported, filepath.Base(problem.Path))
	}
	adaptertest.Equal(t, "problems", append(want, "opencode.db"), reported)
	adaptertest.Equal(t, "around a corrupt line", []string{"one", "two"}, promptsOf(ann, "mine:corrupt"))
	adaptertest.Equal(t, "in a folder that is named like a source", []string{"one"}, promptsOf(ann, "mine:inner"))
	if !slices.Equal(promptsOf(ann, "mine:huge"), []string{huge, "after"}) {
		t.Error("the 15 MB line, or the next, was misread")
	}
}

func TestWrongSettingsNameTheirLine(t *testing.T) {
	ann := solo(t)
	for settings, want := range map[string]string{
		"[index]\nexclude_agents = [\"nobody\"]":                              "line 2: exclude_agents",
		"[[agents]]\nformat = \"claude\"":                                     "line 1: an agent needs a name",
		ownAgent + "[[agents]]\nname = \"b\"\nformat = \"x\"\nlocation='~/b'": "line 15: agent \"b\": unknown format",
		ownAgent + "[[agents.jsonl.records]]\nkind = \"edit\"":                "line 13: agent \"mine\": entry 2",
		ownAgent + "txet = \"a\"":                                             "line 13: unknown key",
		strings.Replace(ownAgent, "~/logs", "logs", 1):                        "line 5: agent \"mine\": the glob",
	} {
		ann.Configure(settings)
		wantFailure(t, ann.Try("list"), 1, "config.toml, "+want)
	}
}
