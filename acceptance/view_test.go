package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/testkit/testbed"
)

// watchView watches the bucket as `nats kv watch` does, and returns a way to see its entries, one a line.
func watchView(t *testing.T, h *testbed.Host) (entries func() string) {
	status := testbed.JSON[api.NodeStatus](h, "node", "status")
	conn, err := nats.Connect(status.Listen, nats.Token(strings.TrimSpace(h.Read(status.TokenFile))))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	js, _ := jetstream.New(conn)
	bucket, err := js.KeyValue(t.Context(), "agentsync_view")
	if err != nil {
		t.Fatal(err)
	}
	watcher, err := bucket.WatchAll(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]string{}
	return func() (all string) {
		for len(watcher.Updates()) > 0 {
			if update := <-watcher.Updates(); update != nil {
				values[update.Key()] = string(update.Value())
			}
		}
		for key, value := range values {
			if value != "" {
				all += key + " " + value + "\n"
			}
		}
		return all
	}
}

func TestAScriptWatchesTheViewAndWhatIsErasedLeavesIt(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	hub, ann, bob := bed.NATS(), bed.Host("ann"), bed.Host("bob")
	ann.Configure(fmt.Sprintf("[node]\nlisten = %q\n", testbed.FreeAddress(t)))
	ann.Run("join", hub)
	bob.Run("join", hub)
	entries := watchView(t, ann)
	anns, bobs := ann.Session("claude", "Add tax"), bob.Session("codex", "Round it")
	anns.Edit("cart.go", returnLine, "return sum * 2")
	bobs.Edit("cart.go", returnLine, "return sum / 2")
	bob.Run("claim", "billing/**")
	bob.Run("task", "add", "Rounding")
	bob.Run("context", "--decision", "Round half up")
	shows := func(parts ...string) bool {
		all := entries()
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(all, part) })
	}
	testbed.Eventually(t, "every topic", func() bool {
		return shows(".claude."+anns.ID+" {", ".codex."+bobs.ID+" {", ".cart.go {", `"kind":"merge"`, "billing/**", "Rounding", "half up")
	})

	bob.Run("unshare")
	testbed.Eventually(t, "bob's entries to go", func() bool { return !shows(bobs.ID) && !shows("bob") })
	ann.Run("forget", anns.Ref)
	testbed.Eventually(t, "the session to go, and its change to stay", func() bool {
		return !shows(anns.ID) && !shows("Add tax") && shows(".cart.go {")
	})
}

func TestAToolSeesAllThatWasWrittenBeforeIt(t *testing.T) {
	ann := solo(t)
	server := ann.MCP()
	list := func() gjson.Result { return gjson.Parse(server.Call("list_sessions", map[string]any{})) }
	if got := list(); got.Get("sessions").Raw != "[]" || got.Get("conflicts").Raw != "[]" {
		t.Fatalf("at first: %s", got)
	}
	first, second := ann.Unhooked("claude", "Add tax"), ann.Unhooked("codex", "Round it")
	first.Edit("cart.go", startLine, "sum := 1")
	second.Edit("cart.go", returnLine, "return sum + 1")
	ann.Run("task", "add", "Taxes", first.Ref)
	server.Call("claim_paths", map[string]any{"paths": []string{"billing"}, "sessionId": first.Ref})
	for _, when := range []string{"with the first node", "with the next"} {
		got := list()
		own := got.Get(fmt.Sprintf("sessions.#(ref==%q)", first.Ref))
		if got.Get("sessions.#").Int() != 2 || got.Get("conflicts.0.kind").Str != "symbol" ||
			own.Get("tasks.0").Str != "Taxes" || own.Get("claims.0").Str != "billing" {
			t.Fatalf("%s: %s", when, got)
		}
		ann.Run("node", "stop")
	}
	ann.Run("forget", second.Ref)
	if got := list(); got.Get("sessions.#").Int() != 1 || strings.Contains(got.Raw, second.ID) {
		t.Fatalf("after forget: %s", got)
	}
}

func TestReadersGetEveryChangeWhileSessionsAreForgotten(t *testing.T) {
	const files = 300
	ann := solo(t)
	var victims []*testbed.Session
	for range 4 {
		victims = append(victims, ann.Unhooked("claude", "An errand"))
	}
	for i := range files {
		ann.Write(fmt.Sprint("f", i, ".txt"), "new\n")
	}
	testbed.JSON[client.Changes](ann, "changes")
	var reader sync.WaitGroup
	done := make(chan struct{})
	defer reader.Wait()
	defer close(done)
	reader.Go(func() {
		for {
			if got, err := ann.Client(ann.Dir).Changes(t.Context(), false); err != nil || len(got.Changes) != files {
				t.Errorf("got %d of %d changes: %v", len(got.Changes), files, err)
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	for _, victim := range victims {
		ann.Run("forget", victim.Ref)
	}
}
