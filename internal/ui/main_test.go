package ui_test

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/testkit/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	priceLine    = "sum += item.Price"
	withQuantity = "sum += item.Price * item.Qty"
	withDiscount = "sum += Discount(item.Price, 10)"
)

// dashboard is a running `agentsync ui`.
type dashboard struct {
	t                   testing.TB
	link, origin, token string
}

var linkPattern = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/\?token=(\w+)\n`)

func serve(t testing.TB, host *testbed.Host) dashboard {
	t.Helper()
	return awaitLink(t, host.Start("ui", "--no-open"))
}

func awaitLink(t testing.TB, printed func() string) dashboard {
	t.Helper()
	testbed.Eventually(t, "the dashboard's link", func() bool { return linkPattern.MatchString(printed()) })
	parts := linkPattern.FindStringSubmatch(printed())
	return dashboard{t, strings.TrimSpace(parts[0]), parts[1], parts[2]}
}

type response struct {
	status int
	header http.Header
	body   string
}

// request sends the token, unless headers, which are names and values in turn, say otherwise.
func (d dashboard) request(method, path, body string, headers ...string) response {
	d.t.Helper()
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.origin+path, strings.NewReader(body))
	check(d.t, err)
	request.Header.Set("Authorization", "Bearer "+d.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	answer, err := http.DefaultClient.Do(request)
	check(d.t, err)
	defer answer.Body.Close()
	content, err := io.ReadAll(answer.Body)
	check(d.t, err)
	return response{answer.StatusCode, answer.Header, string(content)}
}

// get returns the body of a route, which must succeed.
func (d dashboard) get(path string) string {
	d.t.Helper()
	answer := d.request(http.MethodGet, path, "")
	if answer.status != http.StatusOK {
		d.t.Fatalf("GET %s: %d %s", path, answer.status, answer.body)
	}
	return answer.body
}

// collide has two sessions change one line, in two work trees.
func collide(host *testbed.Host) (first, second *testbed.Session) {
	first = host.Session("claude", "Count quantities in the total")
	first.Edit("cart.go", priceLine, withQuantity)
	second = host.Worktree("discount").Session("codex", "Take 10% off every item")
	second.Edit("cart.go", priceLine, withDiscount)
	return first, second
}

// askPermission is Claude Code stopping at a question to its person.
func askPermission(host *testbed.Host, session *testbed.Session) {
	payload, _ := json.Marshal(map[string]string{
		"hook_event_name": "Notification", "notification_type": "permission_prompt",
		"session_id": session.ID, "transcript_path": session.Transcript, "cwd": session.Cwd,
	})
	host.Pipe(string(payload), "hook", "claude", "Notification")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// announce is an agent about to run a command.
func announce(t testing.TB, session *testbed.Session, command string) {
	t.Helper()
	_, err := session.Actor.Hook(t.Context(), adapters.HookEvent{Phase: adapters.PhaseBeforeTool, CallID: "asked", Command: command})
	check(t, err)
}

// post calls a route, which must succeed.
func (d dashboard) post(route string, args any) {
	d.t.Helper()
	body, err := json.Marshal(args)
	check(d.t, err)
	if answer := d.request(http.MethodPost, "/api/"+route, string(body)); answer.status != http.StatusOK {
		d.t.Fatalf("POST %s: %d %s", route, answer.status, answer.body)
	}
}
