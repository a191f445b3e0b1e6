package acceptance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

// toolsOf connects to the MCP server as a scripted Codex session.
func toolsOf(h *testbed.Host, session *testbed.Session) *testbed.MCP {
	server := h.MCP()
	server.Meta = map[string]any{"threadId": session.ID}
	return server
}

func membersOf(h *testbed.Host, name string) []string {
	tasks := testbed.JSON[api.TaskList](h, "task", "list").Tasks
	if i := slices.IndexFunc(tasks, func(task api.Task) bool { return task.Name == name }); i >= 0 {
		return tasks[i].Sessions
	}
	return nil
}

func wantMembers(t *testing.T, h *testbed.Host, name string, want ...string) {
	t.Helper()
	if got := membersOf(h, name); !slices.Equal(got, want) {
		t.Fatalf("the task %s has %q, want %q", name, got, want)
	}
}

// fakeAgent puts a shell script first on the host's PATH.
func fakeAgent(t *testing.T, h *testbed.Host, name, script string) {
	t.Helper()
	path := filepath.Join(h.Home, "bin", name)
	h.Write(path, "#!/bin/sh\n"+script)
	if err := os.Chmod(path, 0o755); err != nil {
		t.Fatal(err)
	}
	h.Vars["PATH"] = filepath.Dir(path) + string(os.PathListSeparator) + h.Vars["PATH"]
}

func TestNotesBelongToTheirSessionTaskOrProject(t *testing.T) {
	ann := solo(t)
	author, colleague, stranger := ann.Session("codex", "One."), ann.Session("claude", "Two."), ann.Session("claude", "Three.")
	tools := toolsOf(ann, author)
	tools.Call("session_remember", map[string]any{"kind": "decision", "text": "Only the session's."})
	tools.Call("session_task", map[string]any{"name": "Checkout"})
	tools.Call("session_task", map[string]any{"name": "checkout", "ref": colleague.Ref})
	for range 2 {
		tools.Call("session_remember", map[string]any{"kind": "dead-end", "text": "The task's too."})
	}
	tools.Call("session_note", map[string]any{"text": "Only tests remain."})
	ann.MCP().Call("session_remember", map[string]any{"kind": "constraint", "text": "The project's."})
	todo := testbed.JSON[api.NoteList](ann, "context", "--todo", "Tick me.").Notes[0]
	ann.Run("node", "stop")

	testbed.WantText(t, ann.Run("brief", author.Ref), "Only the session's.", "The task's too.", `agent:unknown: "The project's."`, "Only tests remain.")
	testbed.WantText(t, ann.Run("brief", colleague.Ref), "The task's too.", "The project's.", "Tick me.")
	wantNoText(t, ann.Run("brief", stranger.Ref), "Only the session's.", "The task's too.")
	notes := testbed.JSON[api.NoteList](ann, "context").Notes
	if len(notes) != 5 || notes[0].By != author.Ref || notes[4].By != "person:ann" {
		t.Fatalf("got %+v", notes)
	}
	ann.Run("context", "done", todo.ID[:6])
	ann.Run("context", "remove", notes[0].ID)
	wantNoText(t, ann.Run("brief", "checkout"), "Tick me.", "Only the session's.")
	testbed.WantText(t, ann.Run("context"), "todo (done)")
	wantNoText(t, ann.Run("context"), "Only the session's.")
}

func TestTaskFromStartToFinish(t *testing.T) {
	ann := solo(t)
	first, second := ann.Session("claude", "Count the quantity."), ann.Session("codex", "Add a fee.")
	first.Edit("cart.go", addLine, addLine+" * item.Qty")
	first.Shell("git commit -qam 'Multiply by the quantity'")
	second.Write("fee.go", "package shop\n\nconst Fee = 1\n")
	ann.Run("task", "add", "结账 流程", first.Ref, second.Ref)
	ann.Run("context", "--task", "结账 流程", "--decision", "金额用分。")

	testbed.WantText(t, ann.Run(), "结账 流程", "task add NAME", "agentsync resume")
	testbed.WantText(t, ann.Run("task", "show", "结账 流程"), "began on ann", "金额用分。", "2 files changed, +4 -1", "Multiply by the quantity")
	testbed.WantText(t, ann.Run("brief", "结账 流程"), "Count the quantity.", "Add a fee.", "cart.go", "fee.go", "金额用分。")
	ann.Run("task", "remove", "结账 流程", first.Ref)
	wantMembers(t, ann, "结账 流程", second.Ref)
	ann.Run("task", "done", "结账 流程")
	testbed.WantText(t, ann.Run(), "No open tasks")
	ann.Run("task", "remove", "结账 流程")
	testbed.WantText(t, ann.Run("task", "list"), "No tasks")
}

