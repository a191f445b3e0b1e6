package index

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

func (f fixture) add(entries ...model.Entry) Session {
	f.t.Helper()
	batch := NewBatch(Source{Agent: "a", Path: "/log", Stamp: "read", Cursor: []byte("end")})
	for _, entry := range entries {
		batch.Add(named("s").ID, entry)
	}
	f.commit(batch)
	return f.stored()
}

func (f fixture) stored() Session {
	f.t.Helper()
	session, _, err := f.Session(f.t.Context(), "a:s")
	f.must(nil, err)
	return session
}

func prompt(text string) model.Entry { return model.Entry{Kind: model.EntryPrompt, Text: text} }

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTakenBackRoundsAreMarkedAndAreNotTheGoal(t *testing.T) {
	f := newFixture(t)
	takeBack := func(count int) model.Entry { return model.Entry{Kind: model.EntryTakeBack, Count: count} }
	session := f.add(prompt("one"), prompt("two"), takeBack(1), prompt("three"), takeBack(2), prompt("four"))
	rounds, err := f.Rounds(t.Context(), "a:s")
	f.must(nil, err)
	var marks []bool
	for _, round := range rounds {
		marks = append(marks, round.TakenBack)
	}
	same(t, "marks", []bool{true, true, true, false}, marks)
	same(t, "goal", "four", session.Goal)
	talks, _, err := talkOf(t.Context(), f.reads, 1, 1, stepBytes)
	f.must(nil, err)
	same(t, "words to search", "four", talks[0].prompt+talks[1].prompt+talks[2].prompt+talks[3].prompt)
}

func TestUsageLimitLastsUntilTheSessionGoesOn(t *testing.T) {
	f := newFixture(t)
	stop := model.Entry{Kind: model.EntryTurnEnd, Time: epoch, Stop: &model.Stop{Kind: model.StopUsageLimit, Resets: epoch.AddDate(0, 0, 1)}}
	same(t, "limit", &model.UsageLimit{Time: epoch, Resets: stop.Stop.Resets}, f.add(prompt("go"), stop).UsageLimit)
	same(t, "after a reply", nil, f.add(model.Entry{Kind: model.EntryReply, Text: "On it."}).UsageLimit)
}

func TestOutlineKeepsOldRulesAndTheLastPlan(t *testing.T) {
	f := newFixture(t)
	plan := func(text string) model.Entry { return model.Entry{Kind: model.EntryPlan, Text: text} }
	f.add(prompt("start"), plan("old"), prompt("add a"), prompt("Never push."), prompt("add b"), plan("new"), prompt("add c"), prompt("last"))
	rounds, _, err := f.Outline(t.Context(), "a:s", 1)
	f.must(nil, err)
	var got []string
	for _, round := range rounds {
		got = append(got, fmt.Sprint(round.Number, " ", round.Prompt, round.Plan))
	}
	same(t, "rounds", []string{"1 start", "3 Never push.", "4 new", "6 last"}, got)
}

func TestALateResultReplacesItsCommand(t *testing.T) {
	f := newFixture(t)
	left := model.Command{CallID: "1", Line: "make", Background: true}
	ended := left
	ended.Failed = true
	f.add(prompt("build"), model.Entry{Kind: model.EntryCommand, Command: &left}, prompt("wait"),
		model.Entry{Kind: model.EntryReply, Text: "Waiting."}, model.Entry{Kind: model.EntryCommand, Command: &ended})
	rounds, err := f.Rounds(t.Context(), "a:s")
	f.must(nil, err)
	same(t, "commands in the first round", 0, len(rounds[0].Commands))
	same(t, "commands in the second", []model.Command{ended}, rounds[1].Commands)
	same(t, "stopped in the middle of work", false, rounds[1].MidWork)
}

func TestEarlierVersionsAreReadAgainAndLoseNothing(t *testing.T) {
	wantReadAgain(t, "DROP INDEX landmarks; DROP INDEX sources_failed; DROP INDEX sources_kept; PRAGMA user_version = 3")
	wantReadAgain(t, "PRAGMA user_version = 4")
}

func wantReadAgain(t *testing.T, downgrade string) {
	f := newFixture(t)
	f.add(prompt("kept"))
	f.must(f.db.ExecContext(t.Context(), downgrade))
	upgraded, rebuilt, err := Open(t.Context(), f.path, f.rules)
	f.must(nil, err)
	defer upgraded.Close()
	var sources []Source
	err = upgraded.EachSource(t.Context(), func(s Source) { sources = append(sources, s) })
	f.must(nil, err)
	cursor, err := upgraded.Cursor(t.Context(), "a", "/log")
	f.must(nil, err)
	same(t, "reason to rebuild, stamp and cursor", "", rebuilt+sources[0].Stamp+string(cursor))
	same(t, "prompts", []string{"kept"}, fixture{upgraded, f.rules, t}.prompts("a:s"))
}

func TestSessionThatMovedIsRefusedForEitherFolder(t *testing.T) {
	for _, refused := range []string{"/first", "/second"} {
		f := newFixture(t)
		f.commit(chat("/log", model.Thread{ID: named("s").ID, Cwd: "/first", MovedTo: "/second"}, "go"))
		same(t, "folder", "/second", f.stored().Cwd)
		f.refused = []string{refused}
		f.must(f.Enforce(t.Context()))
		same(t, "session once "+refused+" is refused", "", f.stored().Ref)
	}
}

func TestSessionOfADeletedWorkTreeGoesToItsRepository(t *testing.T) {
	dir := safewrite.Resolve(t.TempDir())
	shop := filepath.Join(dir, "shop")
	if output, err := exec.CommandContext(t.Context(), "git", "init", "-q", shop).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	for folder, want := range map[string]string{
		"shop.worktrees/tax": "shop", "shop-tax": "shop", "shop-admin": "shop-admin", "elsewhere": "shop",
	} {
		f := newFixture(t)
		thread := model.Thread{ID: named("s").ID, Cwd: filepath.Join(dir, folder), Branch: "ann/tax"}
		if folder == "elsewhere" {
			thread.Remote = "example.com/shop"
		}
		f.commit(chat("/log", thread, "go"))
		f.must(f.Place(t.Context(), "a", []string{RemoteKey("example.com/shop")}, shop))
		same(t, folder, []string{filepath.Join(dir, want)}, f.stored().Roots)
	}
}
