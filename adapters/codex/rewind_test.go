package codex_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentsync/adapters/codex"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

func TestAnswersGoalsAndRollbacks(t *testing.T) {
	goal := line("event_msg", `"type":"thread_goal_updated","goal":{"objective":"Pass the tests"}`)
	session := load(t, header, goal, goal, typed("go"),
		callAndOutput("1", "request_user_input", `{"questions":[{"id":"a","question":"Which?"},{"id":"b","question":"Key?","isSecret":true}]}`,
			`{"answers":{"a":{"answers":["None of the above","user_note: both"]},"b":{"answers":["hunter2"]}}}`),
		line("event_msg", `"type":"thread_rolled_back","num_turns":1`),
		line("event_msg", `"type":"item_completed","item":{"type":"Plan","text":"Steps"}`), typed("Implement the plan."),
	).Session(t, id)
	adaptertest.Equal(t, "words", []string{"/goal Pass the tests", "go", "Which? => both", "takes back 2", "Implement the plan."}, session.Words())
	adaptertest.Equal(t, "plans", []string{"Steps"}, session.Texts(model.EntryPlan))
}

// The records are those of 0.177.3, against a server that answers 429.
func TestUsageLimit(t *testing.T) {
	session := load(t, header, typed("go"),
		line("event_msg", `"type":"token_count","info":null,"rate_limits":{"primary":{"used_percent":100.0,"resets_at":1798514642}}`),
		line("event_msg", `"type":"task_complete","error":{"message":"Try again at 3:24 AM.","codex_error_info":"usage_limit_exceeded"}`),
	).Session(t, id)
	adaptertest.Equal(t, "stops", []model.Stop{{Kind: model.StopUsageLimit, Resets: time.Unix(1798514642, 0)}}, session.Stops())
}

func TestSessionGoesOnInFurtherFiles(t *testing.T) {
	const second, third = "01900000-0000-7000-8000-000000000006", "01900000-0000-7000-8000-000000000007"
	numbered := func(ordinal int, record string) string { return fmt.Sprintf(`{"ordinal":%d,%s`, ordinal, record[1:]) }
	sequel := func(day int, base string, end int) string {
		meta := line("session_meta", fmt.Sprintf(`"id":%q,"history_base":{"thread_id":%q,"end_ordinal_exclusive":%d}`, id, base, end))
		return strings.Replace(meta, "01-01", fmt.Sprint("01-0", day), 1)
	}
	const dir = ".codex/sessions/2026/01/01/"
	home := adaptertest.Home(t, map[string]string{
		dir + fileName: header + numbered(1, typed("one")) + numbered(2, typed("two")),
		dir + "rollout-2026-01-02T00-00-00-" + id + "_" + second + ".jsonl": sequel(2, id, 2) + numbered(3, typed("three")) + numbered(4, typed("four")),
		dir + "rollout-2026-01-03T00-00-00-" + id + "_" + third + ".jsonl":  sequel(3, second, 4) + numbered(5, typed("five")),
	})
	session := adaptertest.Load(codex.New(adaptertest.Env(home))).Session(t, id)
	adaptertest.Equal(t, "words", []string{"one", "two", "takes back 1", "three", "four", "takes back 1", "five"}, session.Words())
}
