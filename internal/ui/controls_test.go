package ui_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// The steps share a browser and a node, which take longer to start than a step to run.
func TestEveryControlWorks(t *testing.T) {
	t.Parallel()
	p := newPage(t)
	ann := testbed.New(t).Host("ann")
	first, second := collide(ann)
	p.open(serve(t, ann).link)
	s := shop{p, ann, first, second}
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"resolving", s.resolving}, {"the queue", s.queue}, {"binding", s.binding}, {"notes", s.notes}, {"drafts", s.drafts},
		{"questions", s.questions}, {"landing", s.landing}, {"the timeline", s.timeline}, {"search", s.search}, {"files", s.files},
		{"projects", s.projects}, {"the theme", s.theme},
	} {
		t.Log(step.name)
		step.run(t)
	}
	p.wantQuiet()
}

type shop struct {
	*page
	ann           *testbed.Host
	first, second *testbed.Session
}

func (s shop) resolving(*testing.T) {
	s.first.Write("tax.go", "package shop // one\n")
	s.second.Write("tax.go", "package shop // two\n")
	s.visit("conflicts")
	s.see(".conflict h2", "tax.go")
	s.doubleClick(".resolve", func() { s.awaitNone(`.conflict[data-key="cart.go"]`) })
	s.undo()
	s.see(".conflict h2", "cart.go")
	s.see(".summary", "2 conflicts in 2 files")
}

func (s shop) queue(t *testing.T) {
	s.visit("tasks")
	s.click(".add-task [name=name]")
	s.press("schema\r")
	s.see(".ready .title", "schema")
	s.awaitValue(".add-task [name=name]", "")
	s.press("totals\tAdd VAT\t\r\t ")
	s.see(".after summary", "after 1 task")
	s.picture("open-after")
	s.click(".add-task .primary")
	s.see(".waiting .task", "waits on schema")
	s.see(".waiting .task", "Add VAT")

	s.doubleClick(".ready .done-button", func() { s.see(".ready .title", "totals") })
	s.undo()
	s.see(".waiting .title", "totals")
	s.click(".ready .done-button")
	s.see(".done .task", "schema")
	s.click(".add-task [name=name]")
	s.press("Schema\r")
	s.see(".toast", "was done, and is now open again")
	s.see(".ready .title", "schema")

	s.press(kb.Escape + "j\r")
	s.see("h1", "schema")
	s.doubleClick(".done-button", func() { s.see(".done-button", "Reopen") })
	s.see(".toast:last-child", "is done")
	s.press("u")
	s.see(".summary", "ready")
	if ready := testbed.JSON[api.TaskList](s.ann, "task", "list", "--ready").Tasks; len(ready) != 1 || ready[0].Name != "schema" {
		t.Errorf("ready are %+v", ready)
	}
}

func (s shop) binding(t *testing.T) {
	s.focus(".bind select")
	s.press(kb.ArrowDown + kb.ArrowDown)
	chosen := evaluate[string](s.page, "document.activeElement.value")
	s.press("\t\r")
	s.see(".member", model.ShortRef(chosen))
	if task := testbed.JSON[api.TaskDetail](s.ann, "task", "show", "schema").Task; len(task.Sessions) != 1 || task.Holder != chosen {
		t.Errorf("after choosing %s, the task is %+v", chosen, task)
	}
	s.click(".unbind")
	s.awaitNone(".member")
	s.see(".toast:last-child", "Unbound")
	s.undo()
	s.visit("tasks")
	s.see(".held .task", "held by "+model.ShortRef(chosen))
}

func (s shop) notes(*testing.T) {
	s.ann.Run("context", "--todo", "Test an empty cart", "--todo", "Test a full cart")
	s.see(".note", "full cart")
	s.doubleClick(".note button", func() { s.see(".note[data-done]", "cart") })
	s.see(".toast:last-child", "Ticked off")
	s.undo()
	s.awaitNone(".note[data-done]")
}

func (s shop) drafts(t *testing.T) {
	s.click(".add-note input")
	s.press("Half a note" + kb.Escape + "m")
	s.awaitFocus("[name=text][data-press]")
	s.press("Half a message")
	s.click(".composer .primary")
	s.awaitFocus("select:invalid") // nobody is chosen, so nobody gets it
	s.press("c" + kb.Escape + "5")
	s.awaitValue(".add-note input", "Half a note")
	run(s.page, chromedp.Reload())
	s.click(`nav a[href="#/messages"]`)
	s.awaitValue(".composer [name=text]", "Half a message")
	s.awaitValue(".composer select", s.first.Ref)
	s.click(".composer .primary")
	s.see(".message", "Half a message")
	if mail := testbed.JSON[api.MessageList](s.ann, "inbox").Messages; len(mail) != 1 || mail[0].To != s.first.Ref {
		t.Errorf("the messages are %+v", mail)
	}

	s.awaitValue(".composer [name=text]", "")
	s.click(".composer [name=text]")
	s.press("To all\t" + kb.End + "\t\t\r")
	s.see(".message:has(.delivery + .delivery)", "To all")
	s.awaitValue(".composer select", "") // the next message is no broadcast unless that is chosen again
}

func (s shop) questions(t *testing.T) {
	s.ann.Run("send", "--from", s.second.Ref, "--to", "user", "Round up or down?")
	s.see(".message:has(.read)", "Round up or down?")
	announce(t, s.first, "npm publish")
	askPermission(s.ann, s.first)
	s.visit("overview")
	s.see("[data-need=permission]", "Asks to run npm publish")
	s.await(`document.title.startsWith("(2) ")`) // looking at a message does not answer it
	s.click("[data-need=message] input")
	s.press("Down\r")
	s.awaitNone("[data-need=message]")
	testbed.WantText(t, s.second.Prompt("Go on"), "Down")
	s.first.Prompt("No, do not publish")
	s.see(".needs", "Nothing waits for you")

	s.visit("messages")
	s.see(".thread:has(.message + .message)", "Round up or down?")
	s.click(".thread .answer")
	s.awaitFocus(".reply textarea")
	s.press("And say so\t\r")
	s.see(".thread .message:nth-child(3)", "And say so")
	s.awaitNone(".reply")
	s.ann.Run("send", "--from", s.second.Ref, "--to", "user", "Finished")
	s.click(".read")
	s.awaitNone(".read")
}

