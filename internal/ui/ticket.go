package ui

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"sync/atomic"
	"time"
)

// ticketLife leaves a browser time to start.
const ticketLife = time.Minute

// ticket stands for the token in the link that a browser is started with, since other users can list
// a command line. It can be traded for the token once, and only for a moment.
type ticket struct {
	code, token string
	expires     time.Time

	used atomic.Bool
}

func newTicket(token string) *ticket {
	return &ticket{code: rand.Text(), token: token, expires: time.Now().Add(ticketLife)}
}

func (t *ticket) spend(code string) bool {
	if time.Now().After(t.expires) || subtle.ConstantTimeCompare([]byte(code), []byte(t.code)) != 1 {
		return false
	}
	return !t.used.Swap(true)
}

// ServeHTTP trades the ticket for the token.
func (t *ticket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !t.spend(r.URL.Query().Get("ticket")) {
		writeError(w, http.StatusUnauthorized, "this link was used or has expired; open the one that `agentsync ui` printed")
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"token": t.token})
}
