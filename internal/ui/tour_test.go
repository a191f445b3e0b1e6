package ui_test

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

var screenshots = flag.String("screenshots", "", "save a picture of every view in this `folder`")

// sketch is a PNG of a few bars.
func sketch(t testing.TB) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, 320, 180))
	draw.Draw(picture, picture.Bounds(), image.White, image.Point{}, draw.Src)
	for i, width := range []int{200, 150, 180, 280} {
		draw.Draw(picture, image.Rect(20, 20+40*i, 20+width, 40+40*i), image.NewUniform(color.Gray{Y: uint8(220 - 30*i)}), image.Point{}, draw.Src)
	}
	var encoded bytes.Buffer
	check(t, png.Encode(&encoded, picture))
	return encoded.Bytes()
}

// busyShop plays four sessions on two hosts, and returns the first.
func busyShop(t *testing.T, bed *testbed.Bed, ann *testbed.Host) *testbed.Session {
	hub, bob := bed.Hub(), bed.Host("bob")
	ann.Run("join", hub.Invite("ann"))
	bob.Run("join", hub.Invite("bob"))

	totals := ann.Worktree("quantities").Session("claude", "Make the cart's total count quantities")
	totals.Edit("cart.go", priceLine, withQuantity)
	tax := bob.Worktree("sales-tax").Session("claude", "Add sales tax by region")
	tax.Write("tax/rates.go", "package tax\n\nvar Rates = map[string]int{}\n")
	discount := ann.Worktree("discount").Session("codex", "Take 10% off every item in the spring sale")
	discount.Edit("cart.go", priceLine, withDiscount)
	totals.Write("cart_test.go", "package shop\n\nfunc TestTotal() {}\n")
	totals.Reply("Total now multiplies each price by its quantity, and has a test.")
	ann.Run("send", "--from", discount.Ref, "--to", totals.Ref, "I am adding the discount in Total. Shall I take the quantity along?")
	question := testbed.JSON[api.MessageList](ann, "inbox").Messages[0].ID
	ann.Run("send", "--from", totals.Ref, "--reply-to", question, "Yes, take it: I am done with Total.")
	tax.Edit("cart.go", "return sum", "return sum + Tax(sum)")
	docs := ann.Worktree("api-docs").Session("codex", "Document the checkout API")
	docs.Write("docs/checkout.md", "# Checkout\n")
	docs.Shell("git add . && git commit -m 'Document the checkout'")
	docs.Reply("The page is written.")
	totals.Record(model.Entry{Kind: model.EntryPrompt, Text: "The receipt should look like this.", Images: []model.Image{{MediaType: "image/png", Data: sketch(t)}}})
	totals.Write("receipt/receipt.go", "package receipt\n\nfunc Print() {}\n")
	discount.Write("sale.go", "package shop\n\nconst SpringSale = 10\n")
	announce(t, totals, "go get golang.org/x/text/currency")
	askPermission(ann, totals)
	ann.Run("send", "--from", discount.Ref, "--to", "user", "Does the discount also apply to gift cards?")
	ann.Run("task", "add", "Checkout totals", "--queue", "--goal", "Total counts quantities and the discount", discount.Ref, totals.Ref)
	ann.Run("task", "add", "Invoice", "--after", "Checkout totals", "--goal", "Print the discount on the invoice")
	ann.Run("task", "add", "Gift cards", "--queue", "--goal", "Accept a gift card at the checkout")
	ann.Run("context", "--decision", "Prices stay in whole cents", "--dead-end", "Rounding each line drifts from the invoice", "--todo", "Test an empty cart")
	testbed.Eventually(t, "the other host's work", func() bool { return len(ann.Conflicts()) == 3 && testbed.JSON[api.Listing](ann, "list").Total == 4 })
	ann.Try("try", "--save", "--run", "echo 'ok  shop  0.01s'") // it fails, as not all can land
	return totals
}

// crowd adds more of everything than a view shows at first, with names too long for their places.
func crowd(t *testing.T, ann *testbed.Host, d dashboard) {
	long := strings.Repeat("Overlong", 20)
	files := "for i in $(seq 90); do echo $i " + "%s > " + long + "$i.txt; done"
	for _, branch := range []string{"left", long[:100]} {
		ann.Worktree(branch).Session("claude", long).Shell(fmt.Sprintf(files, branch))
	}
	for i := range 64 {
		ann.Unhooked("codex", fmt.Sprint(long, " total ", i))
	}
	for i := range 32 {
		d.post("task/add", api.TaskArgs{Name: fmt.Sprint(long, i), Goal: long, Queue: true})
		d.post("send", api.SendArgs{To: api.ToUser, Text: fmt.Sprint(long, i)})
		d.post("context", api.NoteArgs{Notes: []model.Note{{Kind: model.NoteTodo, Text: fmt.Sprint(long, i)}}})
	}
	d.post("try", api.TrialArgs{})
	if conflicts := ann.Conflicts(); len(conflicts) < 90 {
		t.Fatalf("there are only %d conflicts", len(conflicts))
	}
}

// A stop is a view, with something that shows once it is drawn.
type stop struct{ name, address, selector, words string }

