//go:build unix

package mcp

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/testkit/adaptertest"
)

func TestWhatAToolAsksOfTheNode(t *testing.T) {
	for _, row := range []struct{ name, tool, args, op, want string }{
		{"a claim's minutes become seconds", "claim_paths", `{"paths":["*.go"],"minutes":5}`,
			"claim", `{"patterns":["*.go"],"seconds":300}`},
		{"the same tool releases", "claim_paths", `{"paths":["*.go"],"release":true,"sessionId":"a"}`,
			"release", `{"patterns":["*.go"],"session":"a"}`},
		{"files are resolved", "resolve_conflicts", `{"files":["a.go"]}`, "resolve", `{"files":["a.go"]}`},
		{"a diff may be of some paths", "get_diff", `{"ref":"tax","paths":["a"]}`, "diff",
			`{"ref":"tax","paths":["a"]}`},
		{"a take leaves no markers", "take_changes", `{"ref":"tax"}`, "take", `{"ref":"tax"}`},
		{"a trial may be of some work", "try_merge", `{"refs":["tax"]}`, "try", `{"refs":["tax"]}`},
		{"a message without a target is a broadcast", "send_message", `{"message":"Hi"}`, "send", `{"text":"Hi"}`},
		{"one whose sender waits is a question", "send_message",
			`{"message":"Hi","targetSessionId":"a","fromSessionId":"b","replyTo":"m","wake":true,"waitSeconds":5}`,
			"send", `{"text":"Hi","to":"a","from":"b","reply_to":"m","wake":true,"asks":true}`},
		{"mail may fill half a result", "get_messages", `{"unreadOnly":true}`, "inbox", `{"unread":true,"room":20000}`},
		{"a row's number will do as a ref", "session_handoff", `{"ref":2,"budget":500}`, "brief",
			`{"ref":"2","budget":"500"}`},
		{"a full brief is cut to what a result holds", "session_handoff", `{"ref":"a","budget":"full"}`,
			"brief", `{"ref":"a","budget":"10000"}`},
		{"so is a huge one", "session_task_resume", `{"name":"tax","budget":900000}`, "resume",
			`{"ref":"tax","budget":"10000"}`},
		{"a named budget is passed on", "session_task_resume", `{"budget":"auto"}`, "resume", `{"budget":"auto"}`},
		{"a summary is of one session", "get_session_context", `{"sessionId":"a"}`, "summary", `{"ref":"a"}`},
		{"rounds are counted", "session_last", `{"ref":"a","rounds":3}`, "last", `{"ref":"a","rounds":3}`},
		{"a query searches", "session_list", `{"query":"tax","limit":3}`, "search.sessions",
			`{"text":"tax","limit":3}`},
		{"a blank one lists", "session_list", `{"query":" ","agent":"a"}`, "list", `{"agent":"a"}`},
		{"a task binds sessions", "session_task", `{"name":"tax","ref":"a b"}`, "task.add",
			`{"name":"tax","refs":["a","b"]}`},
		{"or is queued", "session_task", `{"name":"tax","queue":true,"goal":"VAT","after":["cart"]}`,
			"task.add", `{"name":"tax","queue":true,"goal":"VAT","after":["cart"]}`},
		{"or is finished", "session_task", `{"name":"tax","done":true}`, "task.done", `{"name":"tax"}`},
		{"the next task is the caller's", "next_task", `{}`, "task.next", `{}`},
		{"an argument that an agent adds for itself is dropped", "session_status", `{"wait_for_previous":true}`,
			"overview", `{}`},
	} {
		t.Run(row.name, func(t *testing.T) {
			a := start(t, setup{})
			if said, failed := a.call(row.tool, row.args); failed {
				t.Fatal(said)
			}
			first := a.asked()[0]
			adaptertest.Equal(t, "the request", row.op+" "+row.want, first.Op+" "+string(first.Args))
		})
	}
}

func TestTheKindOfANote(t *testing.T) {
	for _, row := range []struct {
		name, tool, args string
		want             model.NoteKind
	}{
		{"is the caller's choice", "session_remember", `{"kind":"decision","text":"Cents"}`, "decision"},
		{"may have an underscore for its dash", "session_remember", `{"kind":"dead_end","text":"Cents"}`, "dead-end"},
		{"is closing for a summary", "session_note", `{"text":"Cents"}`, model.NoteClosing},
	} {
		t.Run(row.name, func(t *testing.T) {
			a := start(t, setup{})
			a.call(row.tool, row.args)
			note := gjson.GetBytes(a.asked()[0].Args, "notes.0")
			adaptertest.Equal(t, "the note", string(row.want)+" Cents", note.Get("kind").Str+" "+note.Get("text").Str)
		})
	}
}

