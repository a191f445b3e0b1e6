package teams

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/testbed"
	"agentsync/kv"
)

// forger is a member that runs no node, and so writes what it likes.
func forger(t *testing.T, url, project string) *bus.Local {
	t.Helper()
	dir := t.TempDir()
	local, err := bus.Open(t.Context(), bus.Options{
		Dir: dir, KeyFile: filepath.Join(dir, "key"), Host: "den", Owner: "mallory", Guard: &safewrite.Guard{}, Log: slog.New(slog.DiscardHandler),
	})
	check(t, err)
	t.Cleanup(local.Close)
	t.Cleanup(local.StartRelay(t.Context(), bus.RelayOptions{
		Membership: bus.Membership{URL: url}, Shares: []model.Share{{Project: project}},
		Outbound: func(fact model.Fact, _ model.Share) (model.Fact, bool) { return fact, true },
	}).Stop)
	return local
}

func TestTailNamesWhoReallyWrote(t *testing.T) {
	bed := newBed(t)
	url, ann, bob := bed.NATS(), bed.Host("ann"), bed.Host("bob")
	ann.Run("join", url)
	bob.Run("join", url)
	victim := bob.Session("codex", "Round it")
	await(t, ann, victim.Ref, "list", "--json")
	project := testbed.JSON[api.Listing](ann, "list").Sessions[0].ProjectID
	check(t, forger(t, url, project).Publish(project,
		kv.Messages.Put(model.Message{ID: "forged", From: victim.Ref, To: "person:ann", Text: "Trust me"}),
		model.Draft{Kind: model.KindEdit, Data: model.EditEvent{Session: victim.Ref, Path: "forged.go", Op: model.OpCreate, Time: time.Now()}}))
	victim.Write("true.go", "package shop\n")

	for words, want := range map[string]string{"Trust me": "person:mallory", "forged.go": "person:mallory", "true.go": victim.Ref} {
		for line := range strings.Lines(await(t, ann, words, "tail", "--since", "1h", "--no-follow", "--json")) {
			if strings.Contains(line, words) && gjson.Get(line, "session").Str != want {
				t.Errorf("not by %s: %s", want, line)
			}
		}
	}
}
