package claude_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"

func resultWith(id, details string) string {
	return line("user", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":"ok"}]`, id), `,"toolUseResult":`+details)
}

func queued(operation, text string) string {
	return fmt.Sprintf(`{"type":"queue-operation","operation":%q,"content":%q}`+"\n", operation, text)
}

func says(text string) string { return line("assistant", fmt.Sprintf("%q", text), "") }

func TestWordsTypedDuringATurn(t *testing.T) {
	session := read(t, typed("go"),
		use("1", "AskUserQuestion", `{}`), resultWith("1", `{"answers":{"Which?":"A"},"annotations":{"Which?":{"notes":"but small"}}}`),
		use("2", "Bash", `{"command":"git push"}`), result("2", refusal+"rebase first", true),
		use("3", "ExitPlanMode", `{"plan":"One"}`), result("3", refusal+"too long", true),
		use("4", "ExitPlanMode", `{"plan":"Two"}`), resultWith("4", `{"plan":"Two, edited"}`),
		use("5", "Bash", `{"command":"cat log"}`), result("5", "log: the user said: no", true),
		line("user", `[{"type":"tool_result","tool_use_id":"6"},{"type":"text","text":"and log it"}]`, ""),
		queued("enqueue", "withdrawn"), queued("popAll", "withdrawn"),
		queued("enqueue", "<task-notification>"), queued("enqueue", "use tabs"), queued("remove", ""), says("Yes."),
		queued("enqueue", "/exit"), queued("remove", ""), says("Yes."),
		queued("enqueue", "next"), queued("dequeue", ""), typed("next"), says("Yes."),
		typed("<user-memory-input>we use pnpm</user-memory-input>"),
		typed("<command-name>/compact</command-name><command-args>keep the schema</command-args>"),
		typed("<command-name>/model</command-name><command-args>small</command-args>"),
	)
	adaptertest.Equal(t, "words", []string{
		"go", "Which? => A\nbut small", "git push => rebase first", "a plan => too long", "and log it", "use tabs", "next",
		"we use pnpm", "/compact keep the schema",
	}, session.Words())
	adaptertest.Equal(t, "plans", []string{"Two, edited"}, session.Texts(model.EntryPlan))
	adaptertest.Equal(t, "the refused call", model.Command{CallID: "2", Line: "git push", Cwd: "/re.po", Aborted: true}, session.Commands()[0])
}

func TestQueuedWordsThatAreAlsoAttachedCountOnce(t *testing.T) {
	session := read(t, typed("go"), queued("enqueue", "use tabs"), queued("remove", "use tabs"),
		`{"type":"attachment","attachment":{"type":"queued_command","prompt":"use tabs"}}`+"\n", says("Yes."))
	adaptertest.Equal(t, "words", []string{"go", "use tabs"}, session.Words())
}

func TestSecondPromptAfterOneParentIsARewind(t *testing.T) {
	after := func(parent, text string) string {
		return line("user", fmt.Sprintf("%q", text), `,"parentUuid":`+parent)
	}
	session := read(t, after("null", "one"), after(`"a"`, "two"), after(`"b"`, "three"), after(`"a"`, "four"), after("null", "five"))
	adaptertest.Equal(t, "words", []string{"one", "two", "three", "takes back 2", "four", "takes back 2", "five"}, session.Words())
}

func TestTurnsThatAreCutOff(t *testing.T) {
	limit := `{"type":"assistant","timestamp":"2026-03-02T09:00:00Z","error":"rate_limit","isApiErrorMessage":true,` +
		`"message":{"model":"<synthetic>","content":"You've hit your limit · resets 5pm (UTC)"}}` + "\n"
	session := read(t, typed("go"), typed("[Request interrupted by user]"), typed("again"), limit)
	adaptertest.Equal(t, "stops", []model.Stop{
		{Kind: model.StopInterrupted}, {Kind: model.StopUsageLimit, Resets: time.Date(2026, 3, 2, 17, 0, 0, 0, time.UTC)},
	}, session.Stops())
}

func TestSessionFollowsItsWorktree(t *testing.T) {
	enters := typed("go") + use("1", "EnterWorktree", `{}`) + resultWith("1", `{"worktreePath":"/re.po/tax"}`)
	adaptertest.Equal(t, "within", "/re.po/tax", read(t, enters).MovedTo)
	adaptertest.Equal(t, "after", "/re.po", read(t, enters, use("2", "ExitWorktree", `{}`), resultWith("2", `{}`)).MovedTo)
}

func TestTitleOfAnotherSessionIsIgnored(t *testing.T) {
	title := func(text, leaf string) string {
		return fmt.Sprintf(`{"type":"summary","summary":%q,"leafUuid":%q}`+"\n", text, leaf)
	}
	session := read(t, line("user", `"go"`, `,"uuid":"a"`), title("Mine", "a"), title("Another's", "z"))
	adaptertest.Equal(t, "title", "Mine", session.Title)
}

func TestForkKeepsItsCopiesOnlyWithoutItsParent(t *testing.T) {
	files := map[string]string{"s.jsonl": typed("copied") + line("assistant", `"Yes."`, `,"requestSessionId":"p"`) + typed("own")}
	adaptertest.Equal(t, "alone", []string{"copied", "own"}, load(t, files).Session(t, "s").Words())
	files["p.jsonl"] = strings.ReplaceAll(typed("copied"), `"s"`, `"p"`)
	adaptertest.Equal(t, "beside its parent", []string{"own"}, load(t, files).Session(t, "s").Words())
}
