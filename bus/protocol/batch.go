package protocol

import (
	"bytes"
	"encoding/json"
	"fmt"

	"agentsync/internal/model"
)

// MaxBatch bounds a message, well within the servers' default of 1 MiB.
const MaxBatch = 768 << 10

// Encode writes a fact as one line of JSON.
func Encode(fact model.Fact) ([]byte, error) {
	line, err := json.Marshal(fact)
	if err == nil && len(line) >= MaxBatch {
		err = fmt.Errorf("a fact of kind %s takes %d bytes, and the limit is %d", fact.Kind, len(line), MaxBatch)
	}
	return append(line, '\n'), err
}

// Decode reads a message: one fact on each line, and at least one.
func Decode(body []byte) ([]model.Fact, error) {
	var facts []model.Fact
	for line := range bytes.Lines(body) {
		var fact model.Fact
		if json.Unmarshal(line, &fact) != nil {
			return nil, ErrMalformed
		}
		facts = append(facts, fact)
	}
	if len(facts) == 0 {
		return nil, ErrMalformed
	}
	return facts, nil
}

// Pack gathers the leading facts that fit one message, and says how many did.
// A fact that may be erased by itself gets a message of its own, since one signature covers a whole message.
func Pack(facts []model.Fact) (body []byte, count int, err error) { return PackWithin(facts, MaxBatch) }

// PackWithin is Pack for a server that takes less. It may be that not one fact fits.
func PackWithin(facts []model.Fact, room int) (body []byte, count int, err error) {
	for _, fact := range facts {
		if count > 0 && (fact.Erasable() || facts[0].Erasable()) {
			break
		}
		line, err := Encode(fact)
		if err != nil {
			return nil, 0, err
		}
		if len(body)+len(line) > room {
			break
		}
		body, count = append(body, line...), count+1
	}
	return body, count, nil
}

// Last returns the last of a message's facts.
func Last(facts []model.Fact) model.Fact { return facts[len(facts)-1] }
