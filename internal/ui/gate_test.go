package ui_test

import (
	"net/http"
	"strings"
	"testing"

	"agentsync/internal/testkit/testbed"
)

func TestOnlyItsOwnPageWithTheTokenGetsIn(t *testing.T) {
	t.Parallel()
	ann := testbed.New(t).Host("ann")
	d := serve(t, ann)
	port := d.origin[strings.LastIndex(d.origin, ":"):]
	for _, test := range []struct {
		name, method, path string
		headers            []string
		want               int
	}{
		{"the token", "GET", "/api/sessions", nil, 200},
		{"its own origin", "GET", "/api/sessions", []string{"Origin", d.origin}, 200},
		{"localhost", "GET", "/api/sessions", []string{"Host", "localhost" + port, "Origin", "http://localhost" + port}, 200},
		{"the page without a token", "GET", "/", []string{"Authorization", ""}, 200},
		{"no token", "GET", "/api/sessions", []string{"Authorization", ""}, 401},
		{"no token for the stream", "GET", "/api/live", []string{"Authorization", ""}, 401},
		{"no token for a write", "POST", "/api/send", []string{"Authorization", ""}, 401},
		{"a part of the token", "GET", "/api/sessions", []string{"Authorization", "Bearer " + d.token[:10]}, 401},
		{"another run's token", "GET", "/api/sessions", []string{"Authorization", "Bearer " + serve(t, ann).token}, 401},
		{"the token in the query", "GET", "/api/sessions?token=" + d.token, []string{"Authorization", ""}, 401},
		{"a foreign host", "GET", "/api/sessions", []string{"Host", "example.com" + port}, 403},
		{"a foreign host for the page", "GET", "/", []string{"Host", "localhost.example.com" + port}, 403},
		{"a foreign origin", "POST", "/api/send", []string{"Origin", "https://example.com"}, 403},
		{"another port's origin", "GET", "/api/sessions", []string{"Origin", "http://127.0.0.1:1"}, 403},
		{"a sandboxed page", "GET", "/api/sessions", []string{"Origin", "null"}, 403},
		{"a write by GET", "GET", "/api/send?text=hello", nil, 405},
		{"a file that is not served", "GET", "/types.d.ts", nil, 404},
	} {
		answer := d.request(test.method, test.path, "", test.headers...)
		if answer.status != test.want {
			t.Errorf("%s: status %d, want %d: %s", test.name, answer.status, test.want, answer.body)
		}
		if policy := answer.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(answer.body, d.token) {
			t.Errorf("%s: policy %q, body %q", test.name, policy, answer.body)
		}
	}
	if taken := ann.Try("ui", "--no-open", "--port", port[1:]); taken.Exit != 1 || !strings.Contains(taken.Stderr, port) {
		t.Errorf("on a port that is taken: %+v", taken)
	}
	if answer := d.request(http.MethodGet, "/main.js", ""); !strings.HasPrefix(answer.header.Get("Content-Type"), "text/javascript") {
		t.Errorf("a module is served as %q", answer.header.Get("Content-Type"))
	}
}
