package storefile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

// follower reads a file of {"n":...} records, and keeps the values.
type follower struct {
	t      testing.TB
	path   string
	sink   adaptertest.Recorder
	cursor []byte
	barren bool // report a file without values
}

func follow(t testing.TB, name, content string) *follower {
	return &follower{t: t, path: filepath.Join(adaptertest.Home(t, map[string]string{name: content}), name)}
}

func (f *follower) parser() storefile.LineParser[int] {
	return storefile.LineParser[int]{
		Record: func(count *int, record gjson.Result) error {
			if record.Get("bad").Exists() {
				return errors.New("the parser objects")
			}
			if n := record.Get("n"); n.Exists() {
				*count++
				f.sink.Add(model.ThreadID{}, model.Entry{Kind: model.EntryReply, Text: n.String()})
			}
			return nil
		},
		Barren: func(count *int) string {
			if f.barren && *count == 0 {
				return "no values"
			}
			return ""
		},
	}
}

// read returns all values so far, and how many calls it took to get the new ones.
func (f *follower) read() (values string, calls int) {
	f.t.Helper()
	for progress := (adapters.Progress{More: true}); progress.More; calls++ {
		var err error
		if progress, err = f.parser().Read(context.Background(), f.path, f.cursor, &f.sink); err != nil {
			f.t.Fatal(err)
		}
		f.cursor = progress.Cursor
	}
	return strings.Join(f.sink.Threads[model.ThreadID{}].Texts(model.EntryReply), " "), calls
}

func (f *follower) want(values string, problems ...string) {
	f.t.Helper()
	got, _ := f.read()
	adaptertest.Equal(f.t, "values", values, got)
	adaptertest.Equal(f.t, "problems", problems, f.sink.Problems)
}

const invalid = "not a valid JSON object"

var forms = []struct {
	name, content, values string
	problems              []string
}{
	{name: "empty"},
	{"plain", "{\"n\":1}\n{\"n\":2}\n", "1 2", nil},
	{"BOM, CRLF and blank lines", "\xef\xbb\xbf{\"n\":1}\r\n\r\n \n{\"n\":2}\r\n", "1 2", nil},
	{"no last newline", "{\"n\":1}\n{\"n\":2}", "1 2", nil},
	{"half-written last line", "{\"n\":1}\n{\"n\":", "1", nil},
	{"two on a line", "{\"n\":1}{\"n\":2}\r{\"n\":3}\n", "1 2 3", nil},
	{"zeros left by a crash", "{\"n\":1}\n\x00\x00\x00{\"n\":2}\n", "1 2", nil},
	{"invalid UTF-8", "{\"n\":\"a\xffb\"}\n", "a\ufffdb", nil},
	{"corrupt line", "{\"n\":1}\n\n{\"n\":2,\n{\"n\":3}\n", "1 3", []string{"line 3: " + invalid}},
	{"not an object", "[1]\n{\"n\":2}\nplain text", "2", []string{"line 1: " + invalid, "line 3: " + invalid}},
	{"refused by the parser", "{\"bad\":1}\n{\"n\":2}\n", "2", []string{"line 1: the parser objects"}},
	{"UTF-16", "\xff\xfe{\x00}\x00\n\x00{\x00}\x00", "", []string{"the file is encoded as UTF-16; only UTF-8 can be read"}},
}

func TestFormsReadAlikeWholeAndByteByByte(t *testing.T) {
	for _, form := range forms {
		t.Run(form.name, func(t *testing.T) {
			follow(t, "log", form.content).want(form.values, form.problems...)
			f := follow(t, "log", "")
			for i := range len(form.content) {
				adaptertest.Append(t, f.path, form.content[i:i+1])
				f.read()
			}
			f.want(form.values, form.problems...)
		})
	}
}

func TestChangedFileIsReadAfresh(t *testing.T) {
	filler := strings.Repeat("{}\n", 5000)
	for name, change := range map[string]struct{ content, values string }{
		"truncated":      {"{\"n\":1}\n", "1"},
		"head rewritten": {"{\"n\":7}\n" + filler + "{\"n\":2}\n", "7 2"},
		"tail rewritten": {"{\"n\":1}\n" + filler + "{\"n\":8}\n{\"n\":9}\n", "1 8 9"},
	} {
		t.Run(name, func(t *testing.T) {
			f := follow(t, "log", "{\"n\":1}\n"+filler+"{\"n\":2}\n")
			f.want("1 2")
			adaptertest.Write(t, f.path, change.content)
			f.want(change.values)
		})
	}
}

func TestAChangeInTheMiddleThatKeepsTheSizeIsRead(t *testing.T) {
	filler := strings.Repeat("{}\n", 5000)
	f := follow(t, "log", filler+"{\"n\":\"secret\"}\n"+filler)
	f.want("secret")
	adaptertest.Write(t, f.path, filler+"{\"n\":\"xxxxxx\"}\n"+filler)
	if err := os.Chtimes(f.path, time.Time{}, time.Now().Add(time.Minute)); err != nil { // a file's clock is coarse
		t.Fatal(err)
	}
	f.want("xxxxxx")
}

func TestLongLinesAreReadInBatches(t *testing.T) {
	long := fmt.Sprintf("{\"pad\":%q,\"n\":1}\n", strings.Repeat("x", 15<<20))
	content := long + long + "{\"n\":2}\n"
	encoder, _ := zstd.NewWriter(nil)
	for name, content := range map[string]string{"log": content, "log.zst": string(encoder.EncodeAll([]byte(content), nil))} {
		f := follow(t, name, content)
		if values, calls := f.read(); values != "1 1 2" || calls != 2 {
			t.Errorf("%s: got %q in %d calls, want 1 1 2 in 2", name, values, calls)
		}
		f.want("1 1 2")
	}
}

func TestEndlessNestingIsOneProblem(t *testing.T) {
	follow(t, "log", `{"n":`+strings.Repeat("[", 15<<20)+"\n{\"n\":2}\n").want("2", "line 1: "+invalid)
}

func TestProblemsAreCappedAndSaySo(t *testing.T) {
	f := follow(t, "log", strings.Repeat("junk\n", 1000))
	f.read()
	if got := f.sink.Problems; len(got) != 20 || !strings.Contains(got[19], "further bad lines") {
		t.Errorf("problems = %q", got)
	}
}

func TestBarrenProblemIsWithdrawn(t *testing.T) {
	f := follow(t, "log", "{}\n")
	f.barren = true
	f.want("", "no values")
	f.want("", "no values")
	adaptertest.Append(t, f.path, "{\"n\":1}\n")
	f.want("1")
}

func FuzzSplitAnywhere(f *testing.F) {
	for _, form := range forms {
		f.Add(form.content, uint(len(form.content)/2))
	}
	f.Fuzz(func(t *testing.T, content string, at uint) {
		at %= uint(len(content) + 1)
		whole, split := follow(t, "log", content), follow(t, "log", content[:at])
		split.read()
		adaptertest.Append(t, split.path, content[at:])
		values, _ := whole.read()
		split.want(values, whole.sink.Problems...)
	})
}

func BenchmarkAppend(b *testing.B) {
	line := fmt.Sprintf("{\"pad\":%q}\n", strings.Repeat("x", 1<<20))
	for _, megabytes := range []int{1, 500} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			f := follow(b, "log", "")
			for range megabytes {
				adaptertest.Append(b, f.path, line)
			}
			f.read()
			for b.Loop() {
				adaptertest.Append(b, f.path, "{}\n")
				f.read()
			}
		})
	}
}
