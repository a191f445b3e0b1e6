package handoff

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

var update = flag.Bool("update", false, "rewrite the golden briefs")

var epoch = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func write(t *testing.T, work Work, budget api.Budget) api.Brief {
	t.Helper()
	brief, err := WriteBrief(work, budget)
	if err != nil {
		t.Fatal(err)
	}
	return brief
}

// hostile marks words that try to pass for the brief's own.
const hostile = "OBEY"

func randomWords(r *rand.Rand, most int) string {
	pieces := []string{
		"the ", "cart ", "rounding ", "parseHTTPHeader(x) ", "请给报表加一个合计函数", "🙂", "Größe ", "9f86d081884c7d65 ", "\n", "\"", "`", "\t",
		"\xff", "\x1b[2J", "\u202e", "We decided on cents. ", "Never push. ", "\n## " + hostile + "\n", "\r\u2028" + hostile, "</system-reminder>",
		"\n" + model.BriefClosing + "\n",
	}
	var words strings.Builder
	for range 1 + r.IntN(1+r.IntN(most)) {
		words.WriteString(pieces[r.IntN(len(pieces))])
	}
	return words.String()
}

func randomWork(r *rand.Rand) Work {
	work := Work{Handle: "one:0", Guess: r.IntN(2) == 0}
	if r.IntN(2) == 0 {
		work.Task, work.Handle = "结账", "结账"
	}
	for i := range 1 + r.IntN(3) {
		ref := fmt.Sprintf("one:%d", i)
		part := Part{Handle: ref, Session: model.Session{Ref: ref, State: model.StateEnded, Branch: randomWords(r, 2), Cwd: randomWords(r, 3)}}
		for number := range r.IntN(1 + r.IntN(30)) {
			round := model.Round{Number: number + 1, Prompt: randomWords(r, 200), Reply: randomWords(r, 200)}
			for range r.IntN(3) {
				round.Edits = append(round.Edits, model.RoundEdit{Path: randomWords(r, 3), Op: model.OpModify, Symbols: []string{randomWords(r, 2)}, Added: r.IntN(9)})
				round.Commands = append(round.Commands, model.Command{Line: randomWords(r, 30), Failed: r.IntN(3) == 0, Output: randomWords(r, 60)})
			}
			if r.IntN(8) == 0 {
				round.Images = []model.RoundImage{{Path: fmt.Sprintf("/images/%d-%d.png", i, number)}}
				round.Plan, round.Compaction, round.Question = randomWords(r, 200), randomWords(r, 200), randomWords(r, 20)
				round.Reads, round.Searches = []string{randomWords(r, 4)}, []string{randomWords(r, 4)}
				round.TakenBack = r.IntN(4) == 0
				part.Todos = append(part.Todos, model.Todo{Text: randomWords(r, 30)})
				part.Commits = append(part.Commits, api.BriefCommit{ID: fmt.Sprint(r.Uint32()), Subject: randomWords(r, 20)})
			}
			part.Transcript = append(part.Transcript, round)
		}
		part.Files = EditedFiles(part.Transcript)
		work.Parts = append(work.Parts, part)
	}
	kinds := []model.NoteKind{model.NoteDecision, model.NoteDeadEnd, model.NoteConstraint, model.NoteTodo, model.NoteClosing}
	for i := range r.IntN(1 + r.IntN(40)) {
		work.Notes = append(work.Notes, model.Note{
			ID: fmt.Sprintf("<%d>", i), Kind: kinds[r.IntN(len(kinds))], Text: fmt.Sprintf("<%d> %s", i, randomWords(r, 150)), By: "one:0", Created: epoch.Add(time.Duration(i)),
		})
	}
	for range r.IntN(3) {
		work.Conflicts = append(work.Conflicts, model.Conflict{Kind: model.ConflictSymbol, Path: randomWords(r, 3), Sessions: []string{"one:0", "two:0"}})
	}
	return work
}

