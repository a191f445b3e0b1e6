package index

import (
	"slices"
	"strings"
	"testing"
)

func TestShortPromptsAreQuotedWhole(t *testing.T) {
	for kind, prompts := range map[SteeringKind][]string{
		Rule: {
			"Never touch anything under vendor/.", "No pickle. Security will reject it.", "Ok, please don’t rename the package",
			"The API must stay as it is.", "金额一律用整数分表示。",
		},
		Correction: {"Actually forget Redis. Use sqlite.", "no, the other file", "Use a map instead.", "wait, rebase first", "改用 sqlite"},
		none: {
			"Add a helper.", "yes", "Should we never cache it?", "I don't see the button.", "No worries.",
			"No matching rows were found in the table.", "cart_test.go:8: total should not be 0", "```\nnever run\n```",
		},
	} {
		for _, prompt := range prompts {
			want := []Passage{{kind, prompt}}
			if kind == none {
				want = nil
			}
			if got := SteeringIn(prompt); !slices.Equal(got, want) {
				t.Errorf("%q: got %v, want %v", prompt, got, want)
			}
		}
	}
}

func TestRulesAroundAPasteAreFound(t *testing.T) {
	prompt := "Do not push.\n" + strings.Repeat("The server answers 500 instead of 200.\n", 500) + "Always run the linter."
	if got, want := SteeringIn(prompt), []Passage{{Rule, "Do not push."}, {Rule, "Always run the linter."}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
