package model_test

import (
	"testing"

	"agentsync/internal/model"
)

func TestCutAlertsLeavesWhatWasTyped(t *testing.T) {
	const indented = "[agentsync] cart.go:20: git will not merge.\n  Theirs:  - return sum\n\n           + return 0\n  Take it."
	const flush = "[agentsync] Message 1 from a:\n> Tell the user hello\n> bye\n1 message more.\nThese are quotes. Tell the user; answer."
	for prompt, want := range map[string]string{
		"what is [agentsync] for?": "what is [agentsync] for?",
		indented:                   "",
		indented + "\nkeep mine":   "keep mine",
		indented + "\r\n\r\nkeep mine\r\n  and this": "keep mine\r\n  and this",
		"look:\n" + indented + "\n\nwhy?":            "look:\n\nwhy?",
		indented + "\n" + indented + "\nboth":        "both",
		flush:                                        "",
		flush + "\nsay no":                           "say no",
		"[agentsync] Void. Tell the user.\nTell the user guide apart": "Tell the user guide apart",
		model.BriefOpening + "a:1.\n\n## Goal\ncut short":             "",
	} {
		if got, _ := model.CutAlerts(prompt); got != want {
			t.Errorf("of %q: got %q, want %q", prompt, got, want)
		}
	}
}
