package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

// reportStatus writes the file in which a running Claude Code says what it does.
func (f fixture) reportStatus(t *testing.T, s *servicetest.Session, fields string) {
	folder := filepath.Join(filepath.Dir(s.Transcript), "..", "..", "sessions")
	servicetest.Check(t, os.MkdirAll(folder, 0o700))
	servicetest.Check(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(os.Getpid(), ".json")), fmt.Appendf(nil, `{"sessionId":%q,%s}`, s.ID, fields), 0o600))
	f.Sessions.Review()
}

// sleep starts a session's background hook, and returns what it will be woken with.
func (f fixture) sleep(s *servicetest.Session) <-chan string {
	woken := make(chan string, 1)
	go func() {
		c := s.Call()
		words := f.Mail.Sleep(c.Ctx, c, s.Ref)
		if words != "" {
			c.OnAck(true)
		}
		woken <- words
	}()
	synctest.Wait()
	return woken
}

func (f fixture) wake(s *servicetest.Session, words string) api.Outlook {
	outlook := servicetest.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: words, To: s.Ref, Wake: true})).Messages[0].Outlook
	synctest.Wait()
	return outlook
}

func TestASessionIsWokenWhileOnlyItsSubagentWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{servicetest.New(t, "ann")}
		s := f.Session(f.Dir, "Add VAT")
		f.prompt(s)
		f.reportStatus(t, s, `"status":"busy"`)
		woken := f.sleep(s)
		servicetest.Want(t, f.wake(s, "Early"), api.OutlookWorking)
		servicetest.Want(t, len(woken), 0)
		servicetest.WantText(t, f.run(s, adapters.HookEvent{Phase: adapters.PhaseAfterTool, Command: "ls"}), "Early")

		s.Observe(adapters.PhaseStop)
		servicetest.Want(t, f.wake(s, "Late"), api.OutlookWoken)
		servicetest.WantText(t, <-woken, "Late")
		servicetest.Want(t, f.wake(s, "While that turn starts"), api.OutlookWoken)
	})
}

func TestAnOpenMenuIsNoQuestionAndPutsAWakeUpOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{servicetest.New(t, "ann")}
		s := f.Session(f.Dir, "Add VAT")
		f.reportStatus(t, s, `"status":"waiting","waitingFor":"dialog open"`)
		woken := f.sleep(s)
		f.wake(s, "Hello")
		time.Sleep(time.Minute)
		servicetest.Want(t, []bool{s.Local().Waiting, len(woken) > 0}, []bool{false, false})
		servicetest.WantText(t, f.Mail.WhyUnwakeable(s.Ref), "a menu is open")
		f.reportStatus(t, s, `"status":"idle"`)
		servicetest.WantText(t, <-woken, "Hello")
	})
}

func TestMailFollowsATerminalThatOnlyItsPromptsTellOf(t *testing.T) {
	f := serve(t)
	prompt := func(id string) string {
		return f.hook("opencode", "prompt", fmt.Sprintf(`{"session":%q,"cwd":%s,"prompt":"Go","pid":%d,"cleared":true}`, id, quoted(f.Dir), os.Getpid()))
	}
	last := "first"
	prompt(last)
	for i, next := range []string{"second", "first", "second"} {
		f.call("opencode", last, "idle", "")
		words := fmt.Sprint("Message ", i)
		servicetest.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: words, To: model.Ref("opencode", last)}))
		servicetest.WantText(t, prompt(next), words)
		left, _ := f.Sessions.Get(model.Ref("opencode", last))
		servicetest.Want(t, left.ReplacedBy, model.Ref("opencode", next))
		last = next
	}
}
