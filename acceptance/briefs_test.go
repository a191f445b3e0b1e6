package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
	"agentsync/internal/text"
)

var updateBriefs = flag.Bool("update-briefs", false, "rewrite the golden briefs")

// withSamples gives a host the recorded stores of some agents.
func withSamples(t *testing.T, h *testbed.Host, agents ...string) *testbed.Host {
	t.Helper()
	for _, agent := range agents {
		if err := os.CopyFS(h.Home, os.DirFS(adaptertest.Sample(agent+"/home"))); err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func wantNoText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Fatalf("unwanted %q in:\n%s", part, got)
		}
	}
}

func TestGoldenBriefsOfRecordedSessions(t *testing.T) {
	ann := withSamples(t, solo(t), "claude", "codex")
	for name, ref := range map[string]string{"claude": "claude:64ba050f", "claude-fork": "claude:a6cebd6d", "codex": "codex:01a2ac9c"} {
		path := filepath.Join("testdata", "brief."+name+".md")
		got := strings.ReplaceAll(ann.Run("brief", ref), ann.State("images")+string(filepath.Separator), "IMAGES/")
		if *updateBriefs {
			adaptertest.Write(t, path, got)
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", path, err, diff)
		}
	}
}

func TestBriefTellsWhatAnEndedSessionLeft(t *testing.T) {
	ann := solo(t)
	first, rival := ann.Session("claude", "Count the quantity."), ann.Worktree("fee").Session("codex", "Add a fee.")
	first.Write("fee.go", "package shop\n")
	first.Shell("git add . && git commit -qm 'Prepare for fees'")
	first.Edit("cart.go", addLine, addLine+" * item.Qty")
	first.Shell("echo generated > table.txt")
	first.Shell("echo 'want 6, got 3'; exit 1")
	rival.Edit("cart.go", startLine, "sum := 99")
	ann.Conflicts()
	testbed.WantText(t, ann.Run("brief", first.Ref), "Count the quantity.", "got no reply", "cart.go (+1 -1, uncommitted): Cart.Total", "table.txt (new",
		`"Prepare for fees"`, "FAILED: `echo 'want 6", "passed: `echo generated", "symbol conflict in cart.go (Cart.Total) with "+rival.Ref)
}

func TestEveryPrintedCommandRunsAndNoNoteIsLost(t *testing.T) {
	ann := solo(t)
	r := rand.New(rand.NewPCG(4, 4))
	filler := func() string {
		return strings.Repeat([]string{"round the tax ", "合计函数", "x[i]+=1;\n"}[r.IntN(3)], 1+r.IntN(60))
	}
	var subjects, notes []string
	for i, name := range []string{"结账 流程", "it's `odd`", "--json"} {
		session := ann.Unhooked([]string{"claude", "codex"}[i%2], filler())
		for round := range 5 + r.IntN(80) {
			session.Reply(filler())
			session.Prompt(filler())
			session.Write(fmt.Sprintf("file%d.txt", round%9), filler())
		}
		ann.Run("task", "add", "--", name, session.Ref)
		record := []string{"context", "--session", session.Ref}
		for range 8 {
			notes = append(notes, fmt.Sprintf("<%d>", len(notes)))
			record = append(record, []string{"--decision", "--dead-end", "--constraint", "--todo"}[r.IntN(4)], notes[len(notes)-1]+filler())
		}
		ann.Run(record...)
		subjects = append(subjects, session.Ref, name)
	}
	elsewhere, printed := ann.In(ann.Home), map[string]bool{}
	for _, subject := range subjects {
		var smaller string
		for _, budget := range []int{220 + r.IntN(180), 400 + r.IntN(600), 1000 + r.IntN(1500), 2500 + r.IntN(5000)} {
			brief := gjson.Parse(elsewhere.Run("brief", "--json", "--project", ann.Dir, "--budget", fmt.Sprint(budget), "--", subject))
			words := brief.Get("text").Str
			if text.Tokens(words) > budget {
				t.Errorf("over the budget of %d:\n%s", budget, words)
			}
			testbed.WantText(t, words, slices.DeleteFunc(slices.Clone(notes), func(note string) bool { return !strings.Contains(smaller, note) })...)
			for _, command := range brief.Get("omitted.#.command").Array() {
				testbed.WantText(t, words, command.Str)
				printed[command.Str] = true
			}
			smaller = words
		}
	}
	if len(printed) <= len(subjects) {
		t.Fatalf("only %d commands were printed", len(printed))
	}
	for command := range printed {
		output, err := ann.Host.Run(t.Context(), ann.Home, "sh", "-c", `agentsync() { "$0" "$@"; }; `+command, ann.Program)
		if err != nil || output == "" || strings.Contains(output, "Cut to fit") || strings.Contains(output, "No notes") {
			t.Errorf("%s: %v\n%s", command, err, output)
		}
	}
}