// A look is a theme at a width.
type look struct {
	name, theme string
	width       int64
}

func TestEveryViewFitsAndIsAccessible(t *testing.T) {
	axe, err := os.ReadFile("../../node_modules/axe-core/axe.min.js")
	if err != nil {
		testbed.Require(t, fmt.Errorf("run `npm install`: %w", err))
	}
	p, bed := newPage(t), testbed.New(t)
	ann := bed.Host("ann")
	d := serve(t, ann)
	p.open(d.link)
	evaluate[bool](p, "%s; true", axe)
	light, dark, narrow := look{"light", "light", 1280}, look{"dark", "dark", 1280}, look{"narrow", "light", 390}

	p.tour("empty", []look{narrow}, []stop{
		{"overview", "overview", ".needs", "Nothing waits"},
		{"sessions", "sessions", ".empty", "No sessions"},
		{"conflicts", "conflicts", ".empty", "No conflicts"},
		{"landing", "landing", ".empty", "No trial"},
		{"tasks", "tasks", ".empty", "No tasks"},
		{"messages", "messages", ".empty", "No messages"},
		{"timeline", "timeline", ".empty", "Nothing happened"},
		{"files", "files", ".empty", "No changed files"},
		{"search", "search?text=unheard", ".empty", "Nothing found"},
	})
	p.wantQuiet()

	p.open("about:blank") // joining restarts the node
	totals := busyShop(t, bed, ann)
	p.open(d.link)
	evaluate[bool](p, "%s; true", axe)
	p.tour("busy", []look{light, dark, narrow}, []stop{
		{"overview", "overview", ".need", "gift cards"},
		{"sessions", "sessions", ".waiting", "on ann"},
		{"conflicts", "conflicts", ".ranges", "The text is on bob"},
		{"landing", "landing", ".blocked", "Does not merge"},
		{"tasks", "tasks", ".task", "Checkout totals"},
		{"task", "task?name=checkout+totals", ".brief", "whole cents"},
		{"messages", "messages", ".message", "Shall I take"},
		{"timeline", "timeline", ".mark[data-kind=conflict]", "conflict in"},
		{"files", "files", ".map", "tax/rates.go"},
		{"search", "search?text=total", ".hit mark", "total"},
		{"session", "session?round=2&ref=" + totals.Ref, ".round:has(.thumbnail img)", "look like this"},
		{"brief", "session?tab=brief&ref=" + totals.Ref, ".brief", "receipt"},
	})
	p.wantQuiet()

	p.open("about:blank") // or it would be drawn again at each addition
	crowd(t, ann, d)
	p.open(d.link)
	crowded := []stop{{"landing", "landing", ".blocked", "Overlong"}, {"timeline", "timeline", ".lane", "Overlong"}}
	for _, view := range []string{"overview", "sessions", "conflicts", "tasks", "messages", "search?text=total", "files"} {
		name, _, _ := strings.Cut(view, "?")
		crowded = append(crowded, stop{name, view, "main[data-view=" + name + "] .more", "Show more"})
	}
	p.tour("crowded", []look{narrow, light}, crowded)
	p.await(`document.querySelector(".map").scrollTop = 500,
		document.querySelector(".map thead th").getBoundingClientRect().top - document.querySelector(".map").getBoundingClientRect().top === 1`)
	p.click(".more button")
	p.awaitNone(".more")
	p.wantQuiet()
}

// tour visits views in some looks. Each must fit the window, and pass axe's rules if that is loaded.
func (p *page) tour(data string, looks []look, stops []stop) {
	p.t.Helper()
	for _, view := range stops {
		p.visit(view.address)
		p.see(view.selector, view.words)
		p.await("[...document.images].every((image) => image.naturalWidth > 0)")
		for _, look := range looks {
			name := data + "-" + look.name + "-" + view.name
			run(p, chromedp.EmulateViewport(look.width, 800))
			evaluate[string](p, "document.documentElement.dataset.theme = %q", look.theme)
			if excess := evaluate[int](p, "document.documentElement.scrollWidth - innerWidth"); excess > 0 {
				p.t.Errorf("%s is %d pixels too wide", name, excess)
			}
			for _, violation := range p.violations(look) {
				p.t.Errorf("%s: %s", name, violation)
			}
			p.picture(name)
		}
	}
}

func (p *page) picture(name string) {
	p.t.Helper()
	if *screenshots != "" {
		check(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), run(p, chromedp.CaptureScreenshot()), 0o644))
	}
}

// violations runs all of axe's rules, or in the dark the only one that colours affect.
func (p *page) violations(look look) []string {
	p.t.Helper()
	options := `{resultTypes: ["violations"], preload: false}`
	if look.theme == "dark" {
		options = `{resultTypes: ["violations"], preload: false, runOnly: "color-contrast"}`
	}
	return run(p, chromedp.Evaluate[[]string](`window.axe?.run(`+options+`).then(({violations}) =>
		violations.map(({id, nodes}) => id + ": " + nodes[0].html + " " + nodes[0].failureSummary)) ?? []`, chromedp.EvalAwaitPromise))
}
