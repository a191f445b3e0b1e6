package bus

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"agentsync/bus/hub"
	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/kv"
)

func onDisk(dir, words string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path) // it may be a folder, or just have been removed
		found = found || bytes.Contains(content, []byte(words))
		return nil
	})
	return found
}

// awaitErased waits until running servers' folders have lost some words. Each is
// looked through twice, since one look could miss a file that is being replaced.
func awaitErased(t *testing.T, words string, dirs ...string) {
	t.Helper()
	for _, dir := range slices.Repeat(dirs, 2) {
		eventually(t, words+" to leave "+dir, func() bool { return !onDisk(dir, words) })
	}
}

// note drafts a note, or without a text its removal.
func note(id, text string) model.Draft {
	return kv.Notes.Put(model.Note{ID: id, By: "person:ann", Text: text, Removed: text == ""})
}

func (p *peer) awaitNotes(want ...string) {
	p.t.Helper()
	eventually(p.t, p.options.Host+"'s notes", func() bool {
		var texts []string
		for _, note := range kv.Notes.Values(p.view.View, project) {
			if !note.Removed {
				texts = append(texts, note.Text)
			}
		}
		return slices.Equal(slices.Sorted(slices.Values(texts)), want)
	})
}

// hubHas reports whether the hub would send some words to this member, in plain text or sealed.
func (p *peer) hubHas(words string) (found bool) {
	p.t.Helper()
	p.settle()
	e, err := p.relay.connected()
	check(p.t, err)
	for _, lane := range protocol.Lanes() {
		reading := protocol.Reading{Lane: lane, Subjects: protocol.ProjectSubjects(lane, project)}
		check(p.t, protocol.Consume(p.t.Context(), e.hub.js, reading, func(message protocol.Stored) error {
			read, _ := decodeUnder(p.relay.Rosters(), channel{share: model.Share{Project: project}}, lane, message)
			found = found || bytes.Contains(message.Body, []byte(words)) || bytes.Contains(read.Body, []byte(words))
			return nil
		}))
	}
	return found
}

// site is a hub of some sort, with ann and bob in one project.
type site struct {
	dir      string
	ann, bob *peer
	newcomer func() *peer
}

func onEachSite(t *testing.T, test func(*testing.T, site)) {
	t.Parallel()
	for _, sort := range []string{"plain", "sealed", "stock"} {
		t.Run(sort, func(t *testing.T) {
			t.Parallel()
			var s site
			var membership func(name string) Membership
			if sort == "stock" {
				server := startStock(t, "")
				s.dir = server.StoreDir()
				membership = func(string) Membership { return Membership{URL: server.ClientURL()} }
			} else {
				s.dir = t.TempDir()
				server := startHub(t, hub.Options{Dir: s.dir})
				membership = func(name string) Membership { return invite(t, server, name) }
			}
			add := func(name string) *peer {
				p := newPeer(t, name).join(membership(name))
				if p.settle(); sort == "sealed" {
					s.ann.admit(p)
				}
				return p
			}
			if sort == "sealed" {
				s.ann = sealedTeam(t, membership)[0]
			} else {
				s.ann = add("ann")
			}
			s.bob, s.newcomer = add("bob"), func() *peer { return add("newcomer") }
			test(t, s)
			wantEqual(t, s.bob.relay.Status().Failure, "") // no erase may cost a member its connection
		})
	}
}

