package ui_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const patience = 30 * time.Second

// page is a tab of headless Chromium. Its methods fail the test on trouble.
type page struct {
	t   testing.TB
	ctx context.Context

	complaintsMu sync.Mutex
	complaints   []string
}

func findChromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("AGENTSYNC_E2E") == "required" {
		t.Fatal("AGENTSYNC_E2E=required, and there is no chromium on PATH")
	}
	t.Skip("there is no chromium on PATH")
	return ""
}

// newPage starts a browser that can resolve no name, so that it reaches only 127.0.0.1.
func newPage(t testing.TB) *page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(t)), chromedp.Env("HOME="+t.TempDir()),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root with one
	}
	browser, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	check(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))
	p := &page{t: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			p.complaintsMu.Lock()
			p.complaints = append(p.complaints, fmt.Sprint(message))
			p.complaintsMu.Unlock()
		}
	}()
	return p
}

// console returns what the page has logged: exceptions, failed requests and breaches of its policy.
func (p *page) console() []string {
	p.complaintsMu.Lock()
	defer p.complaintsMu.Unlock()
	return p.complaints
}

// wantQuiet fails the test on any script error or failed request so far.
func (p *page) wantQuiet() {
	p.t.Helper()
	if complaints := p.console(); len(complaints) > 0 {
		p.t.Errorf("the console: %q", complaints)
	}
}

func run[T any](p *page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		shown, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		p.t.Fatalf("%v\nthe console: %q\nthe page:\n%s", err, p.console(), shown)
	}
	return result
}

func evaluate[T any](p *page, expression string, args ...any) T {
	p.t.Helper()
	return run(p, chromedp.Evaluate[T](fmt.Sprintf(expression, args...)))
}

func (p *page) open(link string) { p.t.Helper(); run(p, chromedp.Navigate(link)) }

// visit goes to a view without loading the page again.
func (p *page) visit(view string) { p.t.Helper(); evaluate[string](p, "location.hash = %q", "#/"+view) }

func (p *page) press(keys string) { p.t.Helper(); run(p, chromedp.KeyEvent(keys)) }

func (p *page) click(selector string) { p.t.Helper(); run(p, chromedp.Click(chromedp.CSS(selector))) }

// await waits until an expression is true.
func (p *page) await(expression string, args ...any) {
	p.t.Helper()
	run(p, chromedp.Poll[bool](fmt.Sprintf("Boolean("+expression+")", args...), chromedp.WithPollingInterval(10*time.Millisecond)))
}

// see waits until an element that matches the selector holds the words as text.
func (p *page) see(selector, words string) {
	p.t.Helper()
	p.await("[...document.querySelectorAll(%q)].some((element) => element.textContent.includes(%q))", selector, words)
}

func (p *page) awaitFocus(selector string) {
	p.t.Helper()
	p.await("document.activeElement.matches(%q)", selector)
}

// awaitNone waits until nothing matches the selector.
func (p *page) awaitNone(selector string) {
	p.t.Helper()
	p.await("!document.querySelector(%q)", selector)
}

func (p *page) awaitValue(selector, value string) {
	p.t.Helper()
	p.await("document.querySelector(%q)?.value === %q", selector, value)
}

func (p *page) focus(selector string) {
	p.t.Helper()
	p.await("document.querySelector(%q)", selector)
	evaluate[bool](p, "document.querySelector(%q).focus(), true", selector)
}

// doubleClick lets the page change between the two clicks, as it may under a slow hand.
func (p *page) doubleClick(selector string, between func()) {
	p.t.Helper()
	p.focus(selector)
	at := evaluate[struct{ X, Y float64 }](p, "document.activeElement.getBoundingClientRect().toJSON()")
	run(p, chromedp.MouseClickXY(at.X+8, at.Y+8))
	between()
	evaluate[bool](p, "{ const ask = fetch; window.posts = 0; window.fetch = (url, init) => (posts += init.method === 'POST', ask(url, init)) } true")
	run(p, chromedp.MouseClickXY(at.X+8, at.Y+8, chromedp.ClickCount(2)))
	if evaluate[int](p, "posts") > 0 {
		p.t.Errorf("the second click on %s acted too", selector)
	}
}

// undo presses the latest Undo.
func (p *page) undo() {
	p.t.Helper()
	p.see(".toast:last-child", "Undo")
	p.click(".toast:last-child .undo")
}
