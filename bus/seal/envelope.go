package seal

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
)

// envelope is a sealed message on the hub. It has just enough of a fact's shape for
// a hub to erase it when its writer withdraws, which goes by Seq.
type envelope struct {
	V    int    `json:"v"`
	Kind string `json:"kind"`
	Seq  uint64 `json:"seq"` // of the last fact inside
	Box
}

// Room is the size of the largest body that, sealed, fits a message of some size.
func Room(messageSize int) int {
	const overhead = 512 // the envelope, the signature, the nonce and the tag
	return messageSize/4*3 - overhead
}

// IsEnvelope tells a sealed message's body from a plain one's.
func IsEnvelope(body []byte) bool { return bytes.HasPrefix(body, []byte(`{"v":1,"kind":"sealed",`)) }

// Enclose encrypts a signed message in place, for its subject. The signature goes inside,
// so the hub cannot test a guess against it, and any member can seal the message anew.
func (a Audience) Enclose(message *nats.Msg, seq uint64) error {
	proof := message.Header.Get(protocol.HeaderKey) + "\n" + message.Header.Get(protocol.HeaderSignature) + "\n"
	box, err := a.Seal(message.Subject, strconv.FormatUint(seq, 10), append([]byte(proof), message.Data...))
	if err != nil {
		return err
	}
	message.Header.Del(protocol.HeaderKey)
	message.Header.Del(protocol.HeaderSignature)
	message.Data, err = json.Marshal(envelope{V: 1, Kind: "sealed", Seq: seq, Box: box})
	return err
}

// Disclose is the reverse of Enclose, for the audience that a box's keys call for.
// It leaves checking the signature to protocol.Verify.
func Disclose(message protocol.Stored, audienceOf func(Box) Audience) (protocol.Stored, error) {
	var outer envelope
	if json.Unmarshal(message.Body, &outer) != nil {
		return message, ErrTampered
	}
	audience := audienceOf(outer.Box)
	content, err := audience.Open(message.Subject, strconv.FormatUint(outer.Seq, 10), outer.Box)
	if err != nil {
		return message, err
	}
	parts := bytes.SplitN(content, []byte("\n"), 3)
	if len(parts) != 3 {
		return message, protocol.ErrMalformed
	}
	if !audience.Accepts(outer.Box, string(parts[0])) {
		return message, ErrExpelled
	}
	header := nats.Header{protocol.HeaderKey: {string(parts[0])}, protocol.HeaderSignature: {string(parts[1])}}
	for _, name := range []string{protocol.HeaderVoucher, protocol.HeaderAge, protocol.HeaderCursor} {
		header.Set(name, message.Header.Get(name))
	}
	message.Header, message.Body = header, parts[2]
	return message, nil
}