func TestARemovedNoteLeavesEveryDiskAndTheRestStay(t *testing.T) {
	onEachSite(t, func(t *testing.T, s site) {
		check(t, s.ann.Publish(project, note("1", "kept"), note("3", "first thought"), note("2", "by-mistake")))
		check(t, s.ann.Publish(project, note("3", ""), note("3", "second thought"), note("4", "the last word")))
		s.bob.awaitNotes("by-mistake", "kept", "second thought", "the last word")
		s.ann.relay.Stop() // its writer need not be there
		check(t, s.bob.Publish(project, note("2", ""), note("4", "")))
		removed := []string{"by-mistake", "first thought", "the last word"}
		eventually(t, "the hub to erase", func() bool { return !slices.ContainsFunc(removed, s.bob.hubHas) })

		s.ann.join(s.ann.membership).settle()
		check(t, s.ann.Publish(project, note("5", "later")))
		newcomer := s.newcomer()
		for _, p := range []*peer{s.ann, s.bob, newcomer} {
			p.awaitNotes("kept", "later", "second thought")
			for _, words := range removed {
				awaitErased(t, words, p.options.Dir, s.dir)
			}
			wantEqual(t, p.relay.Status().Skipped, nil)
		}
		wantEqual(t, slices.ContainsFunc(removed, newcomer.hubHas), false)

		s.ann.relay.Stop()
		s.ann.Close()
		again, err := Open(t.Context(), s.ann.options)
		check(t, err)
		defer again.Close()
		wantEqual(t, again.Writer(), s.ann.Writer())
		s.ann.view = kv.NewFold(again.Writer())
		check(t, again.Load(t.Context(), s.ann.view.Apply))
		s.ann.awaitNotes("kept", "later", "second thought")
	})
}

func TestTheGoalOfARemovedTaskLeavesEveryDisk(t *testing.T) {
	onEachSite(t, func(t *testing.T, s site) {
		goal := func(task, text string) model.Draft {
			return kv.Queue.Put(model.QueueEntry{Task: task, Goal: text, Removed: text == ""})
		}
		awaitGoals := func(p *peer, want ...string) {
			eventually(t, p.options.Host+"'s goals", func() bool {
				var goals []string
				for _, entry := range kv.Queue.Values(p.view.View, project) {
					goals = append(goals, entry.Goal)
				}
				return slices.Equal(slices.Sorted(slices.Values(goals)), want)
			})
		}
		check(t, s.ann.Publish(project, goal("a", "kept"), goal("b", "first-mistake"), goal("b", "second-mistake")))
		awaitGoals(s.bob, "kept", "second-mistake")
		check(t, s.bob.Publish(project, goal("b", "")))
		eventually(t, "the hub to erase", func() bool { return !s.bob.hubHas("-mistake") })
		check(t, s.bob.Publish(project, goal("b", "anew")))
		for _, p := range []*peer{s.ann, s.bob, s.newcomer()} {
			awaitGoals(p, "anew", "kept")
			awaitErased(t, "-mistake", p.options.Dir, s.dir)
		}
	})
}

func TestANoteThatIsRemovedWhileTheHubIsAwayNeverLeaves(t *testing.T) {
	hub := newUntrusted(t)
	ann := newPeer(t, "ann")
	check(t, ann.Publish(project, note("1", "by-mistake"), note("2", "kept"), note("1", "")))
	ann.join(hub.membership).settle()
	hub.mu.Lock()
	defer hub.mu.Unlock()
	wire := hub.captured.Bytes()
	if bytes.Contains(wire, []byte("by-mistake")) || !bytes.Contains(wire, []byte("kept")) {
		t.Error("the wire has the removed note, or lacks the other")
	}
}

