package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"agentsync/internal/api"
	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

// call runs a hook with a payload that every agent's dialect can read.
func (f fixture) call(agent, session, event, fields string) {
	f.hook(agent, event, fmt.Sprintf(`{"session_id":%q,"session":%[1]q,"cwd":%s,"prompt":"Go"%s}`, session, quoted(f.Dir), fields))
}

func TestAWorkingSessionIsPromisedAWakeUpOnlyIfOneCanCome(t *testing.T) {
	f := serve(t)
	const copilotPrompt = "userPromptSubmitted"
	for i, c := range []struct {
		agent    string
		events   []string
		fields   string
		wakeable bool
	}{
		{agent: "gemini", events: []string{"BeforeAgent"}},
		{agent: "qwen", events: []string{"UserPromptSubmit"}},
		{agent: "claude", events: []string{"UserPromptSubmit", "Sleep"}}, // `claude -p` lets no hook wait
		{agent: "opencode", events: []string{"prompt"}, fields: `,"wakeable":false`},
		{agent: "opencode", events: []string{"prompt", "before-tool"}, fields: `,"wakeable":true`, wakeable: true},
		{agent: "opencode", events: []string{"prompt", "waiting"}, fields: `,"wakeable":true`, wakeable: true},
		{agent: "copilot", events: []string{copilotPrompt}},
		{agent: "copilot", events: []string{"open", copilotPrompt, "sessionStart"}, wakeable: true},
		{agent: "copilot", events: []string{"open", "sessionEnd", copilotPrompt}}, // resumed as `copilot -p`
	} {
		id := fmt.Sprint("session-", i)
		for _, event := range c.events {
			f.call(c.agent, id, event, c.fields)
		}
		ref := model.Ref(c.agent, id)
		session, _ := f.Sessions.Get(ref)
		servicetest.Want(t, session.State == model.StateWorking || session.Waiting, true)
		if why := f.Mail.WhyUnwakeable(ref); c.wakeable != (why == "") {
			t.Errorf("%+v: the reason is %q", c, why)
		}
	}
}

func TestAWorkingSessionWhoseHookWaitsIsPromisedAWakeUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := servicetest.New(t, "ann")
		s := h.Session(h.Dir, "Add VAT")
		servicetest.WantText(t, h.Mail.WhyUnwakeable(s.Ref), "no hook")
		go h.Mail.Sleep(h.Ctx, s.Call(), s.Ref)
		synctest.Wait()
		servicetest.Want(t, h.Mail.WhyUnwakeable(s.Ref), "")
	})
}

func TestCodexIsPromisedAWakeUpUnlessItsLatestTurnIsOneShot(t *testing.T) {
	f := serve(t)
	f.call("codex", "s", "UserPromptSubmit", "")
	day := filepath.Join(f.Sessions.AgentOf("codex:s").Roots()[0].Path, "2026", "01", "02")
	servicetest.Check(t, os.MkdirAll(day, 0o700))
	var rollout []byte
	for _, trigger := range []string{"exec", "user", "exec"} {
		const start = `{"type":"event_msg","payload":{"type":"task_started","turn_attribution":{"turn_trigger":%q}}}` + "\n"
		rollout = fmt.Appendf(rollout, start, trigger)
		servicetest.Check(t, os.WriteFile(filepath.Join(day, "rollout-2026-01-02T03-04-05-s.jsonl"), rollout, 0o600))
		servicetest.Want(t, f.Mail.WhyUnwakeable("codex:s") == "it is a one-shot run, which ends with its turn", trigger == "exec")
	}
}

func TestAnotherHostIsNotToldThatAWorkingGeminiWillWake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{servicetest.New(t, "ann")}
		bob := f.Teammate("bob", model.LevelEdits)
		f.Config.Messages.WakeFrom = config.FromAnyone
		f.call("gemini", "s", "BeforeAgent", "")
		f.Mail.Start()
		id := servicetest.Must(bob.Mail.Send(bob.Call(), api.SendArgs{Text: "May I?", To: "gemini:s", Asks: true})).Messages[0].ID
		_, sleeps := kv.Receipts.Get(bob.View, f.Project, id+"/"+string(model.Sleeps))
		servicetest.Want(t, sleeps, true)
	})
}
