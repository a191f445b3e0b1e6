package checkouts

import (
	"testing"
	"time"

	"agentsync/internal/model"
)

func TestALateResultDoesNotLengthenItsCall(t *testing.T) {
	var ledger Ledger
	began := time.Now()
	ledger.RecordCall("a:s", model.Command{CallID: "1", Line: "make", Running: true}, began)
	ledger.RecordCall("a:s", model.Command{CallID: "1", Line: "make", Background: true}, began.Add(time.Second))
	if !ledger.RecordCall("a:s", model.Command{CallID: "1", Line: "make", Background: true, Passed: true}, began.Add(time.Hour)) {
		t.Error("the end of a build is no news")
	}
	if user := ledger.shellUser(began.Add(time.Minute)); user != "" {
		t.Errorf("a change made meanwhile is put down to %s", user)
	}
}
