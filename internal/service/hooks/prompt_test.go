package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"agentsync/adapters"
	"agentsync/internal/base/model"
	"agentsync/internal/core/api"
	st "agentsync/internal/testkit/servicetest"
)

// reportStatus writes the file in which a running Claude Code says what it does.
func (f fixture) reportStatus(t *testing.T, s *st.Session, fields string) {
	folder := filepath.Join(filepath.Dir(s.Transcript), "..", "..", "sessions")
	st.Check(t, os.MkdirAll(folder, 0o700))
	st.Check(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(os.Getpid(), ".json")), fmt.Appendf(nil, `{"sessionId":%q,%s}`, s.ID, fields), 0o600))
	f.Sessions.Review()
}

// sleep starts a session's background hook, and returns what it will be woken with.
func (f fixture) sleep(s *st.Session) <-chan string {
	woken := make(chan string, 1)
	go func() {
		c := s.Call()
		words := f.Mail.Sleep(c.Ctx, c, s.Ref, f.Mail.News)
		if words != "" {
			c.OnAck(true)
		}
		woken <- words
	}()
	synctest.Wait()
	return woken
}

func (f fixture) wake(s *st.Session, words string) api.Outlook {
	outlook := st.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: words, To: s.Ref, Wake: true})).Messages[0].Outlook
	synctest.Wait()
	return outlook
}

func TestASessionIsWokenWhileOnlyItsSubagentWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := serveOn(t, st.New(t, "ann"))
		s := f.Session(f.Dir, "Add VAT")
		f.prompt(s)
		f.reportStatus(t, s, `"status":"busy"`)
		woken := f.sleep(s)
		st.Want(t, f.wake(s, "Early"), api.OutlookWorking)
		st.Want(t, len(woken), 0)
		st.WantText(t, f.run(s, adapters.HookEvent{Phase: adapters.PhaseAfterTool, Command: "ls"}), "Early")

		s.Observe(adapters.PhaseStop)
		st.Want(t, f.wake(s, "Late"), api.OutlookWoken)
		st.WantText(t, <-woken, "Late")
		st.Want(t, f.wake(s, "While that turn starts"), api.OutlookWoken)
	})
}

func TestAnOpenMenuIsNoQuestionAndPutsAWakeUpOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := serveOn(t, st.New(t, "ann"))
		s := f.Session(f.Dir, "Add VAT")
		f.reportStatus(t, s, `"status":"waiting","waitingFor":"dialog open"`)
		woken := f.sleep(s)
		f.wake(s, "Hello")
		time.Sleep(time.Minute)
		st.Want(t, []bool{s.Local().Waiting, len(woken) > 0}, []bool{false, false})
		st.WantText(t, f.Mail.WhyUnwakeable(s.Ref), "a menu is open")
		f.reportStatus(t, s, `"status":"idle"`)
		st.WantText(t, <-woken, "Hello")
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
		st.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: words, To: model.Ref("opencode", last)}))
		st.WantText(t, prompt(next), words)
		left, _ := f.Sessions.Get(model.Ref("opencode", last))
		st.Want(t, left.ReplacedBy, model.Ref("opencode", next))
		last = next
	}
}
