package bus

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"agentsync/bus/hub"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
	"agentsync/kv"
)

func change(path string) model.Change { return model.Change{Checkout: "c", Path: path} }

func goal(id, words string) model.Draft {
	return kv.Sessions.Put(model.Session{Ref: "claude:" + id, Agent: "claude", ID: id, Goal: words})
}

func edit(session, path string) model.Draft {
	return model.Draft{Kind: model.KindEdit, Data: model.EditEvent{Session: session, Path: path}}
}

// stored reads a lane from the stream.
func (p *peer) stored(lane model.Lane) (all []model.Fact) {
	p.t.Helper()
	check(p.t, Reader{p.js}.Read(p.t.Context(), lane, Query{}, func(facts []model.Fact) error {
		all = append(all, facts...)
		return nil
	}))
	return all
}

func editedPaths(facts []model.Fact) (paths []string) {
	for _, fact := range facts {
		if event, isEdit := model.ValueOf[model.EditEvent](fact); isEdit {
			paths = append(paths, event.Path)
		}
	}
	return paths
}

// wantStateStored checks that the stream has the latest of all own state, in the order of writing.
func (p *peer) wantStateStored() {
	p.t.Helper()
	same := func(a, b model.Fact) bool { return a.Seq == b.Seq && a.Gone == b.Gone && bytes.Equal(a.Data, b.Data) }
	if got, want := p.stored(model.LaneState), p.OwnState(project, 0); !slices.EqualFunc(got, want, same) {
		p.t.Errorf("the stream's %d facts are not the %d that were published last, in order", len(got), len(want))
	}
}

func TestWhatIsPublishedDuringAnEraseIsStoredAfterIt(t *testing.T) {
	for _, lane := range []model.Lane{model.LaneState, model.LaneEvents} {
		t.Run("while it rewrites the "+string(lane), func(t *testing.T) {
			t.Parallel()
			ann := newPeer(t, "ann")
			paused, resume := ann.PauseInRewrite(lane)
			for i := range 1000 {
				check(t, ann.Publish(project, kv.Changes.Put(change(fmt.Sprint(i)))))
			}
			check(t, ann.Publish(project, goal("forgotten", "a secret"), goal("kept", "before"),
				edit("claude:forgotten", "a secret"), edit("claude:kept", "first")))
			check(t, ann.Publish(project, kv.Sessions.Withdraw(model.Session{Ref: "claude:forgotten"})))

			gittest.Together(t, func() { check(t, ann.Erase(t.Context(), []string{"claude:forgotten"})) }, func() {
				defer resume()
				<-paused
				check(t, ann.Publish(project, goal("kept", "during"), edit("claude:kept", "second")))
				check(t, ann.Publish(project, goal("kept", "last"), edit("claude:kept", "third")))
				check(t, ann.Publish(project, kv.Changes.Withdraw(change("7")), kv.Changes.Put(change("new"))))
				ann.write("lasting")
				session, _ := kv.Sessions.Get(ann.view.View, project, "claude:kept")
				wantEqual(t, session.Value.Goal, "last")
				wantEqual(t, len(ann.stored(model.LaneNotes)), 1)
			})

			ann.wantStateStored()
			wantEqual(t, editedPaths(ann.stored(model.LaneEvents)), []string{"first", "second", "third"})
			ann.Close()
			states := os.DirFS(filepath.Join(ann.options.Dir, "jetstream/$G/streams/KV_agentsync_state"))
			blocks, err := fs.Glob(states, "msgs/*.blk")
			check(t, err)
			var disk []byte
			for _, block := range blocks {
				content, err := fs.ReadFile(states, block)
				check(t, err)
				disk = append(disk, content...)
			}
			if bytes.Contains(disk, []byte("a secret")) || !bytes.Contains(disk, []byte(`"last"`)) {
				t.Error("the disk has the withdrawn state, or lacks the latest")
			}
		})
	}
}

func TestEventsPublishedDuringAnEraseReachTheTeam(t *testing.T) {
	t.Parallel()
	team := startHub(t, hub.Options{})
	ann, bob := newPeer(t, "ann"), memberOf(t, team, "bob")
	paused, resume := ann.PauseInRewrite(model.LaneState)
	ann.join(invite(t, team, "ann")).settle()

	gittest.Together(t, func() { check(t, ann.Erase(t.Context(), nil)) }, func() {
		defer resume()
		<-paused
		check(t, ann.Publish(project, edit("claude:a", "first")))
		ann.write("overtaking")
		converge(t, 1, ann, bob)
		if ann.relay.Status().Flushed {
			t.Error("the relay says that nothing waits")
		}
	})
	eventually(t, "the event", func() bool { return slices.Equal(editedPaths(bob.facts()), []string{"first"}) })
}

func TestErasesEndAndLoseNothingBesideABusyWriter(t *testing.T) {
	t.Parallel()
	ann := newPeer(t, "ann")
	var erased atomic.Bool
	var want []string
	gittest.Together(t, func() {
		defer erased.Store(true)
		for range 5 {
			check(t, ann.Publish(project, edit("claude:forgotten", "gone")))
			check(t, ann.Erase(t.Context(), []string{"claude:forgotten"}))
		}
	}, func() {
		for i := 0; !erased.Load() && i < 2_000; i++ {
			path := fmt.Sprint(i)
			check(t, ann.Publish(project, goal(fmt.Sprint(i%50), path), edit("claude:kept", path)))
			want = append(want, path)
		}
	})
	ann.wantStateStored()
	wantEqual(t, editedPaths(ann.stored(model.LaneEvents)), want)
}

func TestPublishDoesNotWaitWhileAnotherHostsStateIsErased(t *testing.T) {
	for name, erase := range map[string]func(ann, bob *peer) error{
		"after unsharing": func(ann, _ *peer) error { return ann.DropOthers(ann.t.Context(), project) },
		"as it withdraws": func(_, bob *peer) error { return bob.Withdraw(bob.t.Context(), project) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			team := startHub(t, hub.Options{})
			ann, bob := newPeer(t, "ann"), memberOf(t, team, "bob")
			paused, resume := ann.PauseInRewrite(model.LaneState)
			ann.join(invite(t, team, "ann"))
			check(t, ann.Publish(project, goal("a", "before")))
			check(t, bob.Publish(project, goal("b", "bob's")))
			eventually(t, "bob's state", func() bool { return len(kv.Sessions.All(ann.view.View, project)) == 2 })

			gittest.Together(t, func() { check(t, erase(ann, bob)) }, func() {
				defer resume()
				<-paused
				check(t, ann.Publish(project, goal("c", "during")))
			})
			ann.awaitBacklog()
			ann.wantStateStored()
			wantEqual(t, len(kv.Sessions.All(ann.view.View, project)), 2)
		})
	}
}
