package handoff

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"agentsync/internal/model"
)

const goodAnswer = `{"goal": "Count the quantity", "state": "Half done.", "decisions": ["Use cents"], "next_steps": ["Test it"]}`

func conversation(length int) (rounds []model.Round) {
	for n := 1; n <= length; n++ {
		rounds = append(rounds, model.Round{Number: n, Prompt: fmt.Sprintf("ask-%d.", n), Reply: fmt.Sprintf("answer-%d.", n)})
	}
	return rounds
}

func written(t *testing.T, rounds []model.Round, earlier model.Summary) (model.Summary, string) {
	t.Helper()
	request := NewSummaryRequest(rounds, earlier)
	s, err := request.Complete(ExtractSummary(model.Session{}, rounds), goodAnswer)
	if err != nil {
		t.Fatal(err)
	}
	return s, request.Input
}

func TestRebuiltInFullAfterEveryFourIncrements(t *testing.T) {
	var s model.Summary
	var whole []int
	for length := 1; length <= 11; length++ {
		var input string
		if s, input = written(t, conversation(length), s); strings.Contains(input, "ask-1.") {
			whole = append(whole, length)
		} else if strings.Count(input, "ask-") != 1 || !strings.Contains(input, "Half done.") {
			t.Errorf("the increment at round %d is not the earlier summary and one round:\n%s", length, input)
		}
	}
	if want := []int{1, 6, 11}; !slices.Equal(whole, want) {
		t.Errorf("written in full at %v, want %v", whole, want)
	}
}

func TestIncrementRepeatsARoundThatGrew(t *testing.T) {
	rounds := conversation(3)
	earlier, _ := written(t, rounds, model.Summary{})
	if CarrySummary(ExtractSummary(model.Session{}, rounds), earlier).Stale {
		t.Error("stale, though nothing changed")
	}
	rounds[2].Reply += " And more."
	if carried := CarrySummary(ExtractSummary(model.Session{}, rounds), earlier); !carried.Stale || carried.State != "Half done." {
		t.Errorf("got %+v", carried)
	}
	if _, input := written(t, rounds, earlier); !strings.Contains(input, "And more.") || strings.Contains(input, "ask-2.") {
		t.Error(input)
	}
	if _, input := written(t, rounds[:2], earlier); !strings.Contains(input, "ask-1.") {
		t.Errorf("a session that was rewound was not summarised afresh:\n%s", input)
	}
}

func TestLongSessionsAreSampled(t *testing.T) {
	if _, input := written(t, conversation(249), model.Summary{}); strings.Count(input, "ask-") != 249 {
		t.Errorf("498 messages were sampled")
	}
	rounds := conversation(250)
	for i := range rounds {
		rounds[i].Reply = strings.Repeat("长", 50_000)
	}
	_, input := written(t, rounds, model.Summary{})
	for _, want := range []string{"ask-1.", "ask-118.", "ask-250.", "rounds left out"} {
		if !strings.Contains(input, want) {
			t.Errorf("the sample lacks %q", want)
		}
	}
	if count := strings.Count(input, "ask-"); count != 50 || utf8.RuneCountInString(input) > inputRoom || !utf8.ValidString(input) {
		t.Errorf("%d rounds in %d characters", count, utf8.RuneCountInString(input))
	}
}

func TestAnswers(t *testing.T) {
	for output, good := range map[string]bool{
		"Here it is {as asked}:\n```json\n" + goodAnswer + "\n```\nAnything else?": true,
		`{"summary": ` + goodAnswer + `}`:                                          true,
		"":                                                                         false,
		"I cannot help.":                                                           false,
		`{"goal": "", "state": "x"}`:                                               false,
		`{"goal": 3, "state": "x"}`:                                                false,
		goodAnswer[:50]:                                                            false,
	} {
		if s, err := (SummaryRequest{}).Complete(model.Summary{}, output); (err == nil) != good || s.ByModel != good {
			t.Errorf("%q: got %+v, %v", output, s, err)
		}
	}
}

func TestExtractLeavesOutFilesBeyondTheProject(t *testing.T) {
	s := ExtractSummary(model.Session{}, []model.Round{{Edits: []model.RoundEdit{{Path: "a.go"}, {Path: "/home/dev/diary.md"}, {Path: "b.go"}, {Path: "a.go"}}}})
	if want := []string{"a.go", "b.go"}; !slices.Equal(s.Files, want) {
		t.Errorf("got %q, want %q", s.Files, want)
	}
}
