package codex_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/codex"
	"agentsync/internal/testkit/adaptertest"
)

// serveDaemon returns a home whose daemon gives these answers by method, and otherwise an empty result.
func serveDaemon(t *testing.T, answers map[string]string) (home string) {
	home, err := os.MkdirTemp("", "") // t.TempDir's long name would not fit a socket's address
	adaptertest.Equal(t, "error", nil, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	listener, err := net.Listen("unix", filepath.Join(home, "s"))
	adaptertest.Equal(t, "error", nil, err)
	t.Cleanup(func() { listener.Close() })
	link := filepath.Join(home, ".codex", "app-server-control", "app-server-control.sock")
	adaptertest.Equal(t, "error", nil, os.MkdirAll(filepath.Dir(link), 0o700))
	if err := os.Symlink(listener.Addr().String(), link); err != nil {
		t.Skip(err)
	}
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // it ends with the listener
		conn, err := websocket.Accept(w, r, nil)
		for err == nil {
			var data []byte
			if _, data, err = conn.Read(t.Context()); gjson.GetBytes(data, "id").Exists() {
				answer, scripted := answers[gjson.GetBytes(data, "method").Str]
				if !scripted {
					answer = `"result":{"data":[]}`
				}
				err = conn.Write(t.Context(), websocket.MessageText, fmt.Appendf(nil, `{"id":%s,%s}`, gjson.GetBytes(data, "id").Raw, answer))
			}
		}
	}))
	return home
}

func TestATurnThatTheDaemonDoesNotStartIsAnError(t *testing.T) {
	const refusal = `"error":{"code":-32600,"message":"not now"}`
	for _, c := range []struct {
		method, answer, why string
		composes            bool
	}{
		{"initialize", refusal, "not now", false},
		{"thread/read", `"result":{"thread":{"status":{"type":"notLoaded"}}}`, "does not run on Codex's shared daemon", false},
		{"thread/queue/list", refusal, "not now", false},
		{"thread/queue/list", `"result":{"data":[{"id":"1"}]}`, "paused in its queue", false},
		{"turn/start", refusal, "not now", true},
	} {
		waker := codex.New(adaptertest.Env(serveDaemon(t, map[string]string{c.method: c.answer}))).(adapters.Waker)
		composed := false
		err := waker.StartTurn(t.Context(), "s", func() string { composed = true; return "Wake up." })
		if err == nil || !strings.Contains(err.Error(), c.why) || composed != c.composes {
			t.Errorf("%s answers %s: got %v, and composed is %t", c.method, c.answer, err, composed)
		}
	}
}
