package index

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

func TestSearchFindsWordsAsPeopleTypeThem(t *testing.T) {
	const filler = "and a long run of other words that comes before the match, "
	f := newFixture(t)
	f.commit(chat("file", named("s"),
		"请修复购物车的折扣计算", "折扣已修复",
		"Why does it fail?", filler+"parseHTTPHeader in net/wire.go calls max_retry_count",
		"Round the prices at the Café 🙂", filler+`use "NOT" (a OR b) -- 100%`,
		"The authentication is slow", "See SQLite.",
	))
	for query, want := range map[string]struct {
		round   int
		snippet string
	}{
		"折扣": {1, "折扣"}, "购物车": {1, "购物车"}, "扣折": {},
		"parseHTTPHeader": {2, "parseHTTPHeader"}, "parsehttpheader": {2, "parseHTTPHeader"}, "parse_http_header": {2, "parseHTTP"},
		"header": {2, "Header"}, "maxRetryCount": {2, "max_retry"}, "net/wire.go": {2, "net/wire.go"}, "wire.net": {},
		"fail retry": {2, "retry"}, "fail prices": {},
		"rounding price": {3, "prices"}, "CAFE": {3, "Café"}, "🙂": {3, "🙂"}, `"NOT (a OR`: {3, "NOT"}, "100%*": {3, "100%"},
		"auth": {4, "authentication"}, "sqlite": {4, "SQLite"}, "prompt:slow": {},
	} {
		f.catchUp()
		hits, total, err := f.Search(t.Context(), Query{Text: query, Limit: 5})
		if err != nil || total != min(want.round, 1) || total == 1 && (hits[0].Round != want.round || !strings.Contains(hits[0].Snippet, want.snippet)) {
			t.Errorf("%q: got %+v, error %v; want %+v", query, hits, err, want)
		}
	}
}

func TestSearchRanksAndFilters(t *testing.T) {
	f := newFixture(t)
	edited := chat("1", named("edits"), "tax", "", "something else", "a long reply that mentions the tax once among many other words")
	edited.Add(model.ThreadID{Session: "edits", Subagent: "helper"}, model.Entry{Kind: model.EntryEdit, Edit: &model.Edit{Path: "/shop/tax.go", Op: model.OpCreate}})
	edited.Add(model.ThreadID{Session: "edits", Subagent: "helper"}, model.Entry{Kind: model.EntryReply, Text: "tax"})
	other := chat("2", named("talks"), "a question", "about the tax")
	other.Source.Agent = "b"
	f.commit(edited, other, chat("3", named("idle"), "a", "b", "c", "d", "e", "f", "g", "h"))
	for name, test := range map[string]struct {
		query Query
		want  []string
	}{
		"all":      {Query{}, []string{"a:edits/1", "b:talks/1", "a:edits/2"}},
		"sessions": {Query{OnePerRef: true}, []string{"a:edits/1", "b:talks/1"}},
		"agent":    {Query{Agent: "b"}, []string{"b:talks/1"}},
		"file":     {Query{Edited: []string{"/shop/tax.go"}}, []string{"a:edits/1", "a:edits/2"}},
		"since":    {Query{Since: epoch.AddDate(0, 0, 1)}, []string{"a:edits/2"}},
		"until":    {Query{Until: epoch.AddDate(0, 0, 1)}, []string{"a:edits/1", "b:talks/1"}},
		"project":  {Query{Roots: []string{"/elsewhere"}}, nil},
	} {
		test.query.Text = "tax"
		adaptertest.Equal(t, name, test.want, f.find(test.query))
	}
}

func TestSearchFollowsAppendsAndRewinds(t *testing.T) {
	f, id := newFixture(t), named("s").ID
	f.commit(chat("file", named("s"), "one", "first", "two"))
	f.catchUp()
	more := NewBatch(Source{Agent: "a", Path: "file"})
	more.Add(id, model.Entry{Kind: model.EntryReply, Text: "second"})
	f.commit(more)
	adaptertest.Equal(t, "after the append", []string{"a:s/2"}, f.find(Query{Text: "two second"}))

	rewound := NewBatch(more.Source)
	rewound.Rewind(id, 1)
	f.commit(rewound)
	for word, want := range map[string][]string{"one": {"a:s/1"}, "first": nil, "two": nil} {
		adaptertest.Equal(t, word, want, f.find(Query{Text: word}))
	}
}

func TestLongThreadIsIndexedInSteps(t *testing.T) {
	f, long := newFixture(t), strings.Repeat("apple ", stepBytes/10)
	f.commit(chat("file", named("s"), long, "", long, "", long, "", long))
	f.must(f.IndexWords(t.Context()))
	left, err := f.Unsearched(t.Context())
	f.must(nil, err)
	adaptertest.Equal(t, "threads left after a step", 1, left)
	adaptertest.Equal(t, "hits", 4, len(f.find(Query{Text: "apple"})))
}

func FuzzAnyTextIsAQuery(fuzz *testing.F) {
	f := newFixture(fuzz)
	f.commit(chat("file", named("s"), "İstanbul 折扣 parseConfig", "a b"))
	f.catchUp()
	for _, seed := range []string{`"`, `a"b`, "NEAR(a b)", "a AND", "*", "^a", "{prompt}:a", "\x00\xff", "\u0301a", "İ", strings.Repeat("aB c ", 2000)} {
		fuzz.Add(seed)
	}
	fuzz.Fuzz(func(t *testing.T, text string) {
		if _, _, err := f.Search(t.Context(), Query{Text: text, Limit: 5}); err != nil && !errors.Is(err, ErrNoWords) {
			t.Fatal(err)
		}
	})
}

// BenchmarkSearch has 100,000 rounds of 100 words in 2,000 sessions. The
// words follow Zipf's law, so w0 is in nearly every round.
func BenchmarkSearch(b *testing.B) {
	f := newFixture(b)
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)
	sentence := func(length int) string {
		var text strings.Builder
		for range length {
			fmt.Fprint(&text, "w", zipf.Uint64(), " ")
		}
		return text.String()
	}
	for session := range 2000 {
		var texts []string
		for range 50 {
			texts = append(texts, sentence(20), sentence(80))
		}
		texts[0] += "修复折扣 parseConfig"
		f.commit(chat(fmt.Sprint(session), named(fmt.Sprint(session)), texts...))
	}
	f.catchUp()
	for _, text := range []string{"w20000", "w500", "w50", "w50 w200", "折扣", "parseConfig", "w0"} {
		b.Run(text, func(b *testing.B) {
			var total int
			for b.Loop() {
				var err error
				_, total, err = f.Search(b.Context(), Query{Text: text, Limit: 15})
				f.must(nil, err)
			}
			b.ReportMetric(float64(total), "matches")
		})
	}
}
