package ui_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

func TestThePageFollowsWorkAndActsOnIt(t *testing.T) {
	t.Parallel()
	p := newPage(t)
	ann := testbed.New(t).Host("ann")
	d := serve(t, ann)
	p.open(d.link)
	p.see(".live", "No session is live")
	if address := evaluate[string](p, "window.loadedOnce = true, location.href"); strings.Contains(address, d.token) {
		t.Errorf("the address bar keeps the token: %s", address)
	}

	t.Log("a session and its edit appear")
	first := ann.Session("codex", "Count quantities in the total")
	p.see(".session", "Count quantities in the total")
	p.press("7")
	p.see("h1", "Timeline")
	first.Edit("cart.go", priceLine, withQuantity)
	p.see(".lane .mark[data-kind=edit]", "modify cart.go: Cart.Total")

	t.Log("a conflict appears, and is resolved")
	p.press("3")
	p.see(".empty", "No conflicts")
	second := ann.Worktree("discount").Session("claude", "Take 10% off every item")
	second.Edit("cart.go", priceLine, withDiscount)
	p.see(".conflict .tag", "merge")
	p.see(".side [data-changed]", withQuantity)
	p.see(".side [data-changed]", withDiscount)
	p.see(".side [data-removed]", priceLine)
	p.click(".resolve")
	p.see(".empty", "No conflicts")
	if standing := ann.Conflicts(); len(standing) > 0 {
		t.Errorf("after Resolve: %+v", standing)
	}

	t.Log("a message outlasts an update while it is typed, and a hook delivers it")
	p.visit("session?ref=" + first.Ref)
	p.see(".round", "Count quantities")
	p.press("m")
	p.awaitFocus("textarea")
	p.press("Keep the ")
	askPermission(ann, second)
	p.see("nav .count[data-tone=amber]", "1")
	p.press("tests green")
	p.click(".composer button")
	p.see(".message .delivery", "queued")
	if told := first.Prompt("Go on"); !strings.Contains(told, "Keep the tests green") {
		t.Errorf("the hook told %q", told)
	}
	p.see(".message .delivery", "seen")
	if mail := testbed.JSON[api.MessageList](ann, "inbox").Messages; len(mail) != 1 {
		t.Errorf("a message for one session became %+v", mail)
	}

	t.Log("the keys open the waiting session, and copy its brief")
	p.press("2")
	p.see(".waiting", "Take 10% off")
	p.press("j\r")
	p.see("h1", "Take 10% off")
	p.press("b")
	p.see(".brief", "of 2,500")
	p.click(".brief .choice a")
	p.see(".brief", "of 400")
	evaluate[bool](p, "navigator.clipboard.writeText = async (text) => { window.copied = text }, true")
	p.press("c")
	p.await("window.copied === document.querySelector('.brief pre').textContent")

	t.Log("a note is recorded")
	p.press("5")
	p.click(".add-note input")
	p.press("Whole cents\r")
	p.see(".note", "Whole cents")

	p.wantQuiet()
	if !evaluate[bool](p, "window.loadedOnce === true") {
		t.Error("the page was loaded again")
	}

	t.Log("the page outlasts the node")
	p.visit("timeline")
	p.see("h1", "Timeline")
	ann.Run("node", "stop")
	first.Write("tax.go", "package shop\n")
	p.see(".event", "create tax.go")
}

func TestAConflictThatEndsWhileItIsDrawnIsNoFailure(t *testing.T) {
	t.Parallel()
	p := newPage(t)
	ann := testbed.New(t).Host("ann")
	ann.Session("codex", "Count quantities").Edit("cart.go", priceLine, withQuantity)
	ann.Worktree("discount").Session("claude", "Take 10% off").Edit("cart.go", priceLine, withDiscount)
	p.open(serve(t, ann).link)
	p.see(".session", "Take 10% off")
	evaluate[bool](p, `{
		const ask = fetch, released = new Promise((release) => { window.release = release })
		window.fetch = (url, init) => !url.includes("/lines") ? ask(url, init)
			: (window.held = true, released.then(() => ask(url, init)).then((answer) => (window.answered = answer.status, answer)))
	} true`)
	p.press("3")
	p.await("window.held")
	ann.Run("resolve", "cart.go")
	evaluate[bool](p, "release(), true")
	p.await("window.answered")
	p.see(".empty", "No conflicts")
	if status := evaluate[int](p, "window.answered"); status != 200 || len(p.console()) > 0 {
		t.Errorf("its lines gave status %d, and the console holds %q", status, p.console())
	}
}

