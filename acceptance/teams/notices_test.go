package teams

import (
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/git"
	"agentsync/internal/testkit/testbed"
)

func TestAMemberHearsThatItsLevelOrProjectKeepsSomethingHere(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	ann.Run("task", "add", "one", "--queue")
	await(t, bob, "one", "task", "list")
	bob.Run("share", "--level", "edits")
	for _, args := range [][]string{{"task", "next"}, {"task", "done", "one"}, {"task", "add", "two"}, {"context", "--decision", "x"}} {
		testbed.WantText(t, bob.Try(args...).Stderr, "other hosts do not", "at level edits")
	}
	own := repository(bob, filepath.Join(bob.Home, "own"))
	for _, args := range [][]string{{"task", "add", "two"}, {"context", "--decision", "x"}, {"claim", "x"}, {"send", "--to", "person:ann", "x"}} {
		testbed.WantText(t, own.Try(args...).Stderr, "this host does not share own")
	}
}

func TestAPurgeWaitsUntilTheHubHasHeard(t *testing.T) {
	bed := newBed(t)
	hub := bed.Hub()
	ann, bob := member(bed, hub, "ann"), member(bed, hub, "bob")
	hub.Kill()
	for range 2 {
		wantFailure(t, ann.Try("uninstall", "--purge", "--yes"), "no data was deleted", "--force")
	}
	testbed.WantText(t, bob.Try("uninstall", "--purge", "--yes", "--force").Stderr, "agentsync revoke", "deleted")
	hub.Restart()
	await(t, ann, "", "node", "start")
	testbed.Eventually(t, "the purge", func() bool {
		ann.Try("uninstall", "--purge", "--yes")
		return !git.Exists(ann.State("team.json"))
	})
}

func TestOtherSessionsAreNotShownWordsFromBesideASeal(t *testing.T) {
	wire, ann, _ := besideASealedVault(t)
	insider := ann.Session("claude", "Port the falcon of ../vault/plan.md")
	ann.Vars["CLAUDE_CODE_SESSION_ID"] = insider.ID
	ann.Run("task", "add", "falcon task", "--goal", "falcon goal")
	ann.Run("context", "--decision", "falcon note")
	ann.Run("send", "--to", "user", "falcon message")
	ann.Run("claim", "falcon/*.go")
	testbed.WantText(t, ann.Run("task", "list"), "falcon task")
	delete(ann.Vars, "CLAUDE_CODE_SESSION_ID")
	testbed.WantText(t, ann.Run("tail", "--no-follow", "--since", "1h"), "falcon message")

	reader := ann.Session("claude", "Catch up")
	insider.Edit("cart.go", "Total() int", "Total() float64")
	alerted := reader.Edit("cart.go", "Total() float64", "Total() string")
	testbed.WantText(t, alerted, "cart.go")
	wantAbsent(t, "the alert", alerted, "falcon")
	ann.Vars["CLAUDE_CODE_SESSION_ID"] = reader.ID
	for _, args := range [][]string{
		{}, {"list"}, {"task", "list"}, {"context"}, {"claim"}, {"changes"}, {"tail", "--no-follow", "--since", "1h"},
		{"inbox"},
	} {
		wantAbsent(t, "the answer", ann.Run(append(args, "--json")...), "falcon")
	}
	unknown := ann.Try("task", "show", "other").Stderr
	testbed.WantText(t, unknown, "the tasks are")
	wantAbsent(t, "the error", unknown, "falcon")
	server := ann.MCP()
	for _, tool := range []string{"get_all_changes", "session_status", "list_sessions", "session_list"} {
		wantAbsent(t, tool, server.Call(tool, map[string]any{}), "falcon")
	}
	wantOnlyOpenWords(t, wire, ann, reader)
}

func TestOtherSessionsAreNotShownTheSummaryOfASessionBesideASeal(t *testing.T) {
	_, ann, _ := besideASealedVault(t)
	insider := ann.Session("claude", "Port the falcon of ../vault/plan.md\nIt is the falcon's second line.")
	insider.Reply("The falcon is ported.")
	reader := ann.Session("claude", "Catch up")
	ann.Vars["CLAUDE_CODE_SESSION_ID"] = reader.ID
	server := ann.MCP()
	var listed string
	testbed.Eventually(t, "the summary", func() bool {
		listed = server.Call("list_sessions", map[string]any{})
		return strings.Contains(listed, `"summary"`)
	})
	wantAbsent(t, "list_sessions", listed, "falcon")
}

func TestReadingTheMailOfASealedProjectsSessionIsAVisit(t *testing.T) {
	_, ann, vault := besideASealedVault(t)
	resident, reader := vault.Session("claude", "Build it"), ann.Session("claude", "Catch up")
	vault.Run("send", "--to", resident.Ref, "the falcon flies")
	ann.Vars["CLAUDE_CODE_SESSION_ID"] = reader.ID
	testbed.WantText(t, ann.Run("inbox", "--session", resident.Ref), "falcon")
	wantKept(t, ann, reader, "another's mail")
}
