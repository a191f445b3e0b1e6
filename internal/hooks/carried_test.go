package hooks_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

const frozen = "main is frozen"

// submit runs the hook of a prompt that begins a turn, or is typed into it.
func (f fixture) submit(s *servicetest.Session, turn, words string) string {
	return f.hook("claude", "UserPromptSubmit", fmt.Sprintf(`{"session_id":%q,"prompt_id":%q,"prompt":%q}`, s.ID, turn, words))
}

func (f fixture) transcribe(ref string, kinds ...model.EntryKind) {
	for _, kind := range kinds {
		f.Hooks.FollowPrompts(index.Update{Entries: []index.Entry{{Ref: ref, Kind: kind, Time: time.Now()}}})
	}
}

func TestTheNewsOfADroppedPromptComesWithTheNext(t *testing.T) {
	f := serve(t)
	other, s := f.Session(f.Worktree("other"), "Add VAT"), f.Session(f.Worktree("own"), "Round")
	other.Edit("cart.go", "return sum", "return sum * 2")
	s.Edit("cart.go", "return sum", "return sum / 10")
	f.Join() // and shares nothing
	id := f.send(s, frozen)
	all := []string{"will not merge", "not shared", frozen}

	servicetest.WantText(t, f.submit(s, "1", "Blocked"), all...)
	servicetest.Want(t, f.stateOf(id), model.Delivered)
	servicetest.Want(t, f.submit(s, "1", "Blocked"), "") // as a project's hook reports the same prompt

	servicetest.WantText(t, f.submit(s, "2", "Taken back"), all...)
	s.Inject(model.Marker + id)
	servicetest.Want(t, f.stateOf(id), model.Seen)

	servicetest.WantText(t, f.submit(s, "3", "Answered"), all...)
	servicetest.Want(t, f.stateOf(id), model.Delivered)
	s.Reply("Done.")
	servicetest.Want(t, f.submit(s, "4", "Next"), "")
}

func TestOnlyAPromptThatMayBeLostIsRepeated(t *testing.T) {
	f := serve(t)
	const shown, ended = model.EntryInjected, model.EntryTurnEnd
	prompts := map[string]string{"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent", "qwen": "UserPromptSubmit"}
	for i, c := range []struct {
		agent, hook string
		entries     []model.EntryKind
		repeated    bool
	}{
		{agent: "claude", hook: "PreToolUse"},
		{agent: "claude", hook: "StopFailure"},
		{agent: "claude", entries: []model.EntryKind{shown, ended}},
		{agent: "claude", entries: []model.EntryKind{shown, model.EntryPrompt}},
		{agent: "claude", entries: []model.EntryKind{shown, model.EntryTakeBack, model.EntryPrompt}, repeated: true},
		{agent: "claude", hook: "SessionEnd", repeated: true},
		{agent: "codex", entries: []model.EntryKind{shown}},
		{agent: "codex", entries: []model.EntryKind{ended}, repeated: true},
		{agent: "gemini", entries: []model.EntryKind{shown, model.EntryReply}},
		{agent: "gemini", entries: []model.EntryKind{shown, ended}, repeated: true},
		{agent: "qwen", hook: "Stop"},
		{agent: "qwen", hook: "Notification", entries: []model.EntryKind{shown}, repeated: true},
	} {
		id := fmt.Sprint("session-", i)
		run := func(event, prompt string) string {
			const payload = `{"session_id":%q,"cwd":%s,"prompt":%q,"submitted_prompt":%[3]q,"notification_type":"idle_prompt"}`
			return f.hook(c.agent, event, fmt.Sprintf(payload, id, quoted(f.Dir), prompt))
		}
		ref := model.Ref(c.agent, id)
		run(prompts[c.agent], "First")
		servicetest.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: frozen, To: ref}))
		servicetest.WantText(t, run(prompts[c.agent], "Second"), frozen)
		if f.transcribe(ref, c.entries...); c.hook != "" {
			run(c.hook, "")
		}
		if got := strings.Contains(run(prompts[c.agent], "Third"), frozen); got != c.repeated {
			t.Errorf("%+v: repeated is %v", c, got)
		}
	}
}

func TestASessionThatNeverShowsAnAnswerIsNotToldForEver(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	f.send(s, frozen)
	told := 0
	for i := range 30 {
		told += strings.Count(f.submit(s, fmt.Sprint(i), fmt.Sprint("Prompt ", i)), frozen)
	}
	servicetest.Want(t, told, 11)
}

func TestAPromptThatIsTypedIntoATurnNeitherRepeatsNorCarriesNews(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	f.send(s, frozen)
	servicetest.WantText(t, f.submit(s, "1", "Think"), frozen)
	later := f.send(s, "the fee has changed")
	servicetest.Want(t, f.submit(s, "1", "And also"), "")
	servicetest.Want(t, f.stateOf(later), model.Queued)
}

func TestMailOfABlockedWakeUpOutlastsAClear(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	f.send(s, frozen)
	c := s.Call()
	servicetest.WantText(t, f.Hooks.Compose(s.Local(), f.Mail.Deliver(c, s.Ref, mail.HookTurn)), frozen)
	c.OnAck(true)
	servicetest.Want(t, f.submit(s, "1", "<task-notification>"), "")
	servicetest.WantText(t, f.submit(s.Clear("Start over"), "2", "Start over"), frozen)
}

func TestTheMailOfALostPromptIsQueuedAgainOnceItsSessionRests(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	id := f.send(s, frozen)
	servicetest.WantText(t, f.submit(s, "1", "Blocked"), frozen)
	f.hook("claude", "SessionEnd", fmt.Sprintf(`{"session_id":%q}`, s.ID))
	servicetest.Want(t, f.View.Wait(t.Context(), func() bool { return f.stateOf(id) == model.Queued }), nil)
	servicetest.WantText(t, f.submit(s, "2", "Resumed"), frozen)
}

func TestATypedPromptCarriesTheMailOfAWakeUpThatStartedNoTurn(t *testing.T) {
	f := serve(t)
	s := f.Session(f.Dir, "Add VAT")
	f.send(s, frozen)
	c := s.Call()
	servicetest.WantText(t, f.Hooks.Compose(s.Local(), f.Mail.Deliver(c, s.Ref, mail.HookTurn)), frozen)
	c.OnAck(true)
	servicetest.WantText(t, f.submit(s, "1", "Go on"), frozen)
}
