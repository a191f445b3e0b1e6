package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"agentsync/e2e/lab"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const qwenSettings = `{
  "general": {"enableAutoUpdate": false},
  "privacy": {"usageStatisticsEnabled": false},
  "memory": {"enableManagedAutoMemory": false},
  "model": {"name": "mock"},
  "modelProviders": {"openai": [{"id": "mock", "envKey": "MOCK_API_KEY", "baseUrl": "%s/v1"}]},
  "security": {"auth": {"selectedType": "openai"}}
}
`

// terminalOf resumes a session of an agent that is not among the lab's, in a terminal. It skips
// the test unless that agent has been added to the npm prefix.
func terminalOf(t *testing.T, name string) *terminal {
	l := lab.New(t, "tmux")
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(err)
	}
	host := installed(t, l)
	url := host.Vars["ANTHROPIC_BASE_URL"]
	host.Write(".qwen/settings.json", fmt.Sprintf(qwenSettings, url))
	host.Write(".copilot/settings.json", `{"experimental": true}`)
	host.Write(".copilot/config.json", fmt.Sprintf(`{"trustedFolders": [%q]}`, host.Checkout))
	host.Vars["COPILOT_PROVIDER_BASE_URL"], host.Vars["COPILOT_MODEL"], host.Vars["COPILOT_OFFLINE"] = url+"/v1", "mock", "true"
	host.Run("agentsync", "install")

	l.Model.Mention(firstPrompt, lab.Turn{Text: "Hello there."})
	wantCount(t, host.Run(name, "--prompt", firstPrompt), "Hello there.", 1)
	term := &terminal{l, t, host, host.Terminal(name, "--continue")}
	term.awaitIdle("Hello there.")
	return term
}

const firstPrompt = "Say hello."

type terminal struct {
	*lab.Lab
	t      *testing.T
	host   *lab.Host
	screen func() string
}

func (term *terminal) session() model.Session { return sessionOf(term.t, term.host, firstPrompt) }

func (term *terminal) awaitIdle(answer string) {
	term.t.Helper()
	lab.Eventually(term.t, "the answer "+answer, func() bool {
		return strings.Contains(term.screen(), answer) && term.session().State == model.StateIdle
	})
}

func (term *terminal) interrupt(key string) {
	term.t.Helper()
	lab.Eventually(term.t, "the session to work", func() bool { return term.session().State == model.StateWorking })
	pressUntil(term.t, term.host, key, func() bool { return term.session().State == model.StateIdle })
}

func TestCopilotCLIIsWoken(t *testing.T) {
	term := terminalOf(t, "copilot")
	host, ref := term.host, term.session().Ref
	wake := func(words string, next lab.Turn) {
		t.Helper()
		term.Model.Mention(words, next)
		host.Run("agentsync", "send", "--to", ref, "--wake", words)
		awaitTurn(t, term.Lab, words, 0)
		wantCount(t, term.Model.Requests(words)[0].Body, words, 1)
	}
	wake("The tax has changed.", lab.Turn{Text: "I am awake."})
	term.awaitIdle("I am awake.")
	lab.Eventually(t, "the message to be seen", func() bool { return strings.Contains(host.Run("agentsync", "inbox"), string(model.Seen)) })
	adaptertest.Equal(t, "prompts", 1, term.session().Rounds)

	wake("This turn fails.", lab.Turn{Fail: true})
	term.awaitIdle("The model refuses.")
	host.Run("agentsync", "send", "--to", ref, frozen)
	wake("This turn is interrupted.", lab.Turn{Text: "Too late.", After: make(chan struct{})})
	wantPromise(t, host, ref, true)
	term.interrupt("C-c")
	wake("This turn follows.", lab.Turn{Text: "Awake again."})
	term.awaitIdle("Awake again.")
	wantCount(t, term.Model.Last("This turn follows."), "The tax has changed.", 1)
	wantCount(t, term.Model.Last("This turn follows."), frozen, 1) // the interrupted turn carried it
}

func TestQwenCodeGetsAMessageWithItsNextPromptAndIsNotWoken(t *testing.T) {
	term := terminalOf(t, "qwen")
	host, ref := term.host, term.session().Ref
	prompt := func(words string, next lab.Turn) {
		t.Helper()
		term.Model.Mention(words, next)
		submit(t, term.Lab, host, term.screen, words)
	}
	prompt("This turn fails.", lab.Turn{Fail: true})
	term.awaitIdle("The model refuses.")
	wantCount(t, host.Run("agentsync", "send", "--to", ref, "--wake", frozen), "cannot be woken", 1)
	prompt("This turn is interrupted.", lab.Turn{Text: "Too late.", After: make(chan struct{})})
	wantPromise(t, host, ref, false)
	term.interrupt("Escape")
	host.Press("C-u") // the interrupted prompt is back in the input box
	prompt("This turn follows.", lab.Turn{Text: "Going on."})
	term.awaitIdle("Going on.")
	wantCount(t, term.Model.Last("This turn follows."), frozen, 1)
	for _, once := range []string{"This turn fails.", "This turn is interrupted."} {
		adaptertest.Equal(t, "requests for "+once, 1, len(term.Model.Requests(once)))
	}
}
