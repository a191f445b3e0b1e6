package storefile_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

// rowFollower keeps a sink in step with a store of texts, and counts the work.
type rowFollower struct {
	adaptertest.Recorder
	store                map[string][]string
	cursor               []byte
	added, loaded, reads int
}

func (f *rowFollower) Add(id model.ThreadID, entry model.Entry) {
	f.added++
	f.Recorder.Add(id, entry)
}

func (f *rowFollower) follow(t *testing.T) {
	t.Helper()
	f.added, f.loaded, f.reads = 0, 0, 0
	for more := true; more; f.reads++ {
		book := storefile.OpenRows(f.cursor)
		book.Retain(func(key string) bool { return f.store[key] != nil })
		for key, texts := range f.store {
			if stamp := strings.Join(texts, "|"); book.Due(key, stamp) {
				thread := model.Thread{ID: model.ThreadID{Session: key}, Updated: time.Unix(int64(len(texts)), 0)}
				book.Update(key, stamp, &thread, storefile.Messages{Stamps: texts, Load: func(i int) ([]model.Entry, error) {
					f.loaded++
					return parse(texts[i])
				}})
			}
		}
		progress, err := book.Flush(f)
		if err != nil {
			t.Fatal(err)
		}
		f.cursor, more = progress.Cursor, progress.More
	}
}

// parse gives an entry for each word.
func parse(text string) (entries []model.Entry, err error) {
	if text == "bad" {
		return nil, errors.New("a bad message")
	}
	for word := range strings.FieldsSeq(text) {
		entries = append(entries, model.Entry{Kind: model.EntryReply, Text: word})
	}
	return entries, nil
}

func (f *rowFollower) check(t *testing.T) {
	t.Helper()
	want, got := map[string]string{}, map[string]string{}
	for key, texts := range f.store {
		if words := strings.Fields(strings.Join(texts, " ")); len(words) > 0 {
			want[key] = strings.Join(words, " ")
		}
	}
	for id, thread := range f.Threads {
		got[id.Session] = strings.Join(thread.Texts(model.EntryReply), " ")
	}
	adaptertest.Equal(t, "threads", want, got)
}

func numbered(n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprint("m", i)
	}
	return texts
}

func TestSinkFollowsAnyChange(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := rowFollower{store: map[string][]string{}}
		for i := range 70 { // more than keep their marks
			f.store[fmt.Sprint(i)] = numbered(10)
		}
		for step := 0; step < 100 && !t.Failed(); step++ {
			key := fmt.Sprint(random.IntN(10))
			texts, text := f.store[key], strings.Repeat(fmt.Sprint(step, " "), random.IntN(3))
			at := random.IntN(len(texts) + 1)
			switch random.IntN(6) {
			case 0:
				texts = texts[:at]
			case 1:
				texts = slices.Replace(texts, at, min(at+1, len(texts)), text)
			case 2:
				texts = slices.Insert(texts, at, text)
			case 3:
				texts = nil
			default:
				texts = append(texts, numbered(random.IntN(40))...)
			}
			f.store[key] = texts
			f.follow(t)
			f.check(t)
		}
	}
}

func TestWorkFollowsTheChange(t *testing.T) {
	f := rowFollower{store: map[string][]string{"a": numbered(3000)}}
	if f.follow(t); f.reads < 2 || f.added != 3000 {
		t.Errorf("the first read added %d entries in %d pages", f.added, f.reads)
	}
	if f.follow(t); f.added != 0 {
		t.Errorf("a read of nothing new added %d entries", f.added)
	}
	f.store["a"] = append(f.store["a"], "new")
	if f.follow(t); f.added != 1 || f.loaded > 10 {
		t.Errorf("one new message added %d entries and loaded %d", f.added, f.loaded)
	}
	f.store["a"][2999] = "changed"
	if f.follow(t); f.added != 2 {
		t.Errorf("a change in the last but one added %d entries", f.added)
	}
	f.store["a"][2601] = "changed"
	if f.follow(t); f.added > 450 {
		t.Errorf("a change 400 from the end added %d entries", f.added)
	}
	f.check(t)
}

func TestProblemsAreReportedOnce(t *testing.T) {
	f := rowFollower{store: map[string][]string{"a": {"good", "bad", "also"}}}
	f.follow(t)
	f.follow(t)
	adaptertest.Equal(t, "problems", []string{"session a: a bad message"}, f.Problems)
	adaptertest.Equal(t, "entries", 2, len(f.Threads[model.ThreadID{Session: "a"}].Entries))
}

func TestBarrenStoreIsAProblemUntilItYields(t *testing.T) {
	f := rowFollower{store: map[string][]string{"a": {"", ""}}}
	f.follow(t)
	f.follow(t)
	adaptertest.Equal(t, "problems while barren", 1, len(f.Problems))
	f.store["a"] = append(f.store["a"], "word")
	f.follow(t)
	adaptertest.Equal(t, "problems afterwards", nil, f.Problems)
}