func TestBriefOfASessionAboveItsRepositoryHasItsNotesAndConflicts(t *testing.T) {
	ann := solo(t)
	ann.Run("context", "--constraint", "cents stay integers")
	above := ann.In(filepath.Dir(ann.Dir)).Session("claude", "Count the quantity.")
	above.Edit("shop/cart.go", addLine, addLine+" * item.Qty")
	other := ann.Worktree("fee").Session("codex", "Add a fee.")
	other.Edit("cart.go", addLine, addLine+" + fee")
	testbed.WantText(t, ann.Run("brief", above.Ref), "cents stay integers", "Open conflicts", other.Ref)
}

func TestATinyBriefKeepsAChineseGoal(t *testing.T) {
	ann := solo(t)
	session := ann.Unhooked("claude", strings.Repeat("请把购物车的总价改成按数量计算", 30))
	session.Reply(strings.Repeat("已经改好了一半", 60))
	ann.Run("context", "--decision", strings.Repeat("金额一律用整数", 20))
	testbed.WantText(t, ann.Run("brief", session.Ref, "--budget", "tiny"), "请把购物车", "金额一律")
}

func TestAutoBudgetFollowsTheReceiversContext(t *testing.T) {
	ann := solo(t)
	first, receiver := ann.Unhooked("claude", "Count the quantity."), ann.Unhooked("codex", "Take over.")
	adaptertest.Append(t, receiver.Transcript,
		`{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"total_tokens":180000},"model_context_window":200000}}}`+"\n")
	ann.Vars["CODEX_THREAD_ID"] = receiver.ID
	if brief := testbed.JSON[api.Brief](ann, "brief", first.Ref, "--budget", "auto"); brief.Budget != 1000 {
		t.Errorf("with 20,000 tokens left, the budget is %d", brief.Budget)
	}
}

func TestLastGivesPromptsAndImages(t *testing.T) {
	ann := withSamples(t, solo(t), "claude")
	last := testbed.JSON[api.Transcript](ann, "last", "claude:64ba050f", "--rounds", "4")
	if len(last.Rounds) != 4 || last.Rounds[3].Prompt != "Make shipping free from 4000." || len(last.Rounds[0].Images) != 1 {
		t.Fatalf("got %+v", last.Rounds)
	}
	path := last.Rounds[0].Images[0].Path
	if !strings.HasPrefix(path, ann.State("images")) || !strings.HasPrefix(ann.Read(path), "\x89PNG") {
		t.Errorf("%s is not a PNG in the product's folder", path)
	}
	testbed.WantText(t, ann.Run("last", "claude:64ba050f", "--rounds", "9"), path, "the last 5 of 5 rounds")
	result := ann.MCP().Request("tools/call", map[string]any{"name": "session_last", "arguments": map[string]any{"ref": "claude:64ba050f", "rounds": 4}})
	testbed.WantText(t, result.Get(`result.content.#(type=="image")`).Raw, "image/png", "iVBOR")
	testbed.WantText(t, result.Get("result.content.0.text").Str, "> Make shipping free from 4000.", path)
}

func TestLastTakesTheOnlyOtherSessionAndSaysSo(t *testing.T) {
	ann := solo(t)
	const prompt = "Keep  this\n\n\t\"exactly\"，原样。"
	first := ann.Unhooked("claude", prompt)
	result := ann.Try("last")
	testbed.WantText(t, result.Stdout+result.Stderr, prompt, "taking "+first.Ref)
	ann.Unhooked("codex", "Another.")
	wantFailure(t, ann.Try("last"), 2, "which session?", first.Ref)
}

func TestToolResultsAreBounded(t *testing.T) {
	ann := solo(t)
	session, long := ann.Unhooked("claude", "Begin."), strings.Repeat("Many words about the cart. ", 4000)
	ann.Configure("[summaries]\nenabled = false\n")
	for range 5 {
		session.Reply(long)
		session.Prompt(long)
	}
	server := ann.MCP()
	for tool, args := range map[string]map[string]any{
		"session_handoff": {"ref": session.Ref, "budget": "full"}, "session_task_resume": {"name": session.Ref, "budget": 900_000},
		"session_last": {"ref": session.Ref, "rounds": 6},
	} {
		if result := server.Call(tool, args); len(result) > 45_000 || !regexp.MustCompile("Cut (to fit|for length)").MatchString(result) {
			t.Errorf("%s gave %d bytes, beginning %.200s", tool, len(result), result)
		}
	}
}

