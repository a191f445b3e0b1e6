package handoff

import (
	"fmt"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
)

func workOf(rounds ...model.Round) Work {
	for i := range rounds {
		rounds[i].Number = i + 1
	}
	part := Part{Handle: "one:0", Session: model.Session{Ref: "one:0", Cwd: "/shop", State: model.StateEnded}, Transcript: rounds}
	part.Files = EditedFiles(rounds)
	return Work{Handle: part.Handle, Parts: []Part{part}}
}

func TestWhatABriefSays(t *testing.T) {
	ran := func(commands ...model.Command) []model.Round {
		return []model.Round{{Prompt: "Fix it.", Commands: commands}}
	}
	const stillFails = "- FAILED: `go test ./cart` in round 1: \"want 6\""
	failed := model.Command{Line: "go test ./cart", Failed: true, Output: "want 6"}
	passed := func(line string) model.Command { return model.Command{Line: line, Passed: true} }
	const failures = "Failing when last run"
	for name, c := range map[string]struct {
		rounds        []model.Round
		section, want string
	}{
		"the goal is the first prompt that says something": {
			[]model.Round{{Prompt: "continue"}, {Prompt: "Delete it.", TakenBack: true}, {Prompt: "Add tax."}, {Prompt: "yes"}},
			"Goal", `The user: "Add tax."`,
		},
		"a slip is no goal": {[]model.Round{{Prompt: "/debug"}, {Prompt: "/debug the cart"}}, "Goal", `The user: "/debug the cart"`},
		"a plan comes before the first request": {
			[]model.Round{{Prompt: "Look around."}, {Prompt: "ok", Plan: "# Move to cents\n1. Convert"}},
			"Goal", "The plan approved in round 2: \"Move to cents\"\nThe user, at the start: \"Look around.\"",
		},
		"a later summary replaces the plan": {
			[]model.Round{{Prompt: "go", Plan: "Old"}, {Prompt: "go", Compaction: "1. Primary Request and Intent: refunds\n2. Key Files: a"}},
			"Goal", `As the agent summed it up in round 2: "refunds"`,
		},
		"an answer has its question": {
			[]model.Round{{Prompt: "Round it."}, {Prompt: "Up", Occasion: model.Occasion{Question: "How?"}}, {Prompt: "Go."}},
			"The user's corrections and answers", `- Round 2, asked "How?": "Up"`,
		},
		"a rule that was taken back is none": {
			[]model.Round{{Prompt: "Add tax."}, {Prompt: "Never push.", TakenBack: true}, {Prompt: "Go."}}, "The user's rules", "",
		},
		"a failure has its message": {ran(failed), failures, "- FAILED: `go test ./cart` in round 1: \"want 6\""},
		"another package does not mend it": {
			ran(failed, model.Command{Line: "go test ./tax", Passed: true}), failures, "- FAILED: `go test ./cart` in round 1: \"want 6\"",
		},
		"nor does a refused call": {
			ran(failed, model.Command{Line: failed.Line, Aborted: true}), failures, "- FAILED: `go test ./cart` in round 1: \"want 6\"",
		},
		"a program's failure is old once the talk has moved on": {
			append(ran(model.Command{Line: "./shop --bad", Failed: true}), model.Round{Prompt: "Add tax.", Reply: "Added."}), failures, "",
		},
		"a failed task stays when another passes": {
			ran(model.Command{Line: "make docs", Failed: true}, passed("make fmt")), "Last commands",
			"- passed: `make fmt` in round 1\n- FAILED: `make docs` in round 1",
		},
		"a wider run mends it": {ran(failed, model.Command{Line: "go test ./...", Passed: true}), failures, ""},
		"so does one whose output speaks for a hidden status": {
			ran(failed, model.Command{Line: "go test ./... | tail", Hidden: true, Output: "ok  \tshop/cart"}), failures, "",
		},
		"and a check whose own status is not hidden": {
			ran(failed, model.Command{Line: "go vet ./...; go test ./...", Hidden: true}), failures, "",
		},
		"the same line in another folder does not": {
			ran(model.Command{Line: "make check", Cwd: "/shop/web", Failed: true}, model.Command{Line: "make check", Cwd: "/shop", Passed: true}),
			failures, "- FAILED: `make check` (in `web`) in round 1",
		},
		"a shell that has kept its folder does": {
			ran(model.Command{Line: "cd web && npm test", Failed: true}, model.Command{Line: "npm test", Cwd: "/shop/web", Passed: true}), failures, "",
		},
		"a pass while the work is stashed does not": {
			ran(failed, passed("git stash"), passed(failed.Line), passed("git stash pop")), failures, stillFails,
		},
		"one after the stash is back does": {ran(failed, passed("git stash"), passed("git stash pop"), passed(failed.Line)), failures, ""},
		"a hidden status alone does not":   {ran(failed, model.Command{Line: "go test ./... || true", Hidden: true}), failures, stillFails},
		"nor does a run in the background": {ran(failed, model.Command{Line: failed.Line, Background: true}), failures, stillFails},
		"nor one without a status":         {ran(failed, model.Command{Line: failed.Line}), failures, stillFails},
		"an earlier pass does not stand for a later run": {
			ran(model.Command{Line: "make", Passed: true}, model.Command{Line: "make"}), "Last commands",
			"- not known (no exit status seen): `make` in round 1",
		},
		"a search that finds nothing is no failure": {ran(model.Command{Line: "grep x a.go", Failed: true}), failures, ""},
		"imports are no symbols": {
			[]model.Round{{Edits: []model.RoundEdit{{Path: "a.go", Symbols: []string{"import fmt", "Sum"}}}}}, "Changed files", "- a.go: Sum",
		},
		"reads leave out what was changed": {
			[]model.Round{{Edits: []model.RoundEdit{{Path: "x/a.go"}}, Reads: []string{"/shop/x/a.go", "/shop/x/b.go", "/shop/x/c.go"}}},
			"Also read lately", "- In x/: c.go, b.go",
		},
		"a cut is told": {
			[]model.Round{{Prompt: "Fix it.", Reply: "Half.", Stop: &model.Stop{Kind: model.StopUsageLimit, Resets: epoch}}},
			"Where things stand",
			"A usage limit cut the last turn off, until 2026-03-02 09:00 UTC. Its work is unfinished.\nLast reply: \"Half.\"\none:0: ended, 1 round",
		},
	} {
		if got := bodies(write(t, workOf(c.rounds...), api.Standard))[c.section]; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRulesAndBothEndsOfTheLastReplyOutlastALongSession(t *testing.T) {
	rounds := []model.Round{{Prompt: "Add sessions."}, {Prompt: "Never touch vendor/."}, {Prompt: "Actually, use sqlite."}}
	for i := range 300 {
		reply := "The verdict. " + strings.Repeat("And more of it. ", 300) + "The next step."
		rounds = append(rounds, model.Round{Prompt: fmt.Sprintf("Add helper %d.", i), Reply: reply})
	}
	for _, budget := range []api.Budget{api.Tiny, api.Small, api.Standard} {
		brief := write(t, workOf(rounds...), budget)
		state := bodies(brief)["Where things stand"]
		if !strings.Contains(brief.Text, "Never touch vendor/.") || !strings.Contains(brief.Text, "Actually, use sqlite.") ||
			!strings.Contains(state, "The verdict.") || !strings.Contains(state, "The next step.") || brief.Tokens < int(budget)*9/10 {
			t.Errorf("%d tokens of %d:\n%s", brief.Tokens, budget, brief.Text)
		}
	}
}

func TestShortestFormStillNamesTheBranch(t *testing.T) {
	work := workOf()
	work.Parts[0].Branch = "ann/keep-all-money-in-integer-cents"
	if got := work.commitEntries()[0](points); got != "On "+work.Parts[0].Branch {
		t.Errorf("got %q", got)
	}
}
