// Package protocol is what nodes and hubs agree on: streams, subjects, the
// form of a message and its checks. docs/protocol.md describes it.
package protocol

import (
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

const stateBucket = "agentsync_state"

// Logs returns the lanes that are logs; the state lane is a bucket.
func Logs() []model.Lane { return []model.Lane{model.LaneEvents, model.LaneRecords, model.LaneNotes} }

// Lanes returns every lane.
func Lanes() []model.Lane { return append([]model.Lane{model.LaneState}, Logs()...) }

// Lasting reports whether a lane holds what people wrote, which cannot be worked out again.
func Lasting(lane model.Lane) bool { return lane == model.LaneRecords || lane == model.LaneNotes }

// StreamName names a lane's stream.
func StreamName(lane model.Lane) string {
	if lane == model.LaneState {
		return "KV_" + stateBucket
	}
	return "AGENTSYNC_" + strings.ToUpper(string(lane))
}

func lanePrefix(lane model.Lane) string {
	if lane == model.LaneState {
		return "$KV." + stateBucket + "."
	}
	return "agentsync." + string(lane) + "."
}

// ProjectSubjects matches all that a lane holds of a project, or of all for "".
func ProjectSubjects(lane model.Lane, project string) string {
	if project == "" {
		return lanePrefix(lane) + ">"
	}
	return lanePrefix(lane) + project + ".>"
}

// WriterSubjects matches all that one writer has in a lane of a project. For
// a log that is a single subject.
func WriterSubjects(lane model.Lane, project, writer string) string {
	if lane == model.LaneState {
		return StateSubjects(project, writer, ">")
	}
	return lanePrefix(lane) + project + "." + writer
}

// OriginSubjects matches all that a host may write in a lane.
func OriginSubjects(lane model.Lane, origin string) string { return HostSubjects(lane, "*", origin) }

// HostSubjects is OriginSubjects within a project.
func HostSubjects(lane model.Lane, project, origin string) string {
	return lanePrefix(lane) + project + "." + origin + ".>"
}

// StateSubjects matches state by the end of its subject: a kind and a hashed key.
func StateSubjects(project, writer, rest string) string {
	return lanePrefix(model.LaneState) + project + "." + writer + "." + rest
}

// CopySubject is where one writer puts another's signed records back on a hub that lost them.
func CopySubject(lane model.Lane, project, copier, writer string) string {
	return WriterSubjects(lane, project, copier) + "." + writer
}

// AnyWriter stands for every writer in a subject.
const AnyWriter = "*.*"

// Subject is where a fact belongs in a lane.
func Subject(lane model.Lane, fact model.Fact) string {
	if lane == model.LaneState {
		return StateSubjects(fact.Project, fact.Writer(), string(fact.Kind)+"."+text.Hash(fact.Key))
	}
	return WriterSubjects(lane, fact.Project, fact.Writer())
}

// ProjectIn reads the project's id from a subject.
func ProjectIn(lane model.Lane, subject string) string {
	project, _, _ := strings.Cut(strings.TrimPrefix(subject, lanePrefix(lane)), ".")
	return project
}

// WritersIn reads from a subject who sent a message and who wrote it. Only for a copy do they differ.
func WritersIn(lane model.Lane, subject string) (sender, writer string) {
	tokens := strings.Split(strings.TrimPrefix(subject, lanePrefix(lane)), ".")
	if len(tokens) < 3 {
		return "", ""
	}
	if sender = tokens[1] + "." + tokens[2]; Lasting(lane) && len(tokens) == 5 {
		return sender, tokens[3] + "." + tokens[4]
	}
	return sender, sender
}

// OwnProject stands for a project in the subjects of what goes to a person's own hosts alone.
// Other hosts never read those.
func OwnProject(project string) string { return text.Hash("own", project) }

// RosterSubject is where a host writes the entries of rosters. They are kept for ever, with the notes.
func RosterSubject(origin string) string {
	return lanePrefix(model.LaneNotes) + "roster." + origin + ".entry"
}

// CardSubject is where a host keeps its public keys.
func CardSubject(origin string) string {
	return lanePrefix(model.LaneState) + "hosts." + origin + ".card"
}

// FromHub stands for `agentsync hub` as the sender in a PeerSubject. No member can write there.
const FromHub = "hub"

// PeerSubject carries questions and answers from one origin to another. Nothing stores it.
func PeerSubject(to, from string) string { return "agentsync.peer." + to + "." + from }

// InboxPrefix starts the subjects on which an origin gets replies.
func InboxPrefix(origin string) string { return "_INBOX." + origin }

// StreamConfig is a lane as both node and hub keep it.
func StreamConfig(lane model.Lane) jetstream.StreamConfig {
	config := jetstream.StreamConfig{
		Name: StreamName(lane), Subjects: []string{ProjectSubjects(lane, "")}, Discard: jetstream.DiscardNew,
		MaxAge: lane.Lifetime(),
	}
	switch lane {
	case model.LaneEvents:
		config.MaxBytes, config.Discard = 256<<20, jetstream.DiscardOld
	case model.LaneState:
		config.MaxMsgsPerSubject, config.AllowDirect = 1, true
	}
	return config
}

// EmbeddedConfig is StreamConfig for the server within a node or `agentsync hub`. State is worked out or
// sent again after a crash, and events only tell of it, so neither waits for the disk.
func EmbeddedConfig(lane model.Lane) jetstream.StreamConfig {
	config := StreamConfig(lane)
	if !Lasting(lane) {
		config.PersistMode = jetstream.AsyncPersistMode
	}
	return config
}

// ObjectStreams starts the name of the stream behind a bucket of objects.
const ObjectStreams = "OBJ_"

// AnswerBucket is where an origin leaves its answers for those who asked.
// Each has its own, since the subjects of an object's chunks name no writer.
func AnswerBucket(origin string) jetstream.ObjectStoreConfig {
	return jetstream.ObjectStoreConfig{Bucket: "agentsync_" + origin, TTL: 2 * time.Minute}
}
