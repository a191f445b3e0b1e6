package adaptertest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"agentsync/adapters"
	"agentsync/internal/model"
)

// Contract checks what every adapter must do, on copies of a home folder that
// holds a sound store. Files named *.jsonl are taken to grow by appending.
func Contract(t *testing.T, construct Constructor, home string) {
	for _, check := range []struct {
		name string
		run  func(t *testing.T, adapter adapters.Adapter, home string)
	}{
		{"entries are well formed", checkWellFormed},
		{"the store is untouched", checkUntouched},
		{"a second read adds nothing", checkSecondRead},
		{"a spoilt cursor repeats nothing", checkSpoiltCursor},
		{"increments equal the whole", checkIncrements},
		{"a bad line costs nothing else", checkBadLine},
		{"a bad file hides no other", checkBadFile},
	} {
		t.Run(check.name, func(t *testing.T) {
			copied := CopyHome(t, home)
			check.run(t, construct(Env(copied)), copied)
		})
	}
}

// absolute matches the absolute paths of every platform, as stores travel.
var absolute = regexp.MustCompile(`^(/|\\\\|[A-Za-z]:[\\/])`)

func checkWellFormed(t *testing.T, adapter adapters.Adapter, _ string) {
	store := Load(adapter)
	sessions := store.Sessions()
	if len(sessions) == 0 || len(store.Problems()) > 0 {
		t.Fatalf("got %d sessions and the problems %q", len(sessions), store.Problems())
	}
	for id, session := range sessions {
		if id == "" || session.Cwd != "" && !absolute.MatchString(session.Cwd) {
			t.Errorf("session %q has the folder %q", id, session.Cwd)
		}
		for _, thread := range append(session.Subagents, session.Thread) {
			for i, entry := range thread.Entries {
				if !wellFormed(entry) {
					t.Errorf("%v: entry %d is malformed: %+v, edit %+v", thread.ID, i, entry, entry.Edit)
				}
			}
		}
	}
}

func wellFormed(e model.Entry) bool {
	switch e.Kind {
	case model.EntryPrompt:
		return (strings.TrimSpace(e.Text) != "" || len(e.Images) > 0) && !strings.HasPrefix(e.Text, model.Marker)
	case model.EntryTakeBack:
		return e.Count > 0
	case model.EntryReply, model.EntryPlan, model.EntrySearch:
		return strings.TrimSpace(e.Text) != ""
	case model.EntryEdit:
		return e.Edit != nil && e.Edit.Op != "" && absolute.MatchString(e.Edit.Path) &&
			(e.Edit.Op == model.OpRename) == absolute.MatchString(e.Edit.From)
	case model.EntryCommand:
		return e.Command != nil && e.Command.Line != ""
	case model.EntryRead:
		return absolute.MatchString(e.Text)
	case model.EntryInjected:
		return strings.Contains(e.Text, model.Marker)
	default:
		return e.Kind == model.EntryTurnEnd || e.Kind == model.EntryCompaction
	}
}

func checkUntouched(t *testing.T, adapter adapters.Adapter, home string) {
	before := snapshot(t, home)
	Load(adapter).Refresh(adapter)
	if prober, ok := adapter.(adapters.Prober); ok {
		prober.Probe()
	}
	if diff := cmp.Diff(before, snapshot(t, home)); diff != "" {
		t.Errorf("the store changed:\n%s", diff)
	}
}

func snapshot(t *testing.T, home string) map[string]string {
	files := map[string]string{}
	must(t, filepath.Walk(home, func(path string, info fs.FileInfo, err error) error {
		must(t, err)
		files[path] = fmt.Sprint(info.Mode(), info.ModTime())
		if !info.IsDir() {
			files[path] += fmt.Sprintf(" %x", sha256.Sum256([]byte(contentOf(t, path))))
		}
		return nil
	}))
	return files
}

func checkSecondRead(t *testing.T, adapter adapters.Adapter, _ string) {
	store := Load(adapter)
	store.Refresh(adapter)
	Same(t, Load(adapter), store)
}

func checkSpoiltCursor(t *testing.T, adapter adapters.Adapter, _ string) {
	store := Load(adapter)
	for _, recorder := range store.sources {
		recorder.cursor = []byte("from another version")
	}
	store.Refresh(adapter)
	Same(t, Load(adapter), store)
}

func checkIncrements(t *testing.T, adapter adapters.Adapter, _ string) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		store := &Store{}
		for _, source := range logs(adapter) {
			rest := contentOf(t, source)
			longest := max(len(rest)>>(2*seed), 16)
			Write(t, source, "")
			for store.Read(adapter, source); rest != ""; store.Read(adapter, source) {
				size := min(1+random.IntN(longest), len(rest))
				Append(t, source, rest[:size])
				rest = rest[size:]
			}
		}
		store.Refresh(adapter)
		Same(t, Load(adapter), store)
	}
}

func checkBadLine(t *testing.T, adapter adapters.Adapter, _ string) {
	want := Load(adapter).Sessions()
	for _, source := range logs(adapter) {
		content := contentOf(t, source)
		lines := strings.SplitAfter(content, "\n")
		middle := len(lines) / 2
		Write(t, source, strings.Join(slices.Insert(lines, middle, "{\"cut\":[\"short\n"), ""))
		store := Load(adapter)
		// Some stores have no times but those of their files.
		if diff := cmp.Diff(want, store.Sessions(), cmpopts.EquateEmpty(), cmpopts.IgnoreTypes(model.Entry{}.Time)); diff != "" {
			t.Errorf("with a bad line in %s:\n%s", source, diff)
		}
		if problems := store.Problems(); len(problems) != 1 || !strings.Contains(problems[0], fmt.Sprint("line ", middle+1)) {
			t.Errorf("line %d of %s is bad, but the problems are %q", middle+1, source, problems)
		}
		Write(t, source, content)
	}
}

func checkBadFile(t *testing.T, adapter adapters.Adapter, _ string) {
	sound := Load(adapter)
	for _, source := range Sources(adapter) {
		if info, err := os.Stat(source); err != nil || info.IsDir() || len(sound.sources[source].Threads) == 0 {
			continue
		}
		content := contentOf(t, source)
		Write(t, source, strings.Repeat("\x01 not what was expected\n", 3))
		store := Load(adapter)
		if len(store.Problems()) == 0 {
			t.Errorf("%s is garbage, but no problem is reported", source)
		}
		for other, recorder := range sound.sources {
			if got := store.sources[other]; other != source && (got == nil || len(got.Threads) != len(recorder.Threads)) {
				t.Errorf("garbage in %s hides %s", source, other)
			}
		}
		Write(t, source, content)
	}
}

// logs lists the sources that grow by appending.
func logs(adapter adapters.Adapter) []string {
	return slices.DeleteFunc(Sources(adapter), func(source string) bool { return filepath.Ext(source) != ".jsonl" })
}

// Same fails the test if two stores differ in their sessions or problems.
func Same(t testing.TB, want, got *Store) {
	t.Helper()
	Equal(t, "sessions", want.Sessions(), got.Sessions())
	Equal(t, "problems", want.Problems(), got.Problems())
}

// Equal fails the test if two values differ. Empty and nil are alike.
func Equal[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