func TestHowLongAWaitLasts(t *testing.T) {
	for _, row := range []struct {
		name, args string
		want       time.Duration // 0 for no end
	}{
		{"under the minute after which agents give up", `{"what":"ready"}`, 50 * time.Second},
		{"as long as was asked", `{"what":"ready","seconds":600}`, 10 * time.Minute},
		{"without end if the session is to be woken", `{"what":"ready","notify":true}`, 0},
		{"unless that has a limit too", `{"what":"ready","notify":true,"seconds":600}`, 10 * time.Minute},
	} {
		t.Run(row.name, func(t *testing.T) {
			a, began := start(t, setup{}), time.Now()
			a.call("wait_for", row.args)
			until := gjson.GetBytes(a.asked()[0].Args, "until").Time()
			from := until.Add(-row.want)
			if until.IsZero() != (row.want == 0) || row.want > 0 && (from.Before(began) || from.After(time.Now())) {
				t.Errorf("a wait from %v lasts until %v", began, until)
			}
		})
	}
}

func TestAMistakeNamesItsArgumentAndNeverReachesTheNode(t *testing.T) {
	for _, row := range []struct{ name, tool, args, want string }{
		{"a mistyped recipient", "send_message", `{"message":"x","target":"y"}`,
			`send_message has no argument "target"`},
		{"a missing argument", "send_message", `{}`, `send_message needs the argument "message"`},
		{"null for one that is required", "get_diff", `{"ref":null}`, `get_diff needs the argument "ref"`},
		{"a word for a switch", "send_message", `{"message":"x","wake":"yes"}`,
			`"wake" must be of type boolean, not string`},
		{"a word for a list", "claim_paths", `{"paths":"a.go"}`, `"paths" must be of type array, not string`},
		{"a number in a list of words", "claim_paths", `{"paths":[1]}`, `"paths" must be of type string, not number`},
		{"a negative wait", "get_messages", `{"waitSeconds":-1}`, "from 0 to 86400 seconds"},
		{"a wait of over a day", "wait_for", `{"what":"ready","seconds":86401}`, "from 0 to 86400 seconds"},
		{"a question with such a wait", "send_message", `{"message":"x","waitSeconds":86401}`,
			"from 0 to 86400 seconds"},
		{"finishing a task and queueing it", "session_task", `{"name":"a","done":true,"queue":true}`, "the name alone"},
	} {
		t.Run(row.name, func(t *testing.T) {
			a := start(t, setup{})
			said, failed := a.call(row.tool, row.args)
			if !failed || !strings.Contains(said, row.want) || len(a.asked()) > 0 {
				t.Errorf("got %q, after %d requests", said, len(a.asked()))
			}
		})
	}
}

