package ui

import (
	"os"
	"os/exec"
	"runtime"
)

// OpenBrowser hands a link to $BROWSER, or else to the desktop, and does not wait.
func OpenBrowser(link string) error {
	var opener *exec.Cmd
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		opener = exec.Command(chosen, link)
	case runtime.GOOS == "darwin":
		opener = exec.Command("open", link)
	case runtime.GOOS == "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", link)
	default:
		opener = exec.Command("xdg-open", link)
	}
	if err := opener.Start(); err != nil {
		return err
	}
	go func() { _ = opener.Wait() }()
	return nil
}
