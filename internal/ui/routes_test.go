package ui_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

func TestRoutesGiveWhatTheCommandsPrint(t *testing.T) {
	t.Parallel()
	ann := testbed.New(t).Host("ann")
	first, _ := collide(ann)
	ann.Run("task", "add", "totals", first.Ref)
	ann.Run("context", "--decision", "Whole cents")
	ann.Run("send", "--to", first.Ref, "Hello")
	ann.Run("task", "add", "fresh")
	d := serve(t, ann)
	for path, command := range map[string]string{
		"sessions": "list", "sessions?agent=codex&active=true&limit=1": "list --agent codex --active --limit 1", "sessions?project=shop": "list",
		"overview": "", "conflicts": "conflicts", "changes": "changes", "inbox": "inbox", "context": "context", "tasks": "task list",
		"task?name=fresh":  "task show fresh",
		"task?name=totals": "task show totals", "search?text=quantities": "search quantities", "who?target=cart.go": "who cart.go",
		"show?ref=" + first.Ref: "show " + first.Ref, "last?ref=" + first.Ref: "last " + first.Ref, "brief?ref=totals&budget=small": "brief totals --budget small",
	} {
		want := testbed.JSON[any](ann, strings.Fields(command)...)
		var got any
		check(t, json.Unmarshal([]byte(d.get("/api/"+path)), &got))
		if printed, _ := json.Marshal(want); strings.Contains(string(printed), ":null") {
			t.Errorf("`agentsync %s --json` has a null: %s", command, printed)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("/api/%s gives\n%v\nand `agentsync %s`\n%v", path, got, command, want)
		}
	}
	if edits := gjson.Get(d.get("/api/tail?kind=edit"), "events.#.path").Raw; edits != `["cart.go","cart.go"]` {
		t.Errorf("the edits are of %s", edits)
	}
	for _, test := range []struct {
		method, path, body string
		status             int
		cause              string
	}{
		{"GET", "sessions?colour=red", "", 400, "colour"},
		{"GET", "sessions?limit=many", "", 400, "must be a number"},
		{"GET", "brief?ref=totals&budget=vast", "", 400, "vast"},
		{"GET", "timeline?since=ever", "", 400, "since"},
		{"GET", "show?ref=nobody", "", 422, "nobody"},
		{"GET", "live?project=nowhere", "", 422, "nowhere"},
		{"POST", "send", `{"txet": "hello"}`, 400, "txet"},
		{"POST", "read", `{}`, 400, "id"},
		{"POST", "resolve/undo", `{"ids": ["none"]}`, 422, "has not resolved"},
		{"POST", "send", `{"text": " "}`, 400, "empty"},
	} {
		answer := d.request(test.method, "/api/"+test.path, test.body)
		if answer.status != test.status || !strings.Contains(gjson.Get(answer.body, "error").Str, test.cause) {
			t.Errorf("%s %s: %d %s; want %d and %q", test.method, test.path, answer.status, answer.body, test.status, test.cause)
		}
	}
}

func TestADashboardThatAnAgentStartedActsAsThePerson(t *testing.T) {
	t.Parallel()
	ann := testbed.New(t).Host("ann")
	session := ann.Session("claude", "Open the dashboard")
	other := ann.Session("codex", "Something else")
	other.Hook(adapters.PhaseEnd)
	ann.Vars["CLAUDE_CODE_SESSION_ID"] = session.ID
	d := serve(t, ann)
	delete(ann.Vars, "CLAUDE_CODE_SESSION_ID")

	sent := d.request(http.MethodPost, "/api/send", fmt.Sprintf(`{"to": %q, "text": "Hello"}`, session.Ref))
	if from := gjson.Get(sent.body, "messages.0.from").Str; from != "person:ann" {
		t.Errorf("the message is from %q: %s", from, sent.body)
	}
	d.get("/api/inbox?session=" + session.Ref)
	if mail := testbed.JSON[api.MessageList](ann, "inbox").Messages; len(mail) != 1 || mail[0].Read {
		t.Errorf("after the dashboard has looked, the mail is %+v", mail)
	}
	if posing := d.request(http.MethodPost, "/api/send", fmt.Sprintf(`{"from": %q, "text": "Hello"}`, other.Ref)); posing.status != http.StatusBadRequest {
		t.Errorf("sending as a session: %d %s", posing.status, posing.body)
	}

	ann.Run("list", "--agent", "codex")
	d.get("/api/sessions")
	d.get("/api/overview")
	if row := testbed.JSON[api.Transcript](ann, "show", "1").Session.Ref; row != other.Ref {
		t.Errorf("the terminal's row 1 has become %s", row)
	}
}

func TestLinesAndImagesStayInsideTheirBounds(t *testing.T) {
	t.Parallel()
	ann := testbed.New(t).Host("ann")
	first, _ := collide(ann)
	d := serve(t, ann)
	lines := "/api/lines?id=" + ann.Conflicts()[0].ID
	if changed := gjson.Get(d.get(lines), "sides.#.lines.#(changed==true).text").Raw; !strings.Contains(changed, withQuantity) || !strings.Contains(changed, withDiscount) {
		t.Errorf("the changed lines are %s", changed)
	}

	private := filepath.Join(ann.Home, "private.png")
	ann.Write(private, string(sketch(t)))
	first.Record(model.Entry{Kind: model.EntryPrompt, Text: "Like this", Images: []model.Image{{MediaType: "image/png", Data: []byte("<svg onload='alert(1)'/>")}}})
	disguised := gjson.Get(d.get("/api/last?ref="+first.Ref), "rounds.0.images.0.path").Str
	for path, cause := range map[string]string{private: "has no image", ann.State("images") + "/../../private.png": "has no image", disguised: "is not a PNG"} {
		answer := d.request(http.MethodGet, "/api/image?"+url.Values{"ref": {first.Ref}, "path": {path}}.Encode(), "")
		if answer.status == http.StatusOK || !strings.Contains(answer.body, cause) {
			t.Errorf("the image at %s: %d %.200s", path, answer.status, answer.body)
		}
	}

	ann.Write(private, strings.Repeat("a secret\n", 40))
	cart := filepath.Join(ann.Dir, "cart.go")
	check(t, os.Remove(cart))
	if err := os.Symlink(private, cart); err != nil {
		t.Skipf("no symbolic links: %v", err)
	}
	if answer := d.request(http.MethodGet, lines, ""); strings.Contains(answer.body, "secret") {
		t.Errorf("a link led outside the checkout: %s", answer.body)
	}
}
