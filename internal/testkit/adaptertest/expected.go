package adaptertest

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/model"
)

// sampleRepository is where the recorded sessions worked.
const sampleRepository = "/home/dev/shop/"

// expectation is one session of an expected.json. A fork that copied its
// parent's history has what is its own in OwnPrompts and OwnEdits.
type expectation struct {
	ID            string   `json:"id"`
	Cwd           string   `json:"cwd"`
	Prompts       []string `json:"prompts"`
	Edits         []string `json:"edits"`
	Images        int      `json:"images"`
	SubagentEdits []string `json:"subagent_edits"`
	ForkedFrom    string   `json:"forked_from"`
	OwnPrompts    []string `json:"own_prompts"`
	OwnEdits      []string `json:"own_edits"`
}

// Expected checks that the home folder in a sample reads as the expected.json
// beside it says, and returns the store for closer checks.
func Expected(t *testing.T, construct Constructor, sample string) *Store {
	t.Helper()
	var file struct{ Sessions []expectation }
	must(t, json.Unmarshal([]byte(contentOf(t, filepath.Join(sample, "expected.json"))), &file))
	adapter := construct(Env(CopyHome(t, filepath.Join(sample, "home"))))
	store := Load(adapter)
	Equal(t, "problems", nil, store.Problems())
	unlisted := store.Sessions()
	for _, want := range file.Sessions {
		delete(unlisted, want.ID)
		session := store.Session(t, want.ID)
		if locator, ok := adapter.(interface{ Keys(string) []string }); ok && session.Cwd == "" &&
			slices.Contains(locator.Keys(want.Cwd), session.CwdKey) {
			session.Cwd = want.Cwd
		}
		got := describe(session)
		if want.OwnPrompts != nil {
			want.Prompts, want.Edits, want.OwnPrompts, want.OwnEdits = want.OwnPrompts, want.OwnEdits, nil, nil
		}
		if want.SubagentEdits == nil {
			got.SubagentEdits = nil
		}
		Equal(t, "session "+want.ID, want, got)
	}
	Equal(t, "sessions that are not expected", nil, slices.Sorted(maps.Keys(unlisted)))
	return store
}

func describe(session Session) expectation {
	got := expectation{
		ID:            session.ID.Session,
		Cwd:           filepath.ToSlash(session.Cwd),
		ForkedFrom:    session.ForkedFrom,
		Edits:         editedFiles(append(session.Subagents, session.Thread)),
		SubagentEdits: editedFiles(session.Subagents),
	}
	for _, prompt := range session.Of(model.EntryPrompt) {
		got.Prompts = append(got.Prompts, strings.TrimSpace(prompt.Text))
		got.Images += len(prompt.Images)
	}
	return got
}

func editedFiles(threads []Thread) []string {
	files := map[string]bool{}
	for _, thread := range threads {
		for _, edit := range thread.Edits() {
			for _, path := range []string{edit.Path, edit.From} {
				if name, inside := strings.CutPrefix(filepath.ToSlash(path), sampleRepository); inside {
					files[name] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(files))
}