func TestWhatAResultSays(t *testing.T) {
	type answers = map[string]rpc.Response
	long := strings.Repeat("Many words about the cart.\n", 4000)
	rounds := func(rounds ...model.Round) answers { return answers{"last": answer(api.Transcript{Rounds: rounds})} }
	sent := answer(api.MessageList{Messages: []api.Mail{{Message: model.Message{ID: "m1"}}}})
	for _, row := range []struct {
		name, tool, args string
		answers          answers
		has, lacks       string
		fails            bool
	}{
		{name: "the node's error, as plain text", tool: "session_status", args: `{}`,
			answers: answers{"overview": {Error: "no \x1b[31mproject"}}, has: "project", lacks: "\x1b", fails: true},
		{name: "a notice, once", tool: "session_status", args: `{}`,
			answers: answers{"overview": {Result: []byte("{}"), Notices: []string{"Hub away", "Hub away"}}},
			has:     "Note: Hub away", lacks: "away\nNote"},
		{name: "the caller's news", tool: "session_status", args: `{}`, answers: answers{"news": answer("NEWS")},
			has: "NEWS"},
		{name: "but not beside its mail, which has them", tool: "get_messages", args: `{}`,
			answers: answers{"news": answer("NEWS")}, has: `"messages":[]`, lacks: "NEWS"},
		{name: "how much mail was left out", tool: "get_messages", args: `{}`,
			answers: answers{"inbox": answer(api.MessageList{LeftOut: 3})}, has: "3 more"},
		{name: "that a message went, although the wait for its answer failed", tool: "send_message",
			args: `{"message":"x","waitSeconds":5}`, answers: answers{"send": sent, "wait": {Error: "no"}},
			has: "Message m1"},
		{name: "that a check still runs", tool: "try_merge", args: `{}`, has: "Call try_merge again"},
		{name: "a wait that timed out is no failure", tool: "wait_for", args: `{"what":"ready"}`,
			answers: answers{"wait": answer(api.Waited{TimedOut: true})}, has: "Call wait_for to go on"},
		{name: "one that can never end is", tool: "wait_for", args: `{"what":"ready"}`,
			answers: answers{"wait": answer(api.Waited{Reason: "it was removed"})}, has: "it was removed", fails: true},
		{name: "long text is cut between lines", tool: "get_diff", args: `{"ref":"a"}`,
			answers: answers{"diff": answer(api.WorkDiff{Files: make([]model.ChangedFile, 1), Patch: long})},
			has:     "cart.\n(Cut here for length."},
		{name: "long replies go before any prompt", tool: "session_last", args: `{}`,
			answers: rounds(model.Round{Prompt: "FIRST", Reply: long}, model.Round{Reply: long}), has: "FIRST"},
		{name: "then the older rounds go", tool: "session_last", args: `{}`,
			answers: rounds(model.Round{Prompt: "FIRST" + long}, model.Round{Prompt: "LAST"}),
			has:     "LAST", lacks: "FIRST"},
		{name: "the last prompt is cut, and never dropped", tool: "session_last", args: `{}`,
			answers: rounds(model.Round{Prompt: "LAST" + long}), has: "LAST"},
		{name: "a cut names the command that prints it all", tool: "session_last", args: `{}`,
			answers: rounds(model.Round{Prompt: long}, model.Round{Prompt: long}), has: "--rounds 2` prints it all"},
		{name: "a summary counts what it leaves out", tool: "get_session_context", args: `{"sessionId":"a"}`,
			answers: answers{"summary": answer(object{"conflicts": []object{{"path": long}}})},
			has:     "0 to-dos and 1 conflicts"},
	} {
		t.Run(row.name, func(t *testing.T) {
			said, failed := start(t, setup{answers: row.answers}).call(row.tool, row.args)
			saysTooMuch := row.lacks != "" && strings.Contains(said, row.lacks)
			if failed != row.fails || !strings.Contains(said, row.has) || saysTooMuch {
				t.Errorf("failed: %v, with %.400q", failed, said)
			}
			if len(said) > maxResult+100 {
				t.Errorf("the result has %d bytes", len(said))
			}
		})
	}
}

func TestWhichImagesAreAttached(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n"
	var eight []string
	for i := range 8 {
		eight = append(eight, fmt.Sprint(png, i))
	}
	for _, row := range []struct {
		name         string
		files, wants []string // contents
		unattached   string
	}{
		{"those that a model accepts", []string{png, "GIF89a"}, []string{png, "GIF89a"}, ""},
		{"the latest six, in order", eight, eight[2:], "2 images"},
		{"none that only has an image's name", []string{"<svg/>"}, nil, "1 image"},
		{"none that is too large", []string{png + strings.Repeat("a", 3_500_000)}, nil, "1 image"},
	} {
		t.Run(row.name, func(t *testing.T) {
			var round model.Round
			for i, content := range row.files {
				path := filepath.Join(t.TempDir(), fmt.Sprint(i, ".png"))
				if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
				round.Images = append(round.Images, model.RoundImage{Path: path})
			}
			last := answer(api.Transcript{Rounds: []model.Round{round}})
			a := start(t, setup{answers: map[string]rpc.Response{"last": last}})
			content := a.request("tools/call", object{"name": "session_last"}).Get("result.content")
			var attached []string
			for _, data := range content.Get("#.data").Array() {
				decoded, _ := base64.StdEncoding.DecodeString(data.Str)
				attached = append(attached, string(decoded))
			}
			told := strings.Contains(content.Raw, "Not attached: "+row.unattached)
			if !slices.Equal(attached, row.wants) || told != (row.unattached != "") {
				t.Errorf("attached are %.20q, in %.400s", attached, content.Raw)
			}
		})
	}
}
