package teams

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

func TestUnshareErases(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	session := ann.Session("claude", "Add tax")
	kept := write(bob, "stays")
	shared := write(ann, "goes")
	awaitWords(t, append(shared, kept...), bob)
	testbed.WantText(t, ann.Try("unshare").Stderr, "the hub and the other hosts erase")
	awaitWords(t, kept, bob, member(bed, hub, "newcomer"))
	wantAbsent(t, "bob's list", bob.Run("list", "--json"), session.Ref)
	testbed.WantText(t, ann.Run("context"), shared[0])

	ann.Run("share")
	awaitWords(t, append(kept, shared[0]), bob)
	await(t, bob, session.Ref, "list", "--json")
}

func TestUnshareCoversAStoreThatWasLost(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	kept, former := write(bob, "stays"), write(ann, "before the loss")
	awaitWords(t, append(former, kept...), bob)
	ann.Run("node", "stop")
	check(t, os.RemoveAll(ann.State("bus")))
	awaitWords(t, append(former, kept...), ann)

	ann.Run("unshare")
	awaitWords(t, kept, bob, member(bed, hub, "newcomer"))
	ann.Run("share")
	awaitWords(t, append(kept, former[0]), bob)
}

func TestAnUnshareThatWaitsOutlastsANewShare(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	awaitWords(t, write(ann, "goes"), bob)
	hub.Kill()
	ann.Run("unshare")
	ann.Run("share", "--level", "edits")
	hub.Restart()
	awaitWords(t, nil, bob)
}

func noteID(h *testbed.Host, args ...string) string {
	return testbed.JSON[api.NoteList](h, append([]string{"context"}, args...)...).Notes[0].ID
}

func TestANoteThatIsRemovedByThenNeverLeaves(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann", "--level", "edits"), member(bed, hub, "bob")
	ann.Run("context", "remove", noteID(ann, "--decision", "second thoughts"))
	ann.Run("context", "--decision", "stands")
	ann.Run("share", "--level", "summaries")
	awaitWords(t, []string{"stands"}, bob)
	wantAbsent(t, "the hub's folder", testbed.OnDisk(hub.State("hub")), "second thoughts")
}

func TestWhatOthersClosedStaysClosedWhenTheyLeave(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob, cat := member(bed, hub, "ann"), member(bed, hub, "bob"), member(bed, hub, "cat")
	const todo, redacted = "rotate DB_PASSWORD=swordfish", "rotate DB_PASSWORD=" + model.Mask
	ticked, removed := noteID(ann, "--todo", todo), noteID(ann, "--decision", "wrong")
	awaitWords(t, []string{redacted, "wrong"}, bob)
	bob.Run("context", "done", ticked)
	bob.Run("context", "remove", removed)
	farewell := write(bob, "at the end")
	awaitWords(t, append(farewell, todo), ann)
	awaitWords(t, append(farewell, redacted), cat)

	bob.Run("leave")
	awaitWords(t, []string{todo}, ann)
	awaitWords(t, []string{redacted}, cat)
	await(t, cat, `"done": true`, "context", "--json")
}

func TestTickingOffANoteOfflineDoesNotUndoItsRemoval(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	id := noteID(ann, "--todo", "second thoughts")
	awaitWords(t, []string{"second thoughts"}, bob)
	hub.Kill()
	ann.Run("context", "remove", id)
	for range 10 { // so that bob's clock is ahead
		bob.Run("context", "done", id)
	}
	bob.Run("context", "--decision", "stands")
	hub.Restart()
	awaitWords(t, []string{"stands"}, ann)
	testbed.Eventually(t, "the note to be erased", func() bool {
		all := testbed.OnDisk(hub.State("hub")) + testbed.OnDisk(ann.State("bus")) + testbed.OnDisk(bob.State("bus"))
		return !strings.Contains(all, "second thoughts")
	})
	wantAbsent(t, "the notes", ann.Run("context", "--json")+bob.Run("context", "--json"), id)
	bob.Run("context", "--todo", "second thoughts")
	awaitWords(t, []string{"second thoughts", "stands"}, ann)
}

func TestClaimsFromBeforeAShareHold(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := bed.Host("ann"), member(bed, hub, "bob")
	ann.Run("claim", "cart.go")
	ann.Run("join", hub.Invite("ann"))
	await(t, bob, "cart.go", "claim")
}

func TestRemovingATaskErasesEveryGoalThatItHad(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	ann.Run("task", "add", "port", "--goal", "first MISTAKE")
	ann.Run("task", "add", "port", "--queue", "--goal", "second MISTAKE")
	await(t, bob, "second MISTAKE", "task", "list", "--json")
	bob.Run("task", "add", "port", "--goal", "third MISTAKE")
	bob.Run("task", "done", "port")
	await(t, ann, `"done": true`, "task", "show", "port", "--json")
	ann.Run("task", "add", "port", "--queue", "--goal", "fourth MISTAKE")
	await(t, bob, "fourth MISTAKE", "task", "list", "--json")
	bob.Run("task", "remove", "port")
	awaitErased(t, "MISTAKE", hub.State("hub"), ann.State("bus"), bob.State("bus"))
}

func TestRemovingATaskErasesAGoalThatTheRemoverNeverSaw(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	ann.Run("task", "add", "queued", "--queue")
	ann.Run("task", "add", "plain")
	await(t, bob, "plain", "task", "list")
	hub.Kill()
	ann.Run("task", "add", "plain", "--goal", "an early MISTAKE")
	bob.Run("task", "remove", "queued")
	for i := range 10 { // so that this goal is later than its removal, and the other earlier
		ann.Run("task", "add", "queued", "--goal", fmt.Sprint("a late MISTAKE ", i))
		bob.Run("context", "--decision", fmt.Sprint("filler ", i))
	}
	bob.Run("task", "remove", "plain")
	hub.Restart()
	awaitErased(t, "MISTAKE", ann.State("bus"))
	ann.Run("context", "--decision", "all is sent")
	await(t, bob, "all is sent", "context")
	awaitErased(t, "MISTAKE", hub.State("hub"), bob.State("bus"))
}

func awaitErased(t *testing.T, words string, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		testbed.Eventually(t, words+" to leave "+dir, func() bool { return !strings.Contains(testbed.OnDisk(dir), words) })
	}
}
