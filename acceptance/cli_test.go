package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

func TestMistakesAreErrorsThatNameTheCause(t *testing.T) {
	ann := solo(t)
	ann.Unhooked("claude", "One.")
	ann.Unhooked("claude", "Two.")
	for _, test := range []struct {
		line  string
		exit  int
		cause string
	}{
		{"list --limit --all", 2, "--limit"}, {"--limit --all", 2, "--limit"}, {"list --limit 0", 2, "--limit"},
		{"list --agent --all", 2, "--agent needs a value"}, {"list --agent cluade", 2, `unknown agent "cluade"`},
		{"install --agent cluade", 2, "cluade"}, {"list --host mars", 1, `unknown host "mars"`}, {"list extra", 2, "extra"},
		{"lsit", 2, "list"}, {"node", 2, "status"}, {"node restart", 2, "restart"}, {"tail --since soon", 2, "not a duration"},
		{"tail --kind edits", 2, "unknown kind"}, {"show claude:", 1, "ambiguous"}, {"show", 2, "which session"},
		{"show nothing", 1, "no session matches"}, {"show cluade:1", 2, "unknown agent"}, {"show #9", 1, "no row 9"},
		{"help nope", 2, "no command"}, {"completion nope", 2, "nope"}, {"completion", 2, "zsh"},
		{"list --project nowhere", 1, "nowhere"}, {"share", 1, "no hub"}, {"share --level all", 2, "unknown level"},
	} {
		t.Run(test.line, func(t *testing.T) { wantFailure(t, ann.Try(strings.Fields(test.line)...), test.exit, test.cause) })
	}
}

func TestAListingFitsTheTerminalAndSaysWhatItCut(t *testing.T) {
	ann := solo(t)
	for i := range 17 {
		ann.Unhooked("claude", fmt.Sprintf("%d 请把购物车的总价改成按数量计算 \x1b[31m%s", i, strings.Repeat("很长", 40)))
	}
	ann.Vars["COLUMNS"] = "70"
	printed := ann.Run("list")
	testbed.WantText(t, printed, "15 of 17 shown", "list --limit 17", "购物车")
	for line := range strings.Lines(printed) {
		if runewidth.StringWidth(strings.TrimSuffix(line, "\n")) > 70 || strings.Contains(line, "\x1b") {
			t.Errorf("does not fit, or is not plain: %q", line)
		}
	}
	listing := testbed.JSON[api.Listing](ann, "list", "--limit", "2")
	if shown := testbed.JSON[api.Transcript](ann, "show", "2"); len(listing.Sessions) != 2 || listing.Total != 17 || shown.Session.Ref != listing.Sessions[1].Ref {
		t.Fatalf("row 2 is %s in %+v", shown.Session.Ref, listing)
	}
}

func TestASessionIsFoundFromAnywhereInItsProject(t *testing.T) {
	ann := solo(t)
	ann.Write("deep/er/file", "")
	link := filepath.Join(ann.Home, "link")
	if err := os.Symlink(ann.Dir, link); err != nil {
		t.Skip(err)
	}
	session := ann.In(filepath.Join(link, "deep")).Unhooked("codex", "One.")
	session.Edit("../cart.go", startLine, "sum := 1")
	worktree := ann.Worktree("other")
	ann.Git("clone", ".", "../clone")
	for _, from := range []*testbed.Host{ann, ann.In("shop/deep/er"), ann.In(link), worktree, ann.In("clone")} {
		testbed.WantText(t, from.Run("list", "--json"), session.Ref)
	}
	outside := ann.In(ann.Home)
	testbed.WantText(t, outside.Run("list"), "No sessions")
	testbed.WantText(t, outside.Run("list", "--json", "--project", "shop"), session.Ref)
	if edit := testbed.JSON[api.Transcript](outside, "show", session.ID).Rounds[0].Edits[0]; edit.Path != "cart.go" || fmt.Sprint(edit.Symbols) != "[Cart.Total]" {
		t.Fatalf("got %+v", edit)
	}

	ann.In("clone").Git("config", "agentsync.project", "other name")
	testbed.WantText(t, ann.In("clone").Run(), "other name: 0 sessions")
}

func TestTailFollowsAnotherHostAndReplays(t *testing.T) {
	ann, bob := pair(t)
	printed := ann.Start("tail", "--json", "--since", "1m", "--kind", "edit")
	session := bob.Unhooked("codex", "One.")
	session.Edit("cart.go", startLine, "sum := 1")
	testbed.Eventually(t, "the edit", func() bool { return strings.HasSuffix(printed(), "\n") })
	var event client.Event
	if err := json.Unmarshal([]byte(printed()), &event); err != nil || event.Host != "bob" || event.Project != "shop" ||
		event.Session != session.Ref || event.Path != "cart.go" || event.Op != model.OpModify || fmt.Sprint(event.Symbols) != "[Cart.Total]" {
		t.Fatalf("got %s (%v)", printed(), err)
	}

	ann.Run("node", "stop")
	session.Write("new.go", "package shop\n")
	testbed.Eventually(t, "the edit after a restart", func() bool { return strings.Contains(printed(), "new.go") })
	if replayed := ann.Run("tail", "--since", "1h", "--no-follow"); strings.Count(printed(), "\n") != 2 || strings.Count(replayed, "modify cart.go: Cart.Total") != 1 {
		t.Fatalf("live:\n%s\nreplayed:\n%s", printed(), replayed)
	}
}

func TestJSONEscapesWhatATerminalWouldObey(t *testing.T) {
	ann := solo(t)
	ann.Run("context", "--decision", "a\u009b31m\u202eb")
	testbed.WantText(t, ann.Run("export"), `a\u009b31m\u202eb`)
}
