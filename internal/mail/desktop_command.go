package mail

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"agentsync/internal/text"
)

// toast shows the two variables as text nodes, under PowerShell's own id, which Windows knows.
const toast = `$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$xml = $manager::GetTemplateContent('ToastText02')
$lines = $xml.GetElementsByTagName('text')
[void]$lines.Item(0).AppendChild($xml.CreateTextNode($env:AGENTSYNC_TITLE))
[void]$lines.Item(1).AppendChild($xml.CreateTextNode($env:AGENTSYNC_BODY))
$id = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$manager::CreateToastNotifier($id).Show([Windows.UI.Notifications.ToastNotification]::new($xml))`

// DesktopCommand shows notifications with the user's own program, or with the system's if that is empty.
func DesktopCommand(own []string) Show {
	return func(ctx context.Context, title, body string) error {
		words := arguments(runtime.GOOS, own, title, body)
		cmd := exec.CommandContext(ctx, words[0], words[1:]...)
		cmd.Env = append(os.Environ(), "AGENTSYNC_TITLE="+title, "AGENTSYNC_BODY="+body)
		cmd.WaitDelay = time.Second
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", words[0], err, text.Line(string(output), 200))
		}
		return nil
	}
}

// arguments keeps the text out of every script, and from being read as an option or as markup.
func arguments(system string, own []string, title, body string) []string {
	if strings.HasPrefix(body, "-") {
		body = " " + body
	}
	switch {
	case len(own) > 0:
		return slices.Concat(own, []string{title, body})
	case system == "darwin":
		return []string{
			"osascript", "-e", "on run argv",
			"-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run",
			title, body,
		}
	case system == "windows":
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-WindowStyle", "Hidden", "-Command", toast}
	}
	// notify-send reads escapes such as \074 in the body, and the desktop then reads markup.
	escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(body)
	return []string{"notify-send", "--app-name=agentsync", "--", title, escaped}
}
