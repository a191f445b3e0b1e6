package faults

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/testbed"
	"agentsync/kv"
)

var record = flag.String("record", "", "write this version's state and wire facts to a new `folder`")

const firstFormat = "../testdata/compat/1"

// wireMessage is a message as a hub holds it.
type wireMessage struct {
	Lane    model.Lane  `json:"lane"`
	Subject string      `json:"subject"`
	Header  nats.Header `json:"header"`
	Body    string      `json:"body"`
}

func keptMessages(t testing.TB) (messages []wireMessage) {
	content, err := os.ReadFile(filepath.Join(firstFormat, "wire.json"))
	check(t, err)
	check(t, json.Unmarshal(content, &messages))
	return messages
}

// namedHost has the same id for the shop in every test.
func namedHost(bed *testbed.Bed, name string) *testbed.Host {
	h := bed.Host(name)
	h.Git("config", "agentsync.project", "shop")
	return h
}

func TestANewerStoreIsRefusedAndLeftAlone(t *testing.T) {
	ann := newBed(t).Host("ann")
	session := ann.Session("claude", "Add tax")
	ann.Run("node", "stop")
	const newer = `{"format":2,"epoch":{"shape":"unknown"}}`
	ann.Write(ann.State("bus/store.json"), newer)
	result := ann.Try("list")
	testbed.WantText(t, result.Stderr, "has format 2", "upgrade agentsync")
	if runHook(t, ann, session); result.Exit != 1 || ann.Read(ann.State("bus/store.json")) != newer {
		t.Errorf("exit %d, and store.json is now %s", result.Exit, ann.Read(ann.State("bus/store.json")))
	}
}

func TestTheFirstFormatsStateOpens(t *testing.T) {
	ann := namedHost(newBed(t), "ann")
	check(t, os.CopyFS(ann.State(""), os.DirFS(filepath.Join(firstFormat, "state"))))
	redate(t, ann, func(time.Time) time.Time { return time.Now() }) // or its messages would have expired
	written := newLedger(t)
	written.accepted = map[string]bool{"ann-context-0": true, "ann-task-1": true, "ann-send-2": true}
	if notices := written.write(ann); notices != "" {
		t.Error(notices)
	}
	written.settle(ann)
}

func TestTheFirstFormatsFactsAreUnderstood(t *testing.T) {
	view, project := kv.NewFold(""), ""
	for _, message := range keptMessages(t) {
		facts, err := protocol.Verify(message.Lane, protocol.Stored{Subject: message.Subject, Header: message.Header, Body: []byte(message.Body), Time: time.Now()})
		check(t, err)
		view.Apply(received(facts))
		project = facts[0].Project
	}
	counts := []int{
		len(kv.Notes.All(view.View, project)), len(kv.Tasks.All(view.View, project)), len(kv.Messages.All(view.View, project)),
		len(kv.Sessions.All(view.View, project)), len(kv.Changes.All(view.View, project)),
	}
	if !slices.Equal(counts, []int{1, 1, 1, 2, 2}) {
		t.Errorf("notes, tasks, messages, sessions and changes number %v", counts)
	}
	if found := conflictsIn(view, project); len(found) != 1 || found[0].Path != "cart.go" {
		t.Errorf("the conflicts are %+v", found)
	}
}

func TestRecordThisFormat(t *testing.T) {
	if *record == "" {
		t.Skip("runs with -record")
	}
	bed := newBed(t)
	url, ann, bob := bed.NATS(), namedHost(bed, "ann"), namedHost(bed, "bob")
	ann.Run("join", url)
	bob.Run("join", url)
	written := newLedger(t)
	written.write(ann)
	written.settle(ann, bob)
	ann.Session("claude", "Add tax").Edit("cart.go", "return sum", "return sum * 2")
	bob.Session("codex", "Round it").Edit("cart.go", "return sum", "return sum / 2")
	testbed.Eventually(t, "the conflict", func() bool { return len(ann.Conflicts()) > 0 && len(bob.Conflicts()) > 0 })
	content, err := json.MarshalIndent(readHub(t, url, bed.Dir, ann, bob), "", " ")
	check(t, err)
	ann.Run("node", "stop")

	// The rest of the folder is keys, or names paths and is worked out again.
	for _, lane := range []model.Lane{model.LaneNotes, model.LaneRecords} {
		stream := filepath.Join("bus/jetstream/$G/streams", protocol.StreamName(lane))
		check(t, os.CopyFS(filepath.Join(*record, "state", stream), os.DirFS(ann.State(stream))))
	}
	check(t, os.WriteFile(filepath.Join(*record, "state/bus/store.json"), []byte(ann.Read(ann.State("bus/store.json"))), 0o644))
	check(t, os.WriteFile(filepath.Join(*record, "wire.json"), append(content, '\n'), 0o644))
}

// readHub returns a hub's messages, signed again without the test's own folder.
func readHub(t *testing.T, url, folder string, writers ...*testbed.Host) (messages []wireMessage) {
	keys := map[string]protocol.Key{}
	for _, h := range writers {
		key, err := protocol.LoadKey(h.State("host.key"), &safewrite.Guard{})
		check(t, err)
		keys[key.Origin()] = key
	}
	conn, err := nats.Connect(url)
	check(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	check(t, err)
	for _, lane := range protocol.Lanes() {
		stream, err := js.Stream(t.Context(), protocol.StreamName(lane))
		check(t, err)
		check(t, protocol.Walk(t.Context(), stream, protocol.ProjectSubjects(lane, ""), 1, func(stored protocol.Stored, facts []model.Fact) error {
			signed, err := keys[facts[0].Origin].Sign(stored.Subject, bytes.ReplaceAll(stored.Body, []byte(folder), []byte("/home")))
			messages = append(messages, wireMessage{lane, signed.Subject, signed.Header, string(signed.Data)})
			return err
		}))
	}
	return messages
}
