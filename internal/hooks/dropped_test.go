package hooks_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
)

// afterWakeUp runs a test from the moment that an idle session's background hook has passed a message on.
func afterWakeUp(t *testing.T, test func(t *testing.T, f fixture, s *servicetest.Session, stateAfter func(time.Duration) model.Delivery)) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{servicetest.New(t, "ann")}
		s := f.Session(f.Dir, "Add VAT")
		s.Reply("Done.")
		time.Sleep(time.Second) // or that reply would pass for an answer to the wake-up
		id := servicetest.Must(f.Mail.Send(f.Call(), api.SendArgs{Text: frozen, To: s.Ref, Wake: true})).Messages[0].ID
		c := s.Call()
		servicetest.WantText(t, f.Mail.Sleep(f.Ctx, c, s.Ref), frozen)
		c.OnAck(true)
		test(t, f, s, func(pause time.Duration) model.Delivery {
			time.Sleep(pause)
			synctest.Wait()
			return f.stateOf(id)
		})
	})
}

func TestAWakeUpThatStartsNoTurnIsTakenBackAfter30Seconds(t *testing.T) {
	afterWakeUp(t, func(t *testing.T, f fixture, s *servicetest.Session, stateAfter func(time.Duration) model.Delivery) {
		servicetest.Want(t, stateAfter(29*time.Second), model.Delivered)
		servicetest.Want(t, stateAfter(time.Second), model.Queued)

		ctx, cancel := context.WithTimeout(f.Ctx, time.Minute)
		defer cancel()
		servicetest.Want(t, f.Mail.Sleep(ctx, s.Call(), s.Ref), "") // it wakes no second time
		servicetest.WantText(t, f.submit(s, "1", "Go on"), frozen)
	})
}

func TestAWakeUpIsNotTakenBackFromATurnThatItStarted(t *testing.T) {
	afterWakeUp(t, func(t *testing.T, _ fixture, s *servicetest.Session, stateAfter func(time.Duration) model.Delivery) {
		servicetest.Want(t, stateAfter(20*time.Second), model.Delivered)
		s.Observe(adapters.PhasePrompt)
		servicetest.Want(t, stateAfter(2*time.Minute), model.Delivered) // the model thinks
		s.Reply("Noted.")
		s.Observe(adapters.PhaseStop)
		servicetest.Want(t, stateAfter(time.Minute), model.Delivered)
	})
}
