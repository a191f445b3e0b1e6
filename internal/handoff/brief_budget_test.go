package handoff

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/text"
)

func TestParseBudget(t *testing.T) {
	for typed, want := range map[string]api.Budget{"": 2500, "tiny": 400, "small": 1000, "standard": 2500, "large": 8000, "full": api.Full, "777": 777} {
		if got, err := api.ParseBudget(typed); got != want || err != nil {
			t.Errorf("ParseBudget(%q) = %d, %v; want %d", typed, got, err, want)
		}
	}
	for _, typed := range []string{"huge", "0", "-5", "1.5", "1,000", "99999999999"} {
		if _, err := api.ParseBudget(typed); err == nil || !strings.Contains(err.Error(), typed) {
			t.Errorf("ParseBudget(%q): got %v", typed, err)
		}
	}
}

func TestBudgetFollowsTheContextThatIsLeft(t *testing.T) {
	got := []api.Budget{api.BudgetForContext(0, 1_000_000), api.BudgetForContext(150_000, 200_000), api.BudgetForContext(210_000, 200_000)}
	if want := []api.Budget{api.Large, 2500, api.Tiny}; !slices.Equal(got, want) {
		t.Errorf("got %d, want %d", got, want)
	}
}

// The counts in tokens.json are those of cl100k_base, o200k_base and
// Anthropic's published tokenizer.
func TestEstimateErrsHigh(t *testing.T) {
	var samples []struct {
		Text   string
		Counts []int
	}
	content, err := os.ReadFile("testdata/tokens.json")
	if err != nil || json.Unmarshal(content, &samples) != nil || len(samples) == 0 {
		t.Fatal("no samples", err)
	}
	for _, sample := range samples {
		if got, most := text.Tokens(sample.Text), slices.Max(sample.Counts); got < most || got > 3*most {
			t.Errorf("estimated %d tokens, counted %d: %s", got, most, sample.Text)
		}
	}
}
