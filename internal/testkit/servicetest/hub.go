package servicetest

import (
	"context"
	"errors"
	"time"

	"agentsync/bus"
	"agentsync/bus/seal"
)

// Hub stands in for the relay of a host that has joined. Set its fields while no service reads them.
type Hub struct {
	Away   bool // for the last hour; otherwise it has been there for as long
	Silent bool // no other host answers

	others map[string]*Host // by writer
}

// Status implements sharing.Relay.
func (h *Hub) Status() bus.RelayStatus {
	status := bus.RelayStatus{Connected: !h.Away, Since: time.Now().Add(-time.Hour)}
	if h.Away {
		status.Failure = "no route"
	}
	return status
}

// Rosters implements sharing.Relay. No project is sealed.
func (h *Hub) Rosters() *seal.View { return &seal.View{} }

// AskIn implements sharing.Relay.
func (h *Hub) AskIn(ctx context.Context, _, writer string, question []byte) ([]byte, error) {
	if h.Away || h.Silent {
		return nil, errors.New("it did not answer")
	}
	return h.others[writer].Peers.Answer(ctx, question)
}
