//go:build unix

package ui_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

// serveToBrowser also returns the command line that the browser was started with.
func serveToBrowser(t *testing.T) (d dashboard, link string) {
	ann := testbed.New(t).Host("ann")
	browser := filepath.Join(ann.Home, "browser")
	ann.Write(browser, "#!/bin/sh\necho \"$@\" > \"$0.opened\"\n")
	check(t, os.Chmod(browser, 0o755))
	ann.Vars["BROWSER"] = browser
	d = awaitLink(t, ann.Start("ui"))
	testbed.Eventually(t, "the browser to start", func() (whole bool) {
		opened, _ := os.ReadFile(browser + ".opened")
		link, whole = strings.CutSuffix(string(opened), "\n")
		return whole
	})
	return d, link
}

func TestTheBrowsersLinkWorksOnceAndHoldsNoToken(t *testing.T) {
	t.Parallel()
	d, link := serveToBrowser(t)
	_, ticket, _ := strings.Cut(link, "?ticket=")
	if strings.Contains(link, d.token) {
		t.Fatalf("the link holds the token: %s", link)
	}
	trade := func(code string) response {
		return d.request(http.MethodPost, "/api/token?ticket="+code, "", "Authorization", "")
	}
	asToken := d.request(http.MethodGet, "/api/sessions", "", "Authorization", "Bearer "+ticket)
	adaptertest.Equal(t, "the ticket as a token", http.StatusUnauthorized, asToken.status)
	adaptertest.Equal(t, "no ticket", http.StatusUnauthorized, trade("").status)
	testbed.WantText(t, trade(ticket).body, d.token)
	adaptertest.Equal(t, "a second trade", http.StatusUnauthorized, trade(ticket).status)
}

func TestThePageSignsInByTheBrowsersLink(t *testing.T) {
	t.Parallel()
	p := newPage(t)
	d, link := serveToBrowser(t)
	p.open(link)
	p.see(".connection", "Live")
	p.open(d.origin + "/")
	p.see(".connection", "Live")
}
