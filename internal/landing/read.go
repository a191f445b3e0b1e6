package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/text"
	"agentsync/kv"
)

// askTimeout is how long a host is asked for its present work when an older snapshot is at hand.
const askTimeout = 10 * time.Second

var errHalfWritten = errors.New("a take into its checkout is unfinished; if that was cut short, run `agentsync take --undo` there")

// Reading is a source's work as it could be had.
type Reading struct {
	snapshot.Snapshot
	// Target is the branch that the work is meant for, and Landed a commit of it. They are empty if that is not known.
	Target, Landed string
	// Version is that of the work in the snapshot.
	Version string
	// Time is when the work was like this. Dated says so, and why, if that was not just now.
	Time  time.Time
	Dated string

	lineage string // see git.Place.Lineage; empty if it is not known
}

// Read snapshots a checkout of this host, or gets another host's work for the
// checkout here. Its errors are written to be printed after the source's name.
func (s *Service) Read(ctx context.Context, store *snapshot.Store, src Source, here git.Place) (Reading, error) {
	switch {
	case src.tip != "":
		return Reading{Snapshot: snapshot.Snapshot{Commit: src.tip, Head: src.tip}, Time: time.Now()}, nil
	case src.Remote:
		return s.readRemote(ctx, store, src, here)
	}
	journal := s.journal(src.Project, src.Place)
	if journal.IsUnfinished() {
		return Reading{}, errHalfWritten
	}
	target, err := s.Target(ctx, src.Place)
	if err != nil && !errors.Is(err, git.ErrNoTarget) {
		return Reading{}, err
	}
	reading := Reading{Target: target.Branch, Landed: target.Commit, Version: src.Version, Time: time.Now()}
	err = s.withObjects(ctx, src.Place, []string{target.Commit, src.Head}, func() (err error) {
		reading.Snapshot, err = store.CaptureWork(ctx, src.Place, target.Commit)
		return err
	})
	if journal.IsUnfinished() { // one began meanwhile
		return Reading{}, errHalfWritten
	}
	return reading, err
}

// MayFetch reports whether the user lets the node fetch.
func (s *Service) MayFetch() bool { return s.env.Config.Conflicts.FetchEvery.Duration > 0 }

func (s *Service) withObjects(ctx context.Context, place git.Place, commits []string, job func() error) error {
	return place.WithObjects(ctx, s.MayFetch(), commits, job)
}

// SharesAllCode reports whether another host gives the work of every checkout, and not only of those with a shared session.
func (src Source) SharesAllCode() bool { return src.host.Value.Code }

// sharesCode reports whether another host may give the source's work.
func (src Source) sharesCode() bool {
	return src.host.Value.Code || src.host.Value.Level == model.LevelTranscripts
}

// readRemote always asks a host that is online, since its facts do not tell of an edit by hand at once.
func (s *Service) readRemote(ctx context.Context, store *snapshot.Store, src Source, here git.Place) (Reading, error) {
	sent, sentAt := s.assemble(src)
	usable := sent.Commit != ""
	if !usable && !src.sharesCode() {
		level := text.Line(cmp.Or(string(src.host.Value.Level), "unknown"), 20)
		return Reading{}, fmt.Errorf("%s shares the project at level %s, without code; this needs level transcripts and an agent's session "+
			"in that checkout, or for %s to run `agentsync share --code` there", src.Host, level, src.Owner)
	}
	failure := fmt.Errorf("%s is offline", src.Host)
	if src.online() {
		fresh, err := s.ask(ctx, src, sent)
		if err == nil {
			return s.unpack(ctx, store, fresh, here)
		}
		failure = fmt.Errorf("ask %s: %w", src.Host, err)
		sent, sentAt = s.assemble(src) // a host sends its last snapshot as it goes
		usable = sent.Commit != ""
	}
	switch {
	case !usable && src.host.Value.Code:
		return Reading{}, fmt.Errorf("%w, and %s", failure, cmp.Or(text.Line(sent.Problem, 300), "has sent no snapshot of it"))
	case !usable:
		return Reading{}, fmt.Errorf("%w; with `agentsync share --code` there, its work can be read at any time", failure)
	}
	reading, err := s.unpack(ctx, store, sent, here)
	reading.Time = sentAt
	reading.Dated = fmt.Sprintf("%v, so this is its work of %s ago", failure, text.Span(time.Since(sentAt)))
	if sent.Version != src.Version {
		reading.Dated += ", which has changed since"
	}
	return reading, err
}

// ask gets a checkout's present work from its host. The pack does not travel again if it is the one that was sent.
func (s *Service) ask(ctx context.Context, src Source, sent model.SharedSnapshot) (model.SharedSnapshot, error) {
	if sent.Commit != "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, askTimeout)
		defer cancel()
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	s.workers.Go(func() {
		defer giveUp()
		_ = s.env.View.Wait(ctx, func() bool { return !s.env.View.Online(src.Project, time.Now())[src.writer] })
	})
	s.borrow(src.Project, src.writer)
	fresh, err := s.deps.Peer.Snapshot(ctx, src.Project, src.writer, src.Checkout, sent.Base+sent.Commit)
	if fresh.Base+fresh.Commit == sent.Base+sent.Commit {
		fresh.Pack = sent.Pack
	}
	return fresh, err
}

func (s *Service) unpack(ctx context.Context, store *snapshot.Store, sent model.SharedSnapshot, here git.Place) (Reading, error) {
	reading := Reading{Target: sent.Target, Landed: sent.Base, Version: sent.Version, Time: time.Now()}
	err := s.withObjects(ctx, here, []string{sent.Base}, func() (err error) {
		reading.Snapshot, err = store.Unpack(ctx, sent.Bundle)
		return err
	})
	reading.Branch, reading.lineage = sent.Branch, sent.Lineage
	return reading, err
}

// assemble joins the parts of a checkout's published snapshot. Its Commit is empty unless all are there.
func (s *Service) assemble(src Source) (whole model.SharedSnapshot, sent time.Time) {
	parts := map[string]model.SharedSnapshot{}
	for _, item := range kv.Snapshots.All(s.env.View, src.Project) {
		if item.Value.Checkout == src.Checkout && item.Fact.Writer() == src.writer {
			parts[item.Value.Part], sent = item.Value, item.Fact.Received
		}
	}
	whole = parts["0"]
	whole.Pack = nil
	for i := range whole.Parts {
		part := parts[strconv.Itoa(i)]
		if part.Commit != whole.Commit || part.Base != whole.Base {
			return model.SharedSnapshot{}, sent
		}
		whole.Pack = append(whole.Pack, part.Pack...)
	}
	return whole, sent
}

// CanBeAsked reports whether another host is there to give the source's work as it is now.
func (src Source) CanBeAsked() bool { return src.online() && src.sharesCode() }

// MayHaveWork reports whether, by its facts, another host's checkout has something that the target lacks.
// If git cannot tell, it may.
func (s *Service) MayHaveWork(ctx context.Context, store *snapshot.Store, src Source, target string) bool {
	if sent, _ := s.assemble(src); sent.Parts > 0 {
		return true
	}
	headLanded := false
	if git.IsID(src.Head) {
		base, err := store.Base(ctx, src.Head, target)
		headLanded = err == nil && base == src.Head
	}
	return slices.ContainsFunc(src.Changes, func(change model.Change) bool {
		last, changed := change.LastStep()
		if !changed || last.Commit != "" && headLanded {
			return false
		}
		landed, err := store.Resolve(target + ":" + change.Path)
		return err != nil || landed != last.After
	})
}