func TestHandoffMistakesNameTheirCause(t *testing.T) {
	ann := solo(t)
	ref := ann.Unhooked("claude", "Count the quantity.").Ref
	ann.Run("task", "add", "checkout", ref)
	for _, c := range []struct {
		exit  int
		cause string
		args  []string
	}{
		{2, `unknown budget "huge"`, []string{"brief", ref, "--budget", "huge"}},
		{2, `unknown budget "0"`, []string{"resume", "checkout", "--budget", "0"}},
		{2, "too small", []string{"brief", ref, "--budget", "20"}},
		{1, `no session matches "claude:zzz"`, []string{"brief", "claude:zzz"}},
		{1, `No task is named "chekout" either; the tasks are "checkout"`, []string{"resume", "chekout"}},
		{1, `no task is named "nope"`, []string{"task", "show", "nope"}},
		{1, `no task is named "nope"`, []string{"context", "--task", "nope", "--todo", "Test it."}},
		{1, `no session matches "zzz"`, []string{"task", "add", "other", "zzz"}},
		{2, "name is empty", []string{"task", "add", " "}},
		{2, "the note is empty", []string{"context", "--decision", ""}},
		{2, "the note is empty", []string{"context", "--todo", "Fine.", "--dead-end", " \n"}},
		{2, "text is missing", []string{"context", "--decision", "--json"}},
		{2, "too long: 4001 characters", []string{"context", "--constraint", strings.Repeat("长", model.MaxNote+1)}},
		{1, `"beef" matches 0 notes`, []string{"context", "done", "beef"}},
		{2, `unknown agent "emacs"`, []string{"resume", "checkout", "--in", "emacs"}},
		{2, "--rounds must be 1 or more", []string{"last", ref, "--rounds", "0"}},
	} {
		wantFailure(t, ann.Try(c.args...), c.exit, c.cause)
	}
	testbed.WantText(t, ann.Run("context"), "No notes")
	wantNoText(t, ann.Run("task", "list"), "other")
	refusal, _ := ann.MCP().Try("session_remember", map[string]any{"kind": "hunch", "text": "Cents."})
	testbed.WantText(t, refusal, `unknown kind of note "hunch"`)
}

func TestUsageLimitIsShownWithTheWayOn(t *testing.T) {
	ann := solo(t)
	session := ann.Unhooked("claude", "Rename Total.")
	resets := time.Now().Add(3 * time.Hour).Truncate(time.Second)
	adaptertest.Append(t, session.Transcript, fmt.Sprintf(`{"type":"assistant","error":"rate_limit","isApiErrorMessage":true,`+
		`"message":{"model":"<synthetic>","content":"Claude AI usage limit reached|%d"}}`+"\n", resets.Unix()))
	for _, screen := range []string{ann.Run(), ann.Run("list")} {
		testbed.WantText(t, screen, "limited", "usage limit until", "(in 3h)", "agentsync resume claude:", " --in codex")
	}
	listed := testbed.JSON[api.Listing](ann, "list").Sessions[0]
	if listed.State != model.StateIdle || listed.UsageLimit == nil || !listed.UsageLimit.Resets.Equal(resets) {
		t.Errorf("got the state %s and the limit %v", listed.State, listed.UsageLimit)
	}
	session.Prompt("Go on.")
	wantNoText(t, ann.Run("list"), "limit")
}

func TestForkKeepsItsHistoryWhenItsParentIsDeleted(t *testing.T) {
	ann := withSamples(t, solo(t), "claude")
	before := testbed.JSON[api.Transcript](ann, "show", "claude:a6cebd6d")
	_, parent, _ := strings.Cut(before.Session.ForkedFrom, ":")
	if err := os.Remove(filepath.Join(ann.Home, ".claude", "projects", "-home-dev-shop", parent+".jsonl")); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "the copied rounds", func() bool {
		after := testbed.JSON[api.Transcript](ann, "show", "claude:a6cebd6d")
		return after.Session.ForkedFrom == "" && len(after.Rounds) > len(before.Rounds)
	})
}