func TestAMemberThatWasAwayDoesNotPutBackWhatWasErased(t *testing.T) {
	for name, erase := range map[string]func(ann, bob *peer) error{
		"removed":   func(_, bob *peer) error { return bob.Publish(project, note("1", "")) },
		"withdrawn": func(ann, _ *peer) error { return ann.Withdraw(ann.t.Context(), project) },
	} {
		for state, wiped := range map[string]bool{"": false, ", from a hub that is then wiped": true} {
			t.Run(name+state, func(t *testing.T) {
				t.Parallel()
				options := hub.Options{Dir: t.TempDir(), Listen: freeAddress(t)}
				server := startHub(t, options)
				ann, bob, away := memberOf(t, server, "ann"), memberOf(t, server, "bob"), memberOf(t, server, "away")
				check(t, ann.Publish(project, note("1", "by-mistake")))
				check(t, bob.Publish(project, note("2", "kept")))
				bob.awaitNotes("by-mistake", "kept")
				away.awaitNotes("by-mistake", "kept")
				away.relay.Stop()
				check(t, erase(ann, bob))
				awaitErased(t, "by-mistake", options.Dir)
				ann.relay.Stop()
				bob.relay.Stop()
				if wiped {
					server.Close()
					check(t, os.RemoveAll(filepath.Join(options.Dir, "streams")))
					server = startHub(t, options)
				}

				away.join(away.membership).settle()
				e, err := away.relay.connected()
				check(t, err)
				check(t, e.refill(channel{share: model.Share{Project: project}}))
				if !wiped && away.hubHas("by-mistake") {
					t.Fatal("it was put back")
				}
				awaitErased(t, "by-mistake", options.Dir)
				newcomer := memberOf(t, server, "newcomer")
				newcomer.awaitNotes("kept")
				wantEqual(t, newcomer.hubHas("by-mistake"), false)
				if !wiped || name == "withdrawn" {
					awaitErased(t, "by-mistake", away.options.Dir)
				}
			})
		}
	}
}

func TestOthersInARemovedNotesMessageStaySigned(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := startHub(t, hub.Options{Dir: dir})
	ann, bob := memberOf(t, server, "ann"), memberOf(t, server, "bob")
	ann.settle()
	e, err := ann.relay.connected()
	check(t, err)
	var body []byte
	ann.writeMu.Lock()
	for _, draft := range []model.Draft{note("1", "by-mistake"), note("2", "kept")} {
		fact, _ := ann.stamp(project, draft)
		line, _ := protocol.Encode(fact)
		body = append(body, line...)
		ann.accept([]model.Fact{fact}, fact.Time)
	}
	ann.writeMu.Unlock()
	shared, err := ann.key.Sign(protocol.WriterSubjects(model.LaneNotes, project, ann.Writer()), body)
	check(t, err)
	_, err = e.hub.js.PublishMsg(t.Context(), shared)
	check(t, err)
	bob.awaitNotes("by-mistake", "kept")

	check(t, bob.Publish(project, note("1", "")))
	awaitErased(t, "by-mistake", dir, bob.options.Dir)
	newcomer := memberOf(t, server, "newcomer")
	newcomer.awaitNotes("kept")
	wantEqual(t, newcomer.relay.Status().Skipped, nil)
	wantEqual(t, onDisk(bob.options.Dir, "kept"), true)
}

func TestTheHubErasesForAMemberOnlyItsOwnMessagesAndNotesThatItCanRead(t *testing.T) {
	t.Parallel()
	server := startHub(t, hub.Options{})
	ann := sealedTeam(t, func(name string) Membership { return invite(t, server, name) })[0]
	outsider := memberOf(t, server, "outsider")
	ann.write("kept")
	ann.settle()
	outsider.settle()
	request := protocol.EraseRequest{}
	for position := range uint64(5) {
		for _, lane := range protocol.Lanes() {
			request.Messages = append(request.Messages, protocol.MessageRef{Lane: lane, Position: position + 1})
		}
	}
	conn, err := outsider.relay.Conn()
	check(t, err)
	_, err = protocol.Erase.Call(t.Context(), conn, outsider.Origin(), request)
	check(t, err)
	// The hub erases in turn, so once this has gone it has dealt with the request.
	check(t, ann.Publish(project, note("1", "by-mistake")))
	eventually(t, "the note", func() bool { return ann.hubHas("by-mistake") })
	check(t, ann.Publish(project, note("1", "")))
	eventually(t, "its erasure", func() bool { return !ann.hubHas("by-mistake") })
	wantEqual(t, []bool{ann.hubHas(`"kind":"message"`), ann.hubHas("kept")}, []bool{true, true})
}