func TestOneOpenTaskIsOfferedAndNeverPickedSilently(t *testing.T) {
	ann := solo(t)
	ann.Run("task", "add", "checkout")
	newcomer := ann.Session("claude", "Hello.")
	if offer := newcomer.Hook(adapters.PhaseStart); strings.Contains(offer, "\n") || !strings.Contains(offer, "`agentsync resume checkout`") {
		t.Errorf("the offer: %q", offer)
	}
	wantMembers(t, ann, "checkout")
	testbed.WantText(t, ann.Try("resume").Stderr, `taking "checkout", the only open task`)

	ann.Run("task", "add", "refunds")
	wantNoText(t, ann.Session("codex", "Hello.").Hook(adapters.PhaseStart), "resume")
	wantFailure(t, ann.Try("resume"), 2, "which task?", "checkout", "refunds")
}

func TestSuccessorTakesOverChangesWithoutAnAlert(t *testing.T) {
	ann := solo(t)
	first := ann.Session("claude", "Count the quantity.")
	first.Edit("cart.go", addLine, addLine+" * item.Qty")
	first.Reply("I have hit my limit.")
	ann.Run("task", "add", "checkout", first.Ref)
	ann.Run("claim", "cart.go", "--session", first.Ref)

	successor := ann.Session("codex", "Go on with the task.")
	testbed.WantText(t, toolsOf(ann, successor).Call("session_task_resume", map[string]any{"budget": "auto"}), "Count the quantity.", "I have hit my limit.", "budget is standard")
	wantMembers(t, ann, "checkout", first.Ref, successor.Ref)
	wantSilence(t, successor.Edit("cart.go", " * item.Qty", " * max(item.Qty, 1)"))
	wantConflicts(t, ann)
	testbed.WantText(t, ann.Run("brief", successor.Ref), "Count the quantity.")
	testbed.WantText(t, ann.Worktree("fee").Session("claude", "Add a fee.").Edit("cart.go", startLine, "sum := 99"), successor.Short())
}

func TestResumeStartsAnAgentWhereTheWorkIs(t *testing.T) {
	ann := solo(t)
	fakeAgent(t, ann, "codex", `pwd > "$HOME/dir"; printf %s "$2" > "$HOME/prompt"; exit 7`)
	fakeAgent(t, ann, "claude", "")
	tree := ann.Worktree("quantity")
	first := tree.Session("claude", "Count the quantity.")
	first.Edit("cart.go", addLine, addLine+" * item.Qty")
	first.Reply("Half done.")
	ann.Run("task", "add", "checkout", first.Ref)

	testbed.WantText(t, ann.Try("resume", "checkout", "--in", "claude").Stderr, "claude --resume "+first.ID)
	wantFailure(t, ann.Try("resume", "checkout", "--in", "codex"), 7, "starting codex in "+tree.Dir)
	prompt := ann.Read(filepath.Join(ann.Home, "prompt"))
	testbed.WantText(t, prompt+ann.Read(filepath.Join(ann.Home, "dir")), "Count the quantity.", "Half done.", tree.Dir+"\n")

	bystander, successor := ann.Session("codex", "Something else."), tree.Session("codex", prompt)
	wantSilence(t, successor.Edit("cart.go", " * item.Qty", " * max(item.Qty, 1)"))
	bystander.Prompt(prompt)
	testbed.WantText(t, ann.Run("list"), "Continue the task checkout")
	wantMembers(t, ann, "checkout", first.Ref, successor.Ref)
}