func (s shop) landing(*testing.T) {
	s.visit("landing")
	s.see(".empty", "No check is saved")
	s.click(".try")
	s.see(".summary", "1 of 2 can land")
	s.see(".blocked .work", "Does not merge with")
	s.click(`.blocked a[href*="cart.go"]`)
	s.see(".conflict", "Git would stop")

	s.visit("landing")
	s.ann.Worktree("docs").Session("claude", "Write the manual").Write("manual.md", "# Shop\n")
	s.see(".notice", "has changed since")
	s.ann.Try("try", "--save", "--run", "echo Checked; if test -f manual.md; then echo 'FAIL: manual.md'; exit 1; fi")
	s.see(".blocked .output", "FAIL: manual.md")
	s.see(".check .output", "Checked")
	s.visit("overview")
	s.see("[data-need=broken]", "FAIL: manual.md")
	s.picture("open-broken")
	s.click("[data-need=broken] a")
	s.ann.In("docs").Git("mv", "--force", "cart.go", "basket.go")
	check(s.t, os.Remove(filepath.Join(s.ann.Home, "docs", "manual.md")))
	s.see("h1", "Landing")
	s.focus(".try")
	s.press("\r")
	s.see(".order .work", "docs")
}

func (s shop) timeline(*testing.T) {
	third := s.ann.Session("codex", "Print receipts")
	third.Reply("How?")
	third.Prompt("In a new file")
	third.Write("receipt.go", "package shop\n")
	s.ann.Run("send", "--to", third.Ref, "Thanks")
	lane := `.lane[data-key="` + third.Ref + `"]`
	s.visit("timeline")
	s.see(lane+" .mark", "Thanks")
	s.focus(lane + " a")
	s.press(kb.ArrowLeft + "\r")
	s.see("dialog[open]", "Thanks")
	s.press(kb.Escape)
	s.focus(lane + " [data-kind=edit]")
	s.press("\r")
	s.see("dialog[open]", "create receipt.go")
	s.picture("open-mark")
	s.click("dialog a")
	s.see(".round[aria-current]", "In a new file")

	s.visit("timeline")
	s.click(".lane .mark[data-kind=conflict]")
	s.see("dialog[open]", "conflict in")
	s.press(kb.Escape)
	s.ann.Run("forget", third.Ref)
	s.awaitNone(lane)
	s.await(`!document.querySelector("main").textContent.includes("Thanks")`)
}

func (s shop) search(*testing.T) {
	then := time.Now().Add(-72 * time.Hour)
	old := s.ann.Unhooked("claude", "Begin")
	old.Record(model.Entry{Kind: model.EntryPrompt, Text: "Ship to Narnia", Time: then}, model.Entry{Kind: model.EntryPrompt, Text: "And on"})
	s.press("/")
	s.awaitFocus(".query")
	s.press("narnia")
	s.see(".hit mark", "Narnia") // the first letters alone find other rounds too
	s.see(".hit time", "3d ago")
	s.click(".hit")
	s.see(".round[aria-current]", "Ship to Narnia")
	for view, box := range map[string]string{"search?text=narnia": ".query", "sessions?filter=narnia": "[data-press=f]"} {
		s.visit(view)
		s.awaitValue(box, "narnia")
		s.focus(box)
		s.press(kb.Escape)
		s.awaitValue(box, "")
		s.await(`!location.hash.includes("narnia")`)
	}
}

func (s shop) files(t *testing.T) {
	s.first.Write("list.txt", "one\ntwo\nthree\n")
	neighbour := s.ann.Session("codex", "Add a fourth")
	neighbour.Edit("list.txt", "three\n", "three\nfour\n")
	s.visit("files")
	s.see(".map tbody th", "cart.go → basket.go")
	s.see(`tr[data-key="list.txt"]`, "+3")
	s.see(`tr[data-key="list.txt"]`, "+1")
	if rows := evaluate[string](s.page, `[...document.querySelectorAll("tbody tr")].map((row) => row.dataset.key).join()`); strings.Contains(rows, "basket") {
		t.Errorf("the rows are %s", rows)
	}
}

func (s shop) projects(t *testing.T) {
	other := s.ann.In(filepath.Join(s.ann.Home, "clients", "shop"))
	other.Write("README.md", "Another shop\n")
	other.Git("init")
	session := other.Session("claude", "Open the other shop")
	s.see(".project .options", other.Dir)
	s.see(".project summary", "/shop")
	other.Run("send", "--from", session.Ref, "--to", "user", "Which name?")
	s.visit("overview")
	s.see("[data-need=message]", "in clients/shop")
	s.click("[data-need=message] input")
	s.press("Bazaar\r")
	s.awaitNone("[data-need=message]")
	testbed.WantText(t, session.Prompt("Go on"), "Bazaar")
	s.click(".project summary")
	s.picture("open-projects")
	s.click(".project a:not([aria-current])")
	s.see(".session", "Open the other shop")
	s.awaitNone(".project[open]")
}

func (s shop) theme(t *testing.T) {
	s.press("t")
	s.open(serve(t, s.ann).link) // on another port
	s.see("h1", "Overview")
	s.await(`document.documentElement.dataset.theme === "dark"`)
}
