package e2e

import (
	"fmt"
	"strings"
	"testing"

	"agentsync/e2e/lab"
)

// sealAVault shares a host's shop, and seals a repository beside it.
func sealAVault(l *lab.Lab, host *lab.Host) {
	host.Write("vault/plan.md", "The falcon flies.\n")
	host.Run("agentsync", "join", l.NATS())
	host.Run("sh", "-c", "cd ../vault && git init && git add . && git commit -m Begin && agentsync share --sealed")
}

func TestClaudeCodesFirstCallKnowsOfAnAddedFolder(t *testing.T) {
	l := lab.New(t, "claude")
	host := installed(t, l)
	sealAVault(l, host)
	for i := range 3 {
		cue := l.Model.Scene(fmt.Sprintf("Note it, take %d.", i),
			use("Bash", map[string]any{"command": fmt.Sprint("agentsync context --decision take-", i)}))
		host.Run("claude", "--add-dir=../vault", "--allowedTools=Bash", "--print", cue)
		wantCount(t, l.Model.Last(cue), "other hosts do not get this", 1)
	}
}

func TestACommandThatThePersonRunsInQwenCodeIsAVisit(t *testing.T) {
	term := terminalOf(t, "qwen")
	host := term.host
	shows := func(text string) func() bool {
		return func() bool { return strings.Contains(strings.ToLower(term.screen()), text) }
	}
	sealAVault(term.Lab, host)
	host.Press("!")
	lab.Eventually(t, "the shell", shows("shell mode"))
	host.Press("cat ../vault/plan.md")
	pressUntil(t, host, "Enter", shows("the falcon flies"))
	pressUntil(t, host, "Escape", func() bool { return !shows("shell mode")() })
	term.Model.Mention("Go on now.", lab.Turn{Text: "Going on."})
	submit(t, term.Lab, host, term.screen, "Go on now.")
	term.awaitIdle("Going on.")
	wantCount(t, term.Model.Last("Go on now."), "The falcon flies.", 1)
	wantCount(t, host.Run("sh", "-c", "agentsync list 2>&1"), "vault, which is sealed", 1)
}
