package teams

import (
	"bytes"
	"fmt"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

func TestSummariesOutliveTheirHost(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	session := ann.Session("claude", "Add tax to the total")
	session.Edit("cart.go", "return sum", "return sum * 120 / 100")
	session.Reply("Done.")
	ann.Run("context", "--dead-end", "floats lose cents")
	await(t, bob, session.Ref, "list", "--json")
	for _, args := range [][]string{{"show", session.Ref}, {"last", session.Ref}, {"resume", session.Ref, "--apply"}} {
		wantFailure(t, bob.Try(args...), "at level summaries", "needs level transcripts")
	}

	ann.Run("node", "stop")
	await(t, bob, "offline", "list")
	for _, command := range []string{"brief", "resume"} {
		testbed.WantText(t, bob.Run(command, session.Ref), "Add tax to the total", "cart.go", "floats lose cents")
	}
	testbed.WantText(t, bob.MCP().Call("get_session_context", map[string]any{"sessionId": session.Ref}), "Add tax to the total", "cart.go")
}

func TestTranscriptsOnRequest(t *testing.T) {
	for _, kind := range []string{"own hub", "stock server"} {
		t.Run(kind, func(t *testing.T) {
			bed := newBed(t)
			var target func(string) string
			if kind == "own hub" {
				hub := bed.Hub()
				target = func(owner string) string { return hub.Invite(owner) }
			} else {
				url := bed.NATS()
				target = func(string) string { return url }
			}
			ann, bob := bed.Host("ann"), bed.Host("bob")
			ann.Run("join", target("ann"), "--level", "transcripts")
			bob.Run("join", target("bob"))
			session := ann.Session("claude", "Add tax to the total")
			session.Edit("cart.go", "return sum", "return sum * 120 / 100")
			session.Write("tax.go", "package shop\n")
			session.Write("deploy.env", "DB_PASSWORD=made-up-pw-1\n")
			for round := 2; round < 5; round++ {
				session.Reply("Done.")
				session.Prompt(fmt.Sprintf("request %d", round))
			}
			picture := append([]byte("\x89PNG\r\n\x1a\n"), bytes.Repeat([]byte("pixels"), 500_000)...) // several messages' worth
			session.Record(model.Entry{Kind: model.EntryPrompt, Text: "Match this, with API_KEY=made-up-key-2", Images: []model.Image{{MediaType: "image/png", Data: picture}}})
			session.Reply("It matches.")

			testbed.WantText(t, await(t, bob, "It matches.", "show", session.Ref), "Add tax to the total", "request 2", "API_KEY=[redacted]")
			last := testbed.JSON[api.Transcript](bob, "last", session.Ref).Rounds[0]
			if len(last.Images) != 1 || last.Images[0].Path == "" || bob.Read(last.Images[0].Path) != string(picture) {
				t.Fatalf("the image did not arrive whole: %+v", last.Images)
			}
			applyChanges(t, ann, bob, session.Ref)

			ann.Run("node", "stop")
			testbed.WantText(t, await(t, bob, "only the last 3 rounds of 5", "show", session.Ref), "It matches.")
			wantFailure(t, bob.Try("resume", session.Ref, "--apply"), "ann is offline")
		})
	}
}

func applyChanges(t *testing.T, from, to *testbed.Host, ref string) {
	t.Helper()
	to.Write("cart.go", "package shop\n")
	wantFailure(t, to.Try("resume", ref, "--apply"), "nothing was applied", "cart.go")
	if status := to.Git("status", "--porcelain"); status != "M cart.go" {
		t.Fatalf("a refused diff left:\n%s", status)
	}
	to.Git("checkout", "cart.go")
	testbed.WantText(t, to.Try("resume", ref, "--apply").Stderr, "to 2 files", "deploy.env (it seems to hold a secret)")
	if to.Read("cart.go") != from.Read("cart.go") || to.Read("tax.go") != from.Read("tax.go") {
		t.Fatalf("the checkouts differ:\n%s", to.Git("diff"))
	}
	testbed.WantText(t, to.Try("resume", ref, "--apply").Stderr, "nothing was applied, of what could be seen")
}
