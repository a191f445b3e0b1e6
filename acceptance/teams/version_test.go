package teams

import (
	"encoding/json"
	"testing"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/testkit/testbed"
)

func TestAnOlderHostOnAStockServerIsNamedAndNotAdmitted(t *testing.T) {
	bed := newBed(t)
	url, ann := bed.NATS(), bed.Host("ann")
	ann.Run("join", url, "--sealed")

	// A card of protocol 1 states no number.
	key, err := protocol.KeyFromSeed(make([]byte, 32))
	check(t, err)
	body, err := json.Marshal(seal.NewIdentity(key, "old", "bob").Member())
	check(t, err)
	signature, err := key.Signature(append([]byte("agentsync card\x00"), body...))
	check(t, err)
	card, err := json.Marshal(seal.Signed{Key: key.Public(), Signature: signature, Body: string(body)})
	check(t, err)
	conn, err := nats.Connect(url)
	check(t, err)
	defer conn.Close()
	_, err = conn.RequestWithContext(t.Context(), protocol.CardSubject(key.Origin()), card)
	check(t, err)

	const advice = "upgrade agentsync on old (bob)"
	testbed.WantText(t, ann.Try("hosts").Stderr, advice)
	wantFailure(t, ann.Try("share", "--admit", "old", "--yes"), advice)
}
