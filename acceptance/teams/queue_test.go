package teams

import (
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

func TestWithoutTheHubTwoTakeOneTaskAndABroadcastWaits(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	ann.Run("task", "add", "VAT", "--queue")
	await(t, bob, "VAT", "task", "list")
	hub.Kill()
	sessions := map[*testbed.Host]*testbed.Session{ann: ann.Session("claude", "Work."), bob: bob.Session("codex", "Work too.")}
	for h, session := range sessions {
		if taken := testbed.JSON[api.Assignment](h, "task", "next", "--session", session.Ref); !taken.Task.Provisional {
			t.Fatalf("%s was given %+v", h.Name, taken.Task)
		}
	}
	testbed.WantText(t, ann.Try("send", "main is frozen").Stderr, "get the message when it is back")

	hub.Restart()
	await(t, bob, "main is frozen", "inbox", "--session", sessions[bob].Ref)
	var winner, loser *testbed.Host
	testbed.Eventually(t, "the loser to be told", func() bool {
		for _, pair := range [][2]*testbed.Host{{ann, bob}, {bob, ann}} {
			if strings.Contains(pair[1].Run("inbox"), "no longer yours") {
				winner, loser = pair[0], pair[1]
			}
		}
		return loser != nil
	})
	testbed.WantText(t, sessions[loser].Prompt("Go on."), "no longer yours", sessions[winner].Ref+" holds it now")
	wantAbsent(t, "the winner's inbox", winner.Run("inbox"), "no longer yours")
}

func TestADepartureBlocksNoTaskAndLosesNoneOfAnothersWords(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	for _, name := range []string{"schema", "noted", "docs"} {
		bob.Run("task", "add", name, "--queue")
	}
	await(t, ann, "docs", "task", "list")
	ann.Run("task", "add", "api", "--after", "schema")
	ann.Run("task", "add", "docs", "--goal", "ann's own goal")
	ann.Run("context", "--task", "noted", "--constraint", "only for that task")

	bob.Run("leave")
	awaitNo(t, ann, "schema", "task", "list")
	for _, h := range []*testbed.Host{ann, member(bed, hub, "newcomer")} {
		await(t, h, "api", "task", "list", "--ready")
		await(t, h, "ann's own goal", "task", "list", "--json")
		await(t, h, "only for that task", "context", "--task", "noted")
	}
	stranger := bed.Host("stranger")
	if result := stranger.Pipe(ann.Run("export"), "import", "-"); result.Exit != 0 {
		t.Errorf("the export cannot be imported: %s", result.Stderr)
	}
}

func TestATaskWorksUnderItsRedactedName(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	const cookie, first, second = "cookie: SameSite=Lax", "rotate DB_PASSWORD=swordfish", "rotate DB_PASSWORD=marlinspike"
	ann.Run("task", "add", cookie, "--queue")
	ann.Run("task", "add", first, "--after", cookie)
	ann.Run("task", "add", second, "--after", first)
	ann.Run("task", "add", "last", "--after", second)
	testbed.WantText(t, await(t, bob, "last", "task", "list"), model.Mask)

	taken := testbed.JSON[api.Assignment](bob, "task", "next").Task
	bob.Run("task", "done", taken.Name)
	testbed.WantText(t, await(t, ann, `"done": true`, "task", "show", cookie, "--json"), cookie)

	// The other two have one name here.
	wantFailure(t, bob.Try("task", "done", "rotate DB_PASSWORD="+model.Mask), model.TaskID(first), model.TaskID(second))
	wantAbsent(t, "the failure", bob.Try("wait", "task", model.TaskID(second), "--timeout", "1ms").Stderr, "after each other")
	bob.Run("task", "done", model.TaskID(first))
	await(t, ann, second, "task", "list", "--ready")
	wantAbsent(t, "the hub's folder", testbed.OnDisk(hub.State("hub")), "=Lax", "swordfish", "marlinspike")
}
