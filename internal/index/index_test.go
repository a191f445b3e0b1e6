package index

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

// rules refuse and need the refs and folders that they list.
type rules struct{ refused, needed []string }

func (r *rules) Refuses(ref, dir string) bool {
	return slices.Contains(r.refused, ref) || slices.Contains(r.refused, dir)
}
func (r *rules) Needs(ref string) bool { return slices.Contains(r.needed, ref) }

// fixture is an index whose methods fail the test on any error.
type fixture struct {
	*Index
	*rules
	t testing.TB
}

var epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func newFixture(t testing.TB) fixture {
	t.Helper()
	f := fixture{rules: &rules{}, t: t}
	var err error
	f.Index, _, err = Open(t.Context(), filepath.Join(t.TempDir(), "index.db"), f.rules)
	f.must(nil, err)
	t.Cleanup(func() { f.must(nil, f.Close()) })
	return f
}

func (f fixture) must(_ any, err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// chat is a read of a source that holds one thread, of prompts and replies in turn, a day apart.
func chat(path string, thread model.Thread, texts ...string) *Batch {
	batch := NewBatch(Source{Agent: "a", Path: path, Cursor: []byte("end")})
	for i, text := range texts {
		kind := []model.EntryKind{model.EntryPrompt, model.EntryReply}[i%2]
		batch.Add(thread.ID, model.Entry{Kind: kind, Text: text, Time: epoch.AddDate(0, 0, i/2)})
	}
	batch.Thread(thread)
	return batch
}

func named(id string) model.Thread { return model.Thread{ID: model.ThreadID{Session: id}} }

func (f fixture) commit(batches ...*Batch) {
	f.t.Helper()
	f.must(f.Commit(f.t.Context(), batches...))
}

func (f fixture) prompts(ref string) (prompts []string) {
	f.t.Helper()
	rounds, err := f.Rounds(f.t.Context(), ref)
	f.must(nil, err)
	for _, round := range rounds {
		prompts = append(prompts, round.Prompt)
	}
	return prompts
}

func (f fixture) catchUp() {
	f.t.Helper()
	for done, err := false, error(nil); !done; f.must(nil, err) {
		done, err = f.IndexWords(f.t.Context())
	}
}

// find returns "ref/round" for each hit.
func (f fixture) find(query Query) (found []string) {
	f.t.Helper()
	f.catchUp()
	query.Limit = 100
	hits, _, err := f.Search(f.t.Context(), query)
	f.must(nil, err)
	for _, hit := range hits {
		found = append(found, fmt.Sprint(hit.Session.Ref, "/", hit.Round))
	}
	return found
}

func (f fixture) filesHold(text string) bool {
	return slices.ContainsFunc(fileSuffixes, func(suffix string) bool {
		content, _ := os.ReadFile(f.path + suffix)
		return bytes.Contains(content, []byte(text))
	})
}

func (f fixture) sourcePaths() (paths []string) {
	f.must(nil, f.EachSource(f.t.Context(), func(source Source) { paths = append(paths, source.Path) }))
	return paths
}

func TestCopiesAreMergedByRank(t *testing.T) {
	f := newFixture(t)
	poor, rich := named("s"), named("s")
	poor.Title, rich.Rank = "From the poor copy", 1
	f.commit(chat("poor", poor, "one apple", "", "two"), chat("rich", rich, "whole apple"))
	session, _, err := f.Session(t.Context(), "a:s")
	f.must(nil, err)
	adaptertest.Equal(t, "title", poor.Title, session.Title)
	adaptertest.Equal(t, "prompts", []string{"whole apple"}, f.prompts("a:s"))
	adaptertest.Equal(t, "hits", []string{"a:s/1"}, f.find(Query{Text: "apple"}))

	f.must(f.RemoveSource(t.Context(), "a", "rich"))
	adaptertest.Equal(t, "prompts", []string{"one apple", "two"}, f.prompts("a:s"))
	adaptertest.Equal(t, "hits", []string{"a:s/2"}, f.find(Query{Text: "two"}))
}

func TestACopyThatTakesOverGivesWhatItGainedMeanwhile(t *testing.T) {
	f := newFixture(t)
	says := func(path string, texts ...string) *Batch {
		batch := NewBatch(Source{Agent: "a", Path: path})
		for _, text := range texts {
			batch.Add(named("s").ID, model.Entry{Kind: model.EntryPrompt, Text: text, Time: time.Now()})
		}
		return batch
	}
	given := func(update Update, err error) (texts []string) {
		f.must(nil, err)
		for _, entry := range update.Entries {
			texts = append(texts, entry.Text)
		}
		return texts
	}
	adaptertest.Equal(t, "the first copy", []string{"one", "two"}, given(f.Commit(t.Context(), says("old", "one", "two"))))
	adaptertest.Equal(t, "a shorter copy", nil, given(f.Commit(t.Context(), says("new", "three"), says("newer", "six"))))
	adaptertest.Equal(t, "once the first is gone", []string{"three"}, given(f.RemoveSource(t.Context(), "a", "old")))
	adaptertest.Equal(t, "as it goes on", []string{"four"}, given(f.Commit(t.Context(), says("new", "four"))))
	adaptertest.Equal(t, "a copy that overtakes", []string{"six", "seven", "eight"}, given(f.Commit(t.Context(), says("newer", "seven", "eight"))))
}

func TestDamagedIndexIsRebuilt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index.db")
	adaptertest.Write(t, path, strings.Repeat("not a database", 1000))
	index, rebuilt, err := Open(t.Context(), path, &rules{})
	if err != nil || rebuilt == "" || index.Close() != nil {
		t.Fatalf("rebuilt = %q, error = %v", rebuilt, err)
	}
}

