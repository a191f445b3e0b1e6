package opencode_test

import (
	"fmt"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const feedback = "The user rejected permission to use this specific tool call with the following feedback: rebase first"

func TestAnswersRefusalsAndLimits(t *testing.T) {
	l := newLive(t)
	l.message("m1", user, text("go"))
	l.message("m2", `{"role":"assistant","error":{"name":"APIError","data":{"statusCode":429}}}`,
		`{"type":"tool","tool":"question","state":{"status":"completed","input":{"questions":[{"question":"Which?"}]},"metadata":{"answers":[["A"]]}}}`,
		`{"type":"tool","tool":"bash","state":{"status":"error","input":{"command":"git push"},"error":"`+feedback+`"}}`)
	s := l.read()
	adaptertest.Equal(t, "words", []string{"go", "Which? => A", "git push => rebase first"}, s.Words())
	adaptertest.Equal(t, "commands", []model.Command{{Line: "git push", Aborted: true}}, s.Commands())
	adaptertest.Equal(t, "stops", []model.Stop{{Kind: model.StopUsageLimit}}, s.Stops())
}

func TestAnInterruptedCommandIsAborted(t *testing.T) {
	l := newLive(t)
	const call = `{"type":"tool","tool":"bash","state":{"status":"completed","input":{"command":"make lint"},"output":%q,"metadata":{"exit":2}}}`
	l.message("m1", user, text("go"))
	l.message("m2", assistant,
		fmt.Sprintf(call, "make: *** wait: No child processes.  Stop.\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>"),
		fmt.Sprintf(call, "(no output)\n\n<metadata>\nUser aborted the command\n</metadata>"),
		fmt.Sprintf(call, "want:\nUser aborted the command\n"))
	adaptertest.Equal(t, "results", []string{"make lint: aborted", "make lint: aborted", "make lint: failed"}, l.read().Results())
}

func TestVersion2ReplacesTheStaleTables(t *testing.T) {
	l := newLive(t)
	l.message("m1", user, text("stale"))
	l.read()
	l.Exec(`DROP TABLE session_message;
		CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
		CREATE TABLE session_v2 AS SELECT * FROM session WHERE id = 's'`)
	for i, message := range [][2]string{
		{"user", `{"text":"go"}`},
		{"synthetic", `{"text":"[agentsync] hello"}`},
		{"assistant", `{"finish":"tool-calls","content":[
			{"type":"tool","id":"c","name":"edit","state":{"status":"completed","input":{"path":"a.go","oldString":"x","newString":"y"}}},
			{"type":"tool","id":"d","name":"shell","state":{"status":"completed","input":{"command":"make"},"metadata":{"exit":2},"content":[{"text":"no rule"}]}}]}`},
		{"assistant", `{"finish":"stop","content":[{"type":"text","text":"Done."}]}`},
	} {
		l.Exec(`INSERT INTO session_message VALUES (?1, 's', ?2, ?3, ?4, ?4, ?5)`, fmt.Sprint("v", i), message[0], i, l.clock, message[1])
	}
	s := l.read()
	adaptertest.Equal(t, "words", []string{"go"}, s.Words())
	adaptertest.Equal(t, "edit", "/repo/a.go", s.Edits()[0].Path)
	adaptertest.Equal(t, "commands", []model.Command{{CallID: "d", Line: "make", Failed: true, Output: "no rule"}}, s.Commands())
	adaptertest.Equal(t, "alerts, replies and ends", []int{1, 1, 1},
		[]int{len(s.Of(model.EntryInjected)), len(s.Of(model.EntryReply)), len(s.Of(model.EntryTurnEnd))})
	l.store.Session(t, mainSession) // not upgraded, and still there
}