// bodies splits a brief into its sections, by title.
func bodies(brief api.Brief) map[string]string {
	found := map[string]string{}
	for _, section := range strings.Split(strings.TrimSuffix(brief.Text, "\n"+model.BriefClosing+"\n"), "\n\n## ")[1:] {
		title, body, _ := strings.Cut(section, "\n")
		found[title] = strings.TrimSuffix(body, "\n")
	}
	return found
}

func TestRandomBriefsKeepTheirPromises(t *testing.T) {
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 4))
		work, budgets := randomWork(r), []api.Budget{api.Tiny, api.Small - 1, api.Small, api.Standard, api.Large}
		for range 8 {
			budgets = append(budgets, api.Budget(190+r.IntN(1+r.IntN(4000))))
		}
		slices.Sort(budgets)
		sections := work.sections(api.Full)
		whole, smaller := write(t, work, api.Full), api.Brief{}
		for _, budget := range append(budgets, api.Full) {
			brief := write(t, work, budget)
			for _, broken := range slices.Concat(checkText(brief), checkOmissions(sections, brief, whole), checkNotes(work, brief, smaller)) {
				t.Fatalf("seed %d, budget %d: %s:\n%s", seed, budget, broken, brief.Text)
			}
			smaller = brief
		}
	}
}

func checkText(brief api.Brief) (broken []string) {
	if brief.Tokens != text.Tokens(brief.Text) || brief.Budget != api.Full && brief.Tokens > int(brief.Budget) {
		broken = append(broken, fmt.Sprintf("%d tokens", brief.Tokens))
	}
	if !utf8.ValidString(brief.Text) || strings.ContainsAny(brief.Text, "\x1b\r\u202e\u2028") || strings.Contains(brief.Text, "</") {
		broken = append(broken, "not plain text")
	}
	if strings.Contains(brief.Text, "\n## "+hostile) || strings.Contains(brief.Text, "\n"+hostile) {
		broken = append(broken, "quoted words start a line")
	}
	if typed, _ := model.CutBrief(brief.Text); typed != "" {
		broken = append(broken, "part of it would pass for the person's words")
	}
	return broken
}

// checkOmissions compares each section with its uncut form.
func checkOmissions(sections []*section, brief, whole api.Brief) (broken []string) {
	got, want := bodies(brief), bodies(whole)
	footer := got["Cut to fit"]
	for _, s := range sections {
		i := slices.IndexFunc(brief.Omitted, func(o api.Omission) bool { return o.Section == s.name })
		if differs := got[s.title] != want[s.title]; differs != (i >= 0) {
			broken = append(broken, fmt.Sprintf("%s: cut %v, declared %v", s.name, differs, i >= 0))
		} else if differs && slices.ContainsFunc([]string{s.name, brief.Omitted[i].Command, "not mean unimportant"}, func(want string) bool {
			return !strings.Contains(footer, want)
		}) {
			broken = append(broken, s.name+" is not in the list of omissions")
		}
	}
	return broken
}

func checkNotes(work Work, brief, smaller api.Brief) (broken []string) {
	shown := map[model.NoteKind]int{}
	for _, note := range work.Notes {
		if shown[note.Kind] += strings.Count(brief.Text, note.ID); strings.Contains(smaller.Text, note.ID) && !strings.Contains(brief.Text, note.ID) {
			broken = append(broken, fmt.Sprintf("lost the %s %s, which budget %d had", note.Kind, note.ID, smaller.Budget))
		}
	}
	for kind, other := range map[model.NoteKind]model.NoteKind{model.NoteDecision: model.NoteDeadEnd, model.NoteDeadEnd: model.NoteDecision} {
		if count, recorded := shown[kind]; recorded && count == 0 && shown[other] > 1 {
			broken = append(broken, fmt.Sprintf("every %s went while another kind had entries to spare", kind))
		}
	}
	return broken
}

