package ui

import (
	"os"
	"os/exec"

	"github.com/pkg/browser"
)

// OpenBrowser hands a link to $BROWSER, or else to the desktop. It may not return until the browser is closed.
func OpenBrowser(link string) error {
	if chosen := os.Getenv("BROWSER"); chosen != "" {
		return exec.Command(chosen, link).Run()
	}
	browser.Stdout, browser.Stderr = nil, nil // its output would mix with that of --json
	return browser.OpenURL(link)
}
