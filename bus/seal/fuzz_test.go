package seal

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
)

// FuzzRoster has a stranger sign any text as a roster's entry and as a card.
// Nothing may fail on it, and the project's members stay as they were.
func FuzzRoster(f *testing.F) {
	w := newWorld(f)
	ann, stranger := w.founder(), w.host("max")
	w.admit(ann, "bob")
	var sound [][]byte
	for _, entry := range w.access(ann).Roster.entries {
		sound = append(sound, entry.Message())
		f.Add(entry.signed.Body)
		f.Add(strings.ReplaceAll(entry.signed.Body, ann.identity.public.Key, stranger.identity.public.Key))
	}
	f.Add(string(must(json.Marshal(Card{Member: stranger.identity.public}))))
	f.Fuzz(func(t *testing.T, body string) {
		w.t, w.log = t, Log{}
		for _, message := range sound {
			check(t, w.log.Add(message, w.now))
		}
		for _, purpose := range []string{"roster", "card"} {
			signature := must(stranger.identity.signer.Signature(signedText(purpose, body)))
			message := must(json.Marshal(Signed{Key: stranger.identity.public.Key, Signature: signature, Body: body}))
			_ = w.log.Add(message, w.now.Add(time.Second)) // most are refused
			if card, err := ReadCard(message); err == nil && card.Key != stranger.identity.public.Key {
				t.Errorf("a card passed for another's: %+v", card)
			}
		}
		if roster := w.access(ann).Roster; len(roster.Hosts()) != 2 || roster.Has(stranger.identity.public.Key) {
			t.Errorf("the members are now %+v", roster.Hosts())
		}
	})
}

// FuzzEnvelope changes a sealed message, which must then be refused or hold what it held.
func FuzzEnvelope(f *testing.F) {
	w := newWorld(f)
	ann := w.founder()
	audience := Audience{w.access(ann)}
	message := &nats.Msg{Subject: "place", Header: nats.Header{protocol.HeaderKey: {ann.identity.public.Key}}, Data: []byte("fact")}
	check(f, audience.Enclose(message, 1))
	open := func(body []byte) (protocol.Stored, error) {
		return Disclose(protocol.Stored{Subject: message.Subject, Body: body}, func(Box) Audience { return audience })
	}
	must(open(message.Data))
	f.Add(message.Data)
	f.Fuzz(func(t *testing.T, body []byte) {
		if opened, err := open(body); err == nil && string(opened.Body) != "fact" {
			t.Errorf("it holds %q", opened.Body)
		}
	})
}