// factsOf drafts a fact of each kind that goes with a session.
func factsOf(ref string) (drafts []model.Draft) {
	for _, kind := range model.Kinds() {
		if len(kind.Spec().Erasure.Sessions) == 0 {
			continue
		}
		value := reflect.New(kind.Spec().Type).Elem()
		for _, name := range append([]string{"ID"}, kind.Spec().Erasure.Sessions...) {
			if field := value.FieldByName(name); field.Kind() == reflect.String {
				field.SetString(ref)
			} else if field.IsValid() {
				field.Set(reflect.ValueOf([]string{ref}))
			}
		}
		if kind != model.KindSession && kind.Spec().Level != model.LevelNever {
			drafts = append(drafts, model.NewDraft(value.Interface()))
		}
	}
	return drafts
}

func (p *peer) kindsOf(ref string) (kinds []model.Kind) {
	for _, lane := range protocol.Lanes() {
		for _, fact := range p.stored(lane) {
			if !fact.Gone && bytes.Contains(fact.Data, []byte(ref)) {
				kinds = model.Union(kinds, fact.Kind)
			}
		}
	}
	return kinds
}

func TestAForgottenSessionLeavesEveryDiskWithAllItsKinds(t *testing.T) {
	onEachSite(t, func(t *testing.T, s site) {
		const gone, kept = "claude:gone", "claude:kept"
		check(t, s.ann.Publish(project, goal("gone", "zanzibar, at first"), goal("kept", "stays")))
		eventually(t, "the first goal", func() bool { return s.bob.hubHas("zanzibar") })
		all := append(factsOf(gone), factsOf(kept)...)
		check(t, s.ann.Publish(project, append(all, goal("gone", "zanzibar"), edit(gone, "zanzibar.go"))...))
		conflict := model.ConflictEvent{Path: "pemba.go", Sessions: []string{"claude:bobs", gone}}
		check(t, s.bob.Publish(project, model.NewDraft(conflict)))
		kinds := len(factsOf(kept)) + 1
		eventually(t, "every kind", func() bool {
			return len(s.bob.kindsOf(kept)) == kinds && len(s.bob.kindsOf(gone)) > kinds
		})

		check(t, s.ann.Erase(t.Context(), []string{gone}))
		check(t, s.ann.Publish(project, model.NewDraft(model.ClearedEvent(conflict))))
		wantEqual(t, onDisk(s.ann.options.Dir, "zanzibar") || onDisk(s.ann.options.Dir, "pemba"), false)
		awaitErased(t, "pemba", s.bob.options.Dir)
		eventually(t, "the hub to erase", func() bool {
			return !s.ann.hubHas("zanzibar") && !s.ann.hubHas(`"session":"`+gone) && !s.ann.hubHas(`"holder":"`+gone)
		})
		if awaitErased(t, "zanzibar", s.bob.options.Dir); !s.ann.membership.isStock() {
			awaitErased(t, "zanzibar", s.dir)
		}
		for _, p := range []*peer{s.ann, s.bob, s.newcomer()} {
			eventually(t, "the other session alone on "+p.options.Host, func() bool {
				return len(p.kindsOf(kept)) == kinds && len(p.kindsOf(gone)) == 0
			})
		}

		// A session that was only excluded can come back.
		check(t, s.ann.Publish(project, goal("gone", "again"), edit(gone, "again.go")))
		eventually(t, "its new facts", func() bool { return len(s.bob.kindsOf(gone)) == 2 })
	})
}

func TestWhatIsWithdrawnLeavesTheDisksOfTheHubAndTheOthers(t *testing.T) {
	onEachSite(t, func(t *testing.T, s site) {
		s.ann.write("falcon")
		s.bob.write("stays")
		check(t, s.ann.Publish(project, goal("a", "merlin"), edit("claude:a", "merlin.go")))
		converge(t, 2, s.ann, s.bob)
		eventually(t, "the state and the event", func() bool { return len(s.bob.kindsOf("merlin")) == 2 })
		check(t, s.ann.Withdraw(t.Context(), project))
		s.ann.relay.Stop()
		s.ann.join(s.ann.membership, model.Share{Project: project, Withdrawn: true}).settle()

		awaitErased(t, "falcon", s.bob.options.Dir, s.dir)
		if awaitErased(t, "merlin", s.bob.options.Dir); !s.ann.membership.isStock() {
			awaitErased(t, "merlin", s.dir)
		}
		eventually(t, "the hub to erase", func() bool { return !s.bob.hubHas("merlin") && !s.bob.hubHas("falcon") })
		wantEqual(t, []bool{s.bob.hubHas("stays"), onDisk(s.ann.options.Dir, "falcon")}, []bool{true, true})
	})
}