func TestThePageReconnects(t *testing.T) {
	t.Parallel()
	p := newPage(t)
	ann := testbed.New(t).Host("ann")
	d := serve(t, ann)
	p.open(d.origin + "/?token=stale")
	p.see(".empty", "This link is not valid")

	p.open(d.link)
	p.see(".connection", "Live")
	evaluate[bool](p, "window.online = fetch, window.fetch = () => Promise.reject(new TypeError('offline')), window.stop(), true")
	p.see(".connection", "Reconnecting")
	ann.Session("claude", "Begun while the page was away")
	evaluate[bool](p, "window.fetch = window.online, true")
	p.see(".session", "Begun while the page was away")
	p.see(".connection", "Live")

	run(p, chromedp.Reload())
	p.see(".session", "Begun while the page was away")

	t.Log("a view that fails says so, and the others go on")
	evaluate[bool](p, `window.online = fetch,
		window.fetch = (url, init) => url.includes("/tasks") ? Promise.resolve(Response.json({tasks: null})) : online(url, init), true`)
	p.visit("tasks")
	p.see(".empty", "This view has failed")
	p.visit("files")
	p.see(".empty", "No changed files")
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const (
		markup = `<img src=x onerror="window.pwned=1"><script>window.pwned=1</script>`
		file   = "x'&lt;b&gt;.go"
	)
	p := newPage(t)
	ann := testbed.New(t).Host("ann")
	first, second := ann.Session("claude", markup), ann.Worktree("other").Session("codex", "Harmless")
	first.Write(file, "// "+markup+"\n")
	second.Write(file, "// other\n")
	first.Reply(markup)
	ann.Run("send", "--from", first.Ref, "--to", second.Ref, markup)
	ann.Run("task", "add", markup, first.Ref)
	ann.Run("context", "--decision", markup)
	ann.Run("task", "add", "later", "--goal", markup, "--after", markup)
	ann.Run("send", "--from", first.Ref, "--to", "user", markup)
	ann.Try("try", "--run", "echo '"+markup+"'")
	task := model.TaskID(markup)
	p.open(serve(t, ann).link)
	for _, place := range []struct{ view, selector, words string }{
		{"overview", ".need .said", markup},
		{"landing", ".check .output", markup},
		{"tasks", ".waiting .task", markup},
		{"sessions", ".session", markup},
		{"timeline", ".event", markup},
		{"files", ".map", file},
		{"conflicts", ".code", markup},
		{"messages", ".message", markup},
		{"tasks", ".note", markup},
		{"task?name=" + task, "h1", markup},
		{"search?text=pwned", ".hit", markup},
		{"session?ref=" + first.Ref, ".round .turn:last-child", markup},
		{"session?tab=brief&ref=" + first.Ref, ".brief", "onerror"},
	} {
		p.visit(place.view)
		p.see(place.selector, place.words)
		if evaluate[bool](p, "'pwned' in window || document.querySelector('main img, main script') !== null") {
			t.Errorf("in %s, text became markup", place.view)
		}
	}
	p.wantQuiet()
}

func TestAUsageLimitIsShownWithTheWayOn(t *testing.T) {
	t.Parallel()
	p := newPage(t)
	ann := testbed.New(t).Host("ann")
	session := ann.Unhooked("claude", "Count quantities")
	adaptertest.Append(t, session.Transcript, `{"type":"assistant","isApiErrorMessage":true,`+
		`"message":{"model":"<synthetic>","content":"Claude AI usage limit reached|4000000000"}}`+"\n")
	resume := "agentsync resume " + session.Ref + " --in codex"
	p.open(serve(t, ann).link)
	p.see(".need code", resume)
	p.visit("sessions")
	p.see(".session .state", "limited")
	p.see(".notice code", resume)
	p.visit("session?ref=" + session.Ref)
	p.see(".round", "cut off: usage-limit")
	p.see(".notice code", resume)
}
