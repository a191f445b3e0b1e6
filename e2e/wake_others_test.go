package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"agentsync/e2e/lab"
	"agentsync/internal/base/model"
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

// These two are not among the lab's agents. Each is tested where it has been added to the npm prefix.
func TestQwenCodeAndCopilotCLIAreWoken(t *testing.T) {
	for name, interrupt := range map[string]string{"qwen": "Escape", "copilot": "C-c"} {
		t.Run(name, func(t *testing.T) {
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

			const cue = "Say hello."
			l.Model.Mention(cue, lab.Turn{Text: "Hello there."})
			wantCount(t, host.Run(name, "--prompt", cue), "Hello there.", 1)
			screen := host.Terminal(name, "--continue")
			awaitIdle := func(answer string) {
				t.Helper()
				lab.Eventually(t, "the answer "+answer, func() bool {
					return strings.Contains(screen(), answer) && sessionOf(t, host, cue).State == model.StateIdle
				})
			}
			wake := func(words string, next lab.Turn) {
				t.Helper()
				l.Model.Mention(words, next)
				host.Run("agentsync", "send", "--to", sessionOf(t, host, cue).Ref, "--wake", words)
				awaitTurn(t, l, words, 0)
				wantCount(t, l.Model.Requests(words)[0].Body, words, 1)
			}
			awaitIdle("Hello there.")
			wake("The tax has changed.", lab.Turn{Text: "I am awake."})
			awaitIdle("I am awake.")
			lab.Eventually(t, "the message to be seen", func() bool { return strings.Contains(host.Run("agentsync", "inbox"), string(model.Seen)) })
			adaptertest.Equal(t, "prompts", 1, sessionOf(t, host, cue).Rounds)

			begin := wake
			if name == "qwen" { // it repeats a woken turn that fails or is interrupted, so these are typed
				begin = func(words string, next lab.Turn) {
					l.Model.Mention(words, next)
					submit(t, l, host, screen, words)
				}
			}
			begin("This turn fails.", lab.Turn{Fail: true})
			awaitIdle("The model refuses.")
			if name == "qwen" {
				wantCount(t, host.Run("agentsync", "send", "--to", sessionOf(t, host, cue).Ref, "--wake", frozen), "cannot be woken", 1)
			} else {
				host.Run("agentsync", "send", "--to", sessionOf(t, host, cue).Ref, frozen)
			}
			begin("This turn is interrupted.", lab.Turn{Text: "Too late.", After: make(chan struct{})})
			lab.Eventually(t, "the session to work", func() bool { return sessionOf(t, host, cue).State == model.StateWorking })
			pressUntil(t, host, interrupt, func() bool { return sessionOf(t, host, cue).State == model.StateIdle })
			wake("This turn follows.", lab.Turn{Text: "Awake again."})
			awaitIdle("Awake again.")
			wantCount(t, l.Model.Last("This turn follows."), "The tax has changed.", 1)
			wantCount(t, l.Model.Last("This turn follows."), frozen, 1) // the interrupted turn carried it
		})
	}
}