func TestWordsAroundAPastedBriefStayThePersons(t *testing.T) {
	ann := solo(t)
	first := ann.Session("claude", "Count the quantity.")
	first.Reply("Half done.")
	for _, agent := range []string{"claude", "codex"} {
		successor := ann.Session(agent, "Read this.\n"+ann.Run("resume", first.Ref)+"Then round it.")
		adaptertest.Equal(t, agent, []string{"Read this.\nThen round it."}, promptsOf(ann, successor.Ref))
		testbed.WantText(t, ann.Run("brief", successor.Ref), "Count the quantity.")
	}
}

func TestASecondAccountStartsInItsOwnFolder(t *testing.T) {
	ann := solo(t)
	ann.Configure("[[agents]]\nname = 'work'\nformat = 'codex'\nlocation = '~/.codex-work'")
	fakeAgent(t, ann, "codex", `printf %s "$CODEX_HOME"`)
	first := ann.Unhooked("claude", "Count the quantity.")
	adaptertest.Equal(t, "its home", filepath.Join(ann.Home, ".codex-work"), ann.Run("resume", first.Ref, "--in", "work"))
}

func TestTaskCrossesHostsWithoutItsTranscript(t *testing.T) {
	ann, bob := pair(t)
	first := ann.Session("claude", "Count the quantity.\nA private aside.")
	first.Edit("cart.go", addLine, addLine+" * item.Qty")
	first.Reply("A private reply.")
	ann.Run("task", "add", "checkout", first.Ref)
	bob.Run("task", "add", "Checkout")
	ann.Run("context", "--session", first.Ref, "--dead-end", "Floats drift.")
	testbed.Eventually(t, "the work to reach bob", func() bool {
		brief := bob.Run("brief", "checkout")
		return strings.Contains(brief, "Floats drift.") && strings.Contains(brief, "Cart.Total")
	})
	if tasks := testbed.JSON[api.TaskList](bob, "task", "list").Tasks; len(tasks) != 1 {
		t.Fatalf("one name made %d tasks", len(tasks))
	}

	successor := bob.Session("codex", "Take it over.")
	brief := toolsOf(bob, successor).Call("session_task_resume", map[string]any{"name": "checkout"})
	testbed.WantText(t, brief, "Count the quantity.", "Floats drift.", "Not available here", "transcripts")
	wantNoText(t, brief, "private")
	wantSilence(t, successor.Edit("cart.go", addLine, addLine+" * max(item.Qty, 1)"))
	testbed.Eventually(t, "the binding to reach ann", func() bool {
		return len(testbed.JSON[api.TaskDetail](ann, "task", "show", "checkout").Task.Sessions) == 2
	})
}

func TestImportingTwiceAddsNothing(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	ann, other := bed.Host("ann"), bed.Host("other")
	session := ann.Session("claude", "Count the quantity.")
	ann.Run("task", "add", "结账", session.Ref)
	ann.Run("context", "--session", session.Ref, "--decision", "Cents.\n\"Always\".", "--todo", "Test it.")
	ann.Run("send", "--to", session.Ref, "Delivered already.")
	session.Prompt("Go on.")
	exported := ann.Run("export")

	wantFailure(t, other.Pipe(exported+`{"kind":"note","note":{"id":"a","kind":"todo","by":"person:ann"}}`, "import"), 1, "line 6", "the note is empty")
	testbed.WantText(t, other.Pipe(exported, "import").Stdout, "Added 2 notes, 1 task, 1 binding and 1 message")
	if got := other.Run("export"); got != exported {
		t.Errorf("got\n%s\nwant\n%s", got, exported)
	}
	testbed.WantText(t, other.Run("brief", "结账"), "Cents.", "Only the notes of "+session.Ref)

	other.Run("context", "remove", testbed.JSON[api.NoteList](other, "context").Notes[0].ID)
	other.Write("windows.jsonl", "\uFEFF"+strings.ReplaceAll(exported, "\n", "\r\n\r\n"))
	if again := testbed.JSON[api.Imported](other, "import", "windows.jsonl"); again.Added[model.KindNote] != 0 || again.Present != 5 {
		t.Errorf("the second import: %+v", again)
	}
}
