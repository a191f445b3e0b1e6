package registry_test

import (
	"fmt"
	"testing"

	"agentsync/adapters/claude"
	"agentsync/adapters/cline"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

func TestASummaryThatQuotesAMessageDoesNotShowIt(t *testing.T) {
	const summary = "[agentsync] Message 1 said that main is frozen."
	const continued = "This session is being continued from a previous conversation. Summary:\n" + summary
	const typed = `{"type":"user","sessionId":"s","cwd":"/repo","message":{"content":%q}}`
	for name, s := range map[string]adaptertest.Session{
		"Claude Code without its flag": read(t, claude.New, ".claude/projects/p/s.jsonl", fmt.Sprintf(typed, "Go."), fmt.Sprintf(typed, continued)),
		"Cline": read(t, cline.New, ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/s/api_conversation_history.json",
			`[{"role":"user","content":"<task>Go.</task>"},`,
			fmt.Sprintf(`{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"summarize_task","input":{"context":%q}}]},`, summary),
			fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":%q}]}]`, continued)),
	} {
		adaptertest.Equal(t, name+": summaries", []string{summary}, s.Texts(model.EntryCompaction))
		adaptertest.Equal(t, name+": injected texts", 0, len(s.Of(model.EntryInjected)))
	}
}

func TestClaudeCodeSaysWhetherACompactionKeepsTheLatestSteps(t *testing.T) {
	const boundary = `{"type":"system","subtype":"compact_boundary","sessionId":"s","compactMetadata":{%s}}`
	const summary = `{"type":"user","sessionId":"s","cwd":"/repo","isCompactSummary":true,"message":{"content":"So far."}}`
	s := read(t, claude.New, ".claude/projects/p/s.jsonl",
		fmt.Sprintf(boundary, `"preservedSegment":{"headUuid":"a","tailUuid":"b"}`), summary, fmt.Sprintf(boundary, ""), summary)
	adaptertest.Equal(t, "compactions", []model.Entry{
		{Kind: model.EntryCompaction, Text: "So far.", KeepsTail: true}, {Kind: model.EntryCompaction, Text: "So far."},
	}, s.Entries)
}
