package kv

import (
	"testing"

	"agentsync/internal/model"
)

func TestARepeatedMessageIsNotDeliveredAgainOnceItsReceiptHasExpired(t *testing.T) {
	_, bob, _, _ := authors()
	v := viewOf(bob.write(Messages.Put(model.Message{ID: "1", From: "person:bob", To: "person:ann", Text: "hello", Repeat: true})))
	if unread := v.Unread(shop, "person:ann"); len(unread) > 0 {
		t.Errorf("got %+v", unread)
	}
}
