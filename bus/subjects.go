// Package bus carries facts: into the node's embedded JetStream, and through
// the relay to and from a hub. docs/protocol.md describes what travels.
package bus

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

const (
	stateBucket = "agentsync_state"
	statePrefix = "$KV." + stateBucket + "."

	eventsKept = 3 * 24 * time.Hour

	// maxBatch bounds a message, well within the servers' default of 1 MiB.
	maxBatch = 768 << 10
)

// Headers of a message.
const (
	headerKey       = "Agentsync-Key"       // the writer's public key
	headerSignature = "Agentsync-Signature" // of the body
	headerCursor    = "Agentsync-Cursor"    // on the hub: where the writer's own stream has the last fact
	headerReceived  = "Agentsync-Received"  // on a node: when a pulled message was new
)

// streamLanes are the lanes that are logs; the state lane is a bucket.
var streamLanes = []model.Lane{model.LaneEvents, model.LaneRecords, model.LaneNotes}

func allLanes() []model.Lane { return append([]model.Lane{model.LaneState}, streamLanes...) }

func streamName(lane model.Lane) string {
	if lane == model.LaneState {
		return "KV_" + stateBucket
	}
	return "AGENTSYNC_" + strings.ToUpper(string(lane))
}

func lanePrefix(lane model.Lane) string {
	if lane == model.LaneState {
		return statePrefix
	}
	return "agentsync." + string(lane) + "."
}

// projectSubjects matches all that a lane holds of a project, or of all for "".
func projectSubjects(lane model.Lane, project string) string {
	if project == "" {
		return lanePrefix(lane) + ">"
	}
	return lanePrefix(lane) + project + ".>"
}

func logSubject(lane model.Lane, project, writer string) string {
	return lanePrefix(lane) + project + "." + writer
}

// subjectOf is where a fact of a known kind belongs.
func subjectOf(fact model.Fact) string {
	return subjectIn(fact.Kind.Lane(), fact)
}

func subjectIn(lane model.Lane, fact model.Fact) string {
	subject := logSubject(lane, fact.Project, fact.Writer())
	if lane == model.LaneState {
		subject += "." + string(fact.Kind) + "." + text.Hash(fact.Key)
	}
	return subject
}

// projectIn reads the project's id from a subject.
func projectIn(lane model.Lane, subject string) string {
	project, _, _ := strings.Cut(strings.TrimPrefix(subject, lanePrefix(lane)), ".")
	return project
}

// streamConfig is a lane as both node and hub keep it.
func streamConfig(lane model.Lane) jetstream.StreamConfig {
	config := jetstream.StreamConfig{Name: streamName(lane), Subjects: []string{projectSubjects(lane, "")}, DenyDelete: true}
	switch lane {
	case model.LaneEvents:
		config.MaxAge, config.MaxBytes = eventsKept, 256<<20
	case model.LaneRecords:
		config.MaxAge = model.RecordsKept
	case model.LaneState:
		config.MaxAge, config.MaxMsgsPerSubject = model.Recent, 1
		config.Discard, config.AllowDirect = jetstream.DiscardNew, true
	}
	return config
}

// encode writes a fact as one line of JSON.
func encode(fact model.Fact) ([]byte, error) {
	line, err := json.Marshal(fact)
	if err == nil && len(line) >= maxBatch {
		err = fmt.Errorf("a fact of kind %s takes %d bytes, and the limit is %d", fact.Kind, len(line), maxBatch)
	}
	return append(line, '\n'), err
}

// decode reads a message: one fact on each line.
func decode(body []byte) ([]model.Fact, error) {
	var facts []model.Fact
	for line := range bytes.Lines(body) {
		var fact model.Fact
		if err := json.Unmarshal(line, &fact); err != nil {
			return nil, fmt.Errorf("malformed fact: %w", err)
		}
		facts = append(facts, fact)
	}
	if len(facts) == 0 {
		return nil, errors.New("empty message")
	}
	return facts, nil
}

// pack gathers the leading facts that fit one message, and says how many did.
func pack(facts []model.Fact) (body []byte, count int, err error) {
	for _, fact := range facts {
		line, err := encode(fact)
		if err != nil {
			return nil, 0, err
		}
		if len(body)+len(line) > maxBatch {
			break
		}
		body, count = append(body, line...), count+1
	}
	return body, count, nil
}
