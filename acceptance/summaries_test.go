package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/testkit/testbed"
)

const modelAnswers = `echo '{"goal": "Charge by quantity", "state": "Nearly there.", "decisions": ["Use cents"], "next_steps": ["Test it"]}'`

// fakeModel stands in for `claude -p`, and returns a way to count its runs.
func fakeModel(t *testing.T, h *testbed.Host, script string) (runs func() int) {
	t.Helper()
	fakeAgent(t, h, "claude", `cat > "$HOME/input"; echo "$AGENTSYNC_NO_HOOKS" >> "$HOME/runs"; `+script)
	return func() int {
		log, _ := os.ReadFile(filepath.Join(h.Home, "runs"))
		return strings.Count(string(log), "1\n")
	}
}

func summaryOf(h *testbed.Host, ref string) api.SessionSummary {
	return testbed.JSON[api.SessionSummary](h, "summary", ref)
}

func TestSummaryIsWrittenOnlyWhenAskedForAndChanged(t *testing.T) {
	ann := solo(t)
	runs := fakeModel(t, ann, modelAnswers)
	session, tools := ann.Session("claude", "Count the quantity."), ann.MCP()
	session.Edit("cart.go", addLine, addLine+" * item.Qty")
	session.Reply("Done.")
	ann.Run("context", "--session", session.Ref, "--decision", "Recorded on purpose")
	tools.Call("list_sessions", nil)
	counts := []int{runs()}

	testbed.WantText(t, tools.Call("get_session_context", map[string]any{"sessionId": session.ID}), "Nearly there.", `["Recorded on purpose","Use cents"]`, `"files":["cart.go"]`)
	ann.Run("node", "stop")
	testbed.WantText(t, ann.Run("summary", session.Ref), "Nearly there.", "Written by a model.")
	counts = append(counts, runs())

	session.Prompt("Now the tax.")
	session.Reply("Done too.")
	testbed.WantText(t, tools.Call("list_sessions", nil), "Nearly there.", `"stale":true`)
	counts = append(counts, runs())
	for range 2 {
		if s := summaryOf(ann, session.Ref); s.Stale || s.Increments != 1 {
			t.Errorf("got %+v", s)
		}
	}
	if counts, want := append(counts, runs()), []int{0, 1, 1, 2}; !slices.Equal(counts, want) {
		t.Errorf("the model had run %v times, want %v", counts, want)
	}
}

func TestConcurrentRequestsShareOneRunAndListingDoesNotWait(t *testing.T) {
	ann := solo(t)
	runs := fakeModel(t, ann, `read _ < "$HOME/gate"; `+modelAnswers)
	gate := filepath.Join(ann.Home, "gate")
	if _, err := ann.Host.Run(t.Context(), ann.Home, "mkfifo", gate); err != nil {
		t.Fatal(err)
	}
	session := ann.Session("claude", "Count the quantity.")
	var askers []func() string
	for range 4 {
		askers = append(askers, ann.Start("summary", session.Ref))
	}
	testbed.Eventually(t, "the model to start", func() bool { return runs() > 0 })
	testbed.WantText(t, ann.MCP().Call("list_sessions", nil), session.Ref)
	ann.Write(gate, "\n")
	for _, printed := range askers {
		testbed.Eventually(t, "the summary", func() bool { return strings.Contains(printed(), "Nearly there.") })
	}
	if runs() != 1 {
		t.Errorf("the model ran %d times", runs())
	}
}

func TestExtractedSummarySaysWhyNoModelWroteIt(t *testing.T) {
	ann := solo(t)
	session := ann.Unhooked("claude", "Count the quantity.")
	session.Edit("cart.go", addLine, addLine+" * item.Qty")
	session.Reply("It is counted.")
	for _, c := range [][2]string{
		{"enabled = false", "turned off"},
		{`command = ["no-such-summariser"]`, "no-such-summariser was not found"},
		{`command = ["sh", "-c", "echo Sorry."]`, "malformed"},
		{`command = ["sh", "-c", "echo Not logged in >&2; exit 3"]`, "Not logged in"},
		{`command = ["tail", "-f", "/dev/null"]` + "\ntimeout = \"100ms\"", "timed out after 100ms"},
		{`command = ["true"]` + "\ndaily_cap = 3", "daily cap of 3 model runs"},
	} {
		ann.Configure(fmt.Sprintf("[summaries]\n%s\n", c[0]))
		s := summaryOf(ann, session.Ref)
		if s.ByModel || !strings.Contains(s.Why, c[1]) || s.Goal != "Count the quantity." || s.LatestReply != "It is counted." || !slices.Equal(s.Files, []string{"cart.go"}) {
			t.Errorf("with %s: got %+v", c[0], s)
		}
	}
}

func TestAnotherPersonSpendsNothingUnlessAllowed(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	hub, ann, bob := bed.NATS(), bed.Host("ann"), bed.Host("bob")
	runs := fakeModel(t, ann, modelAnswers)
	ann.Run("join", hub)
	bob.Run("join", hub)
	session := ann.Session("claude", "Count the quantity.\nA private aside.")
	session.Edit("cart.go", addLine, addLine+" * item.Qty")
	session.Reply("A private reply.")
	tools := bob.MCP()
	testbed.Eventually(t, "the summary of the turn", func() bool { return strings.Contains(tools.Call("list_sessions", nil), `"summary"`) })

	context := tools.Call("get_session_context", map[string]any{"sessionId": session.Ref})
	testbed.WantText(t, context, "Count the quantity.", "cart.go", "summaries.allow_others")
	if wantNoText(t, context, "private"); runs() != 0 {
		t.Fatal("bob ran ann's model")
	}
	ann.Configure("[summaries]\nallow_others = true\n")
	ann.Run("hosts")
	testbed.Eventually(t, "a model's summary", func() bool { return summaryOf(bob, session.Ref).State == "Nearly there." })
	if runs() != 1 {
		t.Errorf("the model ran %d times", runs())
	}
}
