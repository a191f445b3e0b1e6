package ui

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestATicketExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		prompt, late := newTicket("token"), newTicket("token")
		<-time.After(ticketLife - time.Second)
		if !prompt.spend(prompt.code) {
			t.Error("a ticket was refused in time")
		}
		<-time.After(2 * time.Second)
		if late.spend(late.code) {
			t.Error("a ticket outlived its time")
		}
	})
}