func TestRefusedFolderIsNeverWrittenAndCanBeReadmitted(t *testing.T) {
	f := newFixture(t)
	f.refused = []string{"/private"}
	thread := named("s")
	thread.Cwd = "/private"
	f.commit(chat("file", thread, "zanzibar"))
	f.commit(chat("file", named("s"), "zanzibar again")) // the folder is named only once
	if f.filesHold("zanzibar") {
		t.Error("the text was written")
	}
	f.must(nil, f.Readmit(t.Context(), 0))
	adaptertest.Equal(t, "sources", []string{"file"}, f.sourcePaths())
	f.refused = nil
	f.must(nil, f.Readmit(t.Context(), 0))
	adaptertest.Equal(t, "sources", nil, f.sourcePaths())
}

func TestFolderThatIsPlacedLaterIsRefusedThen(t *testing.T) {
	f := newFixture(t)
	f.refused = []string{"/private"}
	thread := named("s")
	thread.CwdKey = "hash"
	f.commit(chat("file", thread, "one"))
	update, err := f.Place(t.Context(), "a", []string{"hash"}, "/private")
	f.must(nil, err)
	adaptertest.Equal(t, "gone", []string{"a:s"}, update.Gone)
	adaptertest.Equal(t, "prompts", nil, f.prompts("a:s"))
}

func TestScrubLeavesNoTrace(t *testing.T) {
	for _, others := range []int{0, 1, 50} {
		t.Run(fmt.Sprint(others, " others"), func(t *testing.T) { testScrub(t, others) })
	}
}

func testScrub(t *testing.T, others int) {
	f := newFixture(t)
	for i := range others {
		id := fmt.Sprint(i)
		f.commit(chat(id, named(id), strings.Repeat("common words "+id, 100)))
	}
	f.commit(chat("file", named("s"), "zanzibar", strings.Repeat("zanzibar ", 5000)))
	f.catchUp()
	f.refused = []string{"a:s"}
	f.must(f.Enforce(t.Context()))
	f.must(nil, f.Scrub(t.Context()))
	if f.filesHold("anzibar") {
		t.Error("the word is still in the files")
	}
	adaptertest.Equal(t, "other hits", others, len(f.find(Query{Text: "common"})))
}

func TestSweepErasesADeletedSource(t *testing.T) {
	f := newFixture(t)
	f.commit(chat("kept", named("kept"), "apple"), chat("file", named("s"), "zanzibar"))
	f.catchUp()
	f.must(f.RemoveSource(t.Context(), "a", "file"))
	f.must(nil, f.Sweep(t.Context()))
	adaptertest.Equal(t, "the files hold the word", false, f.filesHold("anzibar"))
}

func TestDeletedSourceStaysOnlyWhileNeeded(t *testing.T) {
	f := newFixture(t)
	f.needed = []string{"a:bound"}
	f.commit(chat("1", named("bound"), "apple"), chat("2", named("free"), "apple"))
	f.must(f.RemoveSource(t.Context(), "a", "1"))
	f.must(f.RemoveSource(t.Context(), "a", "2"))
	f.must(f.DropOrphans(t.Context()))
	adaptertest.Equal(t, "hits", []string{"a:bound/1"}, f.find(Query{Text: "apple"}))

	f.commit(chat("restored", named("bound"), "pear"))
	adaptertest.Equal(t, "prompts", []string{"pear"}, f.prompts("a:bound"))
	f.must(f.RemoveSource(t.Context(), "a", "restored"))
	adaptertest.Equal(t, "prompts", []string{"pear"}, f.prompts("a:bound"))

	f.needed = nil
	update, err := f.DropOrphans(t.Context())
	f.must(nil, err)
	adaptertest.Equal(t, "gone", []string{"a:bound"}, update.Gone)
}

func TestTrimDropsTheOldestText(t *testing.T) {
	const limit = 1 << 20
	f := newFixture(t)
	f.needed = []string{"a:0"}
	for i := range 30 {
		thread := named(fmt.Sprint(i))
		thread.Updated = epoch.AddDate(0, 1, i)
		f.commit(chat(thread.ID.Session, thread, "apple", strings.Repeat("some long reply ", 5000)))
	}
	f.catchUp()
	f.must(nil, f.Trim(t.Context(), limit, epoch.AddDate(1, 0, 0)))
	found := f.find(Query{Text: "apple"})
	if info, err := os.Stat(f.path); err != nil || info.Size() > limit || len(found) < 5 {
		t.Fatalf("%d sessions are left in %d bytes, error %v", len(found), info.Size(), err)
	}
	for hit, want := range map[string]bool{"a:0/1": true, "a:1/1": false, "a:29/1": true} {
		adaptertest.Equal(t, hit+" is found", want, slices.Contains(found, hit))
	}
	_, listed, err := f.Sessions(t.Context(), Filter{})
	f.must(nil, err)
	adaptertest.Equal(t, "listed", 30, listed)

	f.must(nil, f.Readmit(t.Context(), limit))
	adaptertest.Equal(t, "sources at the same limit", 30, len(f.sourcePaths()))
	f.must(nil, f.Readmit(t.Context(), 2*limit))
	adaptertest.Equal(t, "sources at a higher one", len(found), len(f.sourcePaths()))
}
