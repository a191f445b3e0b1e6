package hub

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

const project = "00000000000000aa"

// The real server judges each subject.
func TestWhatAMemberMayReach(t *testing.T) {
	const publish, subscribe = false, true
	notes := protocol.StreamName(model.LaneNotes)
	lane := func(lane model.Lane, origin string) string {
		return protocol.WriterSubjects(lane, project, origin+".store")
	}
	m := newOffice(t)
	own, other := m.hosts["desk"].Origin(), m.hosts["tower"].Origin()
	for _, row := range []struct {
		name       string
		subscribes bool
		subject    string
		allowed    bool
	}{
		{"it writes its own notes", publish, lane(model.LaneNotes, own), true},
		{"not another's notes", publish, lane(model.LaneNotes, other), false},
		{"nor their events", publish, lane(model.LaneEvents, other), false},
		{"nor their records", publish, lane(model.LaneRecords, other), false},
		{"nor their state", publish, protocol.StateSubjects(project, other+".store", "session.key"), false},
		{"it asks the hub in its own name", publish, protocol.HubSubject(own, "members"), true},
		{"not in another's", publish, protocol.HubSubject(other, "leave"), false},
		{"it asks another host in its own name", publish, protocol.PeerSubject(other, own), true},
		{"not in the hub's", publish, protocol.PeerSubject(other, protocol.FromHub), false},
		{"it fills no other's bucket of answers", publish, "$O." + protocol.AnswerBucket(other).Bucket + ".C.x", false},
		{"it reads a stream", publish, protocol.APIPrefix + ".STREAM.INFO." + notes, true},
		{"it purges none", publish, protocol.APIPrefix + ".STREAM.PURGE." + notes, false},
		{"deletes none", publish, protocol.APIPrefix + ".STREAM.DELETE." + notes, false},
		{"changes none", publish, protocol.APIPrefix + ".STREAM.UPDATE." + notes, false},
		{"deletes no message", publish, protocol.APIPrefix + ".STREAM.MSG.DELETE." + notes, false},
		{"lists no consumers", publish, protocol.APIPrefix + ".CONSUMER.NAMES." + notes, false},
		{"and has no way round the prefix", publish, "$JS.API.STREAM.PURGE." + notes, false},
		{"it hears its own replies", subscribe, protocol.InboxPrefix(own) + ".x", true},
		{"not another's", subscribe, protocol.InboxPrefix(other) + ".>", false},
		{"it hears questions to itself", subscribe, protocol.PeerSubject(own, "*"), true},
		{"not those to another", subscribe, protocol.PeerSubject(other, "*"), false},
		{"nor everything", subscribe, ">", false},
	} {
		t.Run(row.name, func(t *testing.T) {
			check(t, m.join("desk", "")) // a connection keeps its last error
			conn := m.hosts["desk"].conn
			if row.subscribes {
				_, err := conn.SubscribeSync(row.subject)
				check(t, err)
			} else {
				check(t, conn.Publish(row.subject, []byte("{}")))
			}
			check(t, conn.FlushTimeout(time.Minute))
			err := conn.LastError()
			if refused := err != nil && strings.Contains(err.Error(), "Permissions Violation"); refused == row.allowed {
				t.Errorf("%s gave %v", row.subject, err)
			}
		})
	}
}

func TestWhatAMemberMayErase(t *testing.T) {
	m := newOffice(t)
	desk, tower := m.hosts["desk"].Origin(), m.hosts["tower"].Origin()
	written := protocol.WriterSubjects(model.LaneNotes, project, desk+".store")
	copied := protocol.CopySubject(model.LaneNotes, project, tower+".store", desk+".store")
	for _, row := range []struct {
		name, subject, asker string
		// A message that is one note has a tag. Only one who can read the note has the signature behind it.
		tagged, signature string
		allowed           bool
	}{
		{name: "what it wrote", subject: written, asker: "desk", allowed: true},
		{name: "not what another wrote", subject: written, asker: "tower"},
		{name: "not even a host of the same person", subject: written, asker: "laptop"},
		{name: "a copy that it sent", subject: copied, asker: "tower", allowed: true},
		{name: "a copy of what it wrote", subject: copied, asker: "desk", allowed: true},
		{name: "a note that it can read", subject: written, asker: "tower", tagged: "s", signature: "s", allowed: true},
		{name: "not a note that it cannot read", subject: written, asker: "tower", tagged: "s", signature: "guess"},
		{name: "not its own message that bears another note's tag", subject: written, asker: "desk", tagged: "s"},
		{name: "never an entry of a roster", subject: protocol.RosterSubject(desk), asker: "desk"},
	} {
		t.Run(row.name, func(t *testing.T) {
			message := &nats.Msg{Subject: row.subject, Data: []byte(row.name), Header: nats.Header{}}
			if row.tagged != "" {
				message.Header.Set(protocol.HeaderNote, protocol.NoteTag(row.tagged))
			}
			stored, err := m.js.PublishMsg(t.Context(), message)
			check(t, err)
			ref := protocol.MessageRef{Lane: model.LaneNotes, Position: stored.Sequence, Signature: row.signature}
			name, err := m.nameIfAllowed(m.hosts[row.asker].Origin(), ref)
			if check(t, err); (name != "") != row.allowed {
				t.Errorf("the hub would erase %q", name)
			}
		})
	}
}