func TestASealErasesThePlainPastOfAHostThatIsAway(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := startHub(t, hub.Options{Dir: dir})
	ann, away := memberOf(t, server, "ann"), memberOf(t, server, "away")
	away.write("falcon")
	check(t, away.Publish(project, goal("a", "falcon"), edit("claude:a", "falcon.go")))
	ann.awaitNotes("falcon")
	away.settle()
	_, err := ann.relay.AskIn(t.Context(), project, away.Writer(), []byte(`"falcon"`))
	check(t, err)
	away.relay.Stop()

	check(t, ann.keyring.Seal(project))
	check(t, ann.relay.Reconcile())
	awaitErased(t, "falcon", dir)
	newcomer := memberOf(t, server, "newcomer")
	newcomer.settle()
	ann.admit(newcomer)
	newcomer.awaitNotes("falcon")
}

func TestAStockServerThatRefusesDeletesKeepsTheRelayGoing(t *testing.T) {
	for name, config := range map[string]string{
		"by its streams": "",
		"by permissions": `authorization { users: [{user: ann, password: made-up, ` +
			`permissions: {publish: {deny: ["$JS.API.STREAM.MSG.DELETE.*"]}}}] }` + "\nno_auth_user: ann",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ann := newPeer(t, "ann")
			membership := Membership{URL: startStock(t, config).ClientURL()}
			link, err := ann.dialHub(t.Context(), membership, func(error) {})
			check(t, err)
			defer link.conn.Close()
			settings := link.streams[model.LaneNotes].CachedInfo().Config
			settings.DenyDelete = config == ""
			_, err = link.js.UpdateStream(t.Context(), settings)
			check(t, err)
			check(t, ann.Publish(project, note("1", "by-mistake")))
			ann.join(membership).settle()
			check(t, ann.Publish(project, note("1", "")))
			wantEqual(t, ann.hubHas("by-mistake"), true)
			wantEqual(t, ann.relay.Status().Failure, "")
		})
	}
}

func TestAWithdrawnRecordThatHadExpiredLeavesTheDisksToo(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := startHub(t, hub.Options{Dir: dir, RecordsKept: 3 * time.Second})
	ann, bob := memberOf(t, server, "ann"), memberOf(t, server, "bob")
	ann.write("falcon")
	converge(t, 1, ann, bob)
	// A block goes with its last message, so others keep coming.
	for i := 0; bob.hubHas(`"kind":"message","project":"` + project + `","key":"falcon"`); i++ {
		bob.write(fmt.Sprint("stays ", i))
	}
	check(t, bob.streams[model.LaneRecords].DeleteMsg(t.Context(), 1)) // as expiry does
	check(t, ann.Withdraw(t.Context(), project))
	awaitErased(t, "falcon", dir)
	eventually(t, "the withdrawal", func() bool { return !bob.has("falcon") })
	bob.relay.Stop()
	bob.Close()
	wantEqual(t, []bool{onDisk(bob.options.Dir, "falcon"), onDisk(bob.options.Dir, "stays 0")}, []bool{false, true})
}

func TestReplacedStateLeavesTheHubsDiskInTime(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ann := memberOf(t, startHub(t, hub.Options{Dir: dir, RewriteEvery: time.Second}), "ann")
	for _, words := range []string{"falcon", "stays"} {
		check(t, ann.Publish(project, goal("a", words)))
		eventually(t, words, func() bool { return onDisk(dir, words) })
	}
	awaitErased(t, "falcon", dir)
	wantEqual(t, ann.hubHas("stays"), true)
}