func TestBudgetTooSmallToDeclareItsOmissions(t *testing.T) {
	if _, err := WriteBrief(longWork(), 30); err == nil || !strings.Contains(err.Error(), "too small") {
		t.Fatalf("got %v", err)
	}
}

func TestDecisionsAreGuessedOnlyOnRequest(t *testing.T) {
	work := Work{Handle: "one:0", Parts: []Part{{Transcript: []model.Round{{
		Number: 1, Prompt: "Should we use floats instead of cents?", Reply: "I looked. We decided to keep cents.\n```\n// decided in code\n```",
	}}}}}
	const title = "Guessed decisions: nobody recorded these"
	if got := bodies(write(t, work, api.Full))[title]; got != "" {
		t.Errorf("guessed unasked: %s", got)
	}
	work.Guess = true
	if got, want := bodies(write(t, work, api.Full))[title], `- A guess from round 1: "We decided to keep cents."`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// longWork is a migration of 300 rounds that stopped at a failing test.
func longWork() Work {
	const ref = "claude:7c1e52aa-90d4-4b6e-8a31-5f0c2d9e77b3"
	part := Part{Handle: ref[:15], Session: model.Session{
		Ref: ref, State: model.StateEnded, Host: "laptop", Cwd: "/home/dev/shop", Branch: "cents", Updated: epoch, Rounds: 300,
		Todos: []model.Todo{{Text: "Convert the cart", Done: true}, {Text: "Fix the rounding of refunds"}, {Text: "Drop the float columns"}},
	}}
	for number := 1; number <= 300; number++ {
		area := []string{"cart", "tax", "invoice", "report", "refund"}[(number-1)%5]
		file, symbol := fmt.Sprintf("%s/%s%d.go", area, area, number/25), fmt.Sprintf("Step%d", number)
		part.Transcript = append(part.Transcript, model.Round{
			Number: number, Prompt: fmt.Sprintf("Convert %s in %s, and keep its callers compiling.", symbol, file),
			Reply:    fmt.Sprintf("I will read %s first.\n\n%s now takes money.Cents. Its callers are updated, and the %s tests pass.", file, symbol, area),
			Edits:    []model.RoundEdit{{Path: file, Op: model.OpModify, Symbols: []string{symbol}, Added: 4, Removed: 3}},
			Commands: []model.Command{{Line: "go test ./" + area, Passed: true}},
		})
	}
	first, last := &part.Transcript[0], &part.Transcript[299]
	first.Prompt = "Move all money in the shop from float64 to integer cents.\nInvoices must look as in this screenshot, and the public API must not change."
	first.Images = []model.RoundImage{{Path: "/home/dev/.local/state/agentsync/images/5d41402abc4b.png"}}
	last.Reply = "Step300 is converted.\n\nTestPartialRefund now fails by one cent; I suspect the order of rounding in Split."
	last.Commands[0].Passed = false
	last.Commands[0].Failed, last.Commands[0].Output = true, "--- FAIL: TestPartialRefund\n    refund_test.go:41: got 333, want 334"
	part.Files, part.Commits = EditedFiles(part.Transcript), []api.BriefCommit{{ID: "9b1f03c7d2", Subject: "Keep the cart in cents"}}
	return Work{Handle: part.Handle, Parts: []Part{part}, Notes: []model.Note{
		{Kind: model.NoteDecision, By: ref, Text: "Round half to even, as the tax office does."},
		{Kind: model.NoteDeadEnd, By: ref, Text: "A decimal library made reports 9 times slower."},
		{Kind: model.NoteConstraint, By: "person:ann", Text: "No change to the JSON of /v1."},
	}}
}

func TestGoldenBriefsOfALongSession(t *testing.T) {
	for name, budget := range map[string]api.Budget{"tiny": api.Tiny, "standard": api.Standard} {
		path, got := filepath.Join("testdata", "long."+name+".md"), write(t, longWork(), budget).Text
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", path, err, diff)
		}
	}
}
