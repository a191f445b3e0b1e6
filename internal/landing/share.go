package landing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team/privacy"
	"agentsync/kv"
)

// A snapshot that waits on the hub is state like any other, in parts that fit a
// message. So the relay alone decides that it leaves, and signs, refills and withdraws it.
const (
	partSize    = 384 << 10
	maxSentSize = 4 << 20
	mostLeftOut = 100
)

// publication is what a checkout was like when its snapshot was last sent.
type publication struct {
	stamp   string
	turnEnd time.Time
	at      time.Time
}

// pack readies a checkout of this host for others.
func (s *Service) pack(ctx context.Context, store *snapshot.Store, src Source) (model.Bundle, error) {
	reading, err := s.readWithLineage(ctx, store, src, src.Place)
	if err != nil {
		return model.Bundle{}, err
	}
	common, err := s.commonCommits(ctx, store, src, reading)
	if err != nil {
		return model.Bundle{}, err
	}
	base, err := store.Base(ctx, reading.Head, common...)
	if err != nil {
		return model.Bundle{}, err
	}
	var bundle model.Bundle
	err = s.withObjects(ctx, src.Place, []string{reading.Landed, reading.Head}, func() error {
		gate := s.deps.Gate
		excludes := func(path string) bool { return gate.Host.Excludes(src.Place.Abs(path)) }
		screening := snapshot.Screening{Redact: gate.Masking(src.Project, true), Excludes: excludes}
		bundle, err = store.Pack(ctx, src.Place, reading.Snapshot, base, screening)
		return err
	})
	bundle.Branch, bundle.Target, bundle.Lineage = reading.Branch, reading.Target, reading.lineage
	if len(bundle.LeftOut) > mostLeftOut {
		rest := bundle.LeftOut[mostLeftOut:]
		bundle.LeftOut = append(bundle.LeftOut[:mostLeftOut], model.LeftOut{
			Path: fmt.Sprint(len(rest), " more"), Reason: "too many to name", Unnamed: true, NotWork: len(model.Missing(rest)) == 0,
		})
	}
	return bundle, err
}

// commonCommits are those that other hosts can be expected to have: the target
// as it was pushed, or without a remote, where their checkouts stand.
func (s *Service) commonCommits(ctx context.Context, store *snapshot.Store, src Source, reading Reading) (commits []string, err error) {
	for _, remote := range []string{"origin", "*"} {
		pushed, err := src.Place.Git(ctx, "for-each-ref", "--format=%(objectname)", "refs/remotes/"+remote+"/"+reading.Target)
		if err != nil || pushed != "" && reading.Target != "" {
			return strings.Fields(pushed), err
		}
	}
	for _, other := range s.Sources(src.Project) {
		if !other.Remote || len(other.Head) != len(reading.Head) || !git.IsID(other.Head) {
			continue
		}
		if found, err := store.Has(other.Head); err != nil {
			return nil, err
		} else if found {
			commits = append(commits, other.Head)
		}
	}
	if len(commits) > 0 {
		return commits, nil
	}
	return []string{reading.Landed}, nil
}

// consented lists the checkouts of this host that a share covers.
func (s *Service) consented(share model.Share) []Source {
	return model.Filter(s.ownSources(share.Project), func(src Source) bool {
		draft := model.Draft{Kind: model.KindSnapshot, In: model.Sources{src.Place.Root}}
		return s.deps.Gate.Withholds(draft, share) == ""
	})
}

// withCode lists those whose snapshots wait on the hub.
func (s *Service) withCode(share model.Share) []Source {
	return model.Filter(s.consented(share), func(src Source) bool {
		return s.deps.Gate.Narrow(share, model.Sources{src.Place.Root}).Code
	})
}

func (s *Service) ownSources(project string) []Source {
	return model.Filter(s.Sources(project), func(src Source) bool { return src.Place.InGit() })
}

func (s *Service) publishAll(ctx context.Context, since time.Time) {
	for _, share := range s.deps.Sharing.Shares() {
		if err := s.publish(ctx, share.Project, since); ctx.Err() == nil {
			s.env.Report(err)
		}
	}
}

// publish sends the snapshots of a project's checkouts that have changed, but none in the middle of a turn.
// It also sends any that has not been sent since some moment.
func (s *Service) publish(ctx context.Context, project string, since time.Time) error {
	s.publishMu.Lock()
	defer s.publishMu.Unlock()
	share, _ := s.deps.Sharing.ShareOf(project)
	if !share.Code {
		return nil
	}
	sources := s.withCode(share)
	for _, src := range sources {
		target, _ := s.Target(ctx, src.Place) // a failure comes again when it is packed
		// State expires, so it is written again each day.
		now := publication{stamp: fmt.Sprint(src.Version, src.Head, target.Commit, time.Now().YearDay()), at: time.Now()}
		for _, session := range src.Sessions {
			if session.State != model.StateWorking && session.Updated.After(now.turnEnd) {
				now.turnEnd = session.Updated
			}
		}
		last := s.published[src.Checkout]
		isDue := !last.at.After(since) || now.turnEnd.After(last.turnEnd) || now.stamp != last.stamp && !src.Working()
		if !isDue || !git.IsFolder(src.Place.Root) {
			continue
		}
		if err := s.send(ctx, src); err != nil {
			return err
		}
		s.published[src.Checkout] = now
	}
	return s.withdraw(project, func(checkout string) bool {
		return !slices.ContainsFunc(sources, func(src Source) bool { return src.Checkout == checkout })
	})
}

func (s *Service) send(ctx context.Context, src Source) error {
	store, err := s.Open(ctx, src.Project)
	if err != nil {
		return err
	}
	defer store.Close()
	bundle, err := s.pack(ctx, store, src)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil && len(bundle.Pack) > maxSentSize {
		err = fmt.Errorf("its work is over the %d MiB that may wait on the hub", maxSentSize>>20)
	}
	packs := slices.Collect(slices.Chunk(bundle.Pack, partSize))
	whole := model.SharedSnapshot{Checkout: src.Checkout, Version: src.Version, Bundle: bundle}
	if err != nil {
		whole.Problem, whole.Bundle, packs = err.Error(), model.Bundle{}, [][]byte{nil}
	} else if len(packs) == 0 && len(bundle.LeftOut) > 0 {
		packs = [][]byte{nil}
	}
	var drafts []model.Draft
	for i := range model.MaxSnapshotParts {
		part := whole
		part.Part, part.Parts = strconv.Itoa(i), len(packs)
		if i >= len(packs) {
			drafts = append(drafts, kv.Snapshots.Withdraw(part))
			continue
		}
		part.Pack = packs[i]
		drafts = append(drafts, kv.Snapshots.Put(part))
	}
	return s.env.Bus.Publish(src.Project, drafts...)
}

// withdraw takes some of this host's snapshots off the bus.
func (s *Service) withdraw(project string, chosen func(checkout string) bool) error {
	var drafts []model.Draft
	for _, item := range kv.Snapshots.All(s.env.View, project) {
		if item.Own && chosen(item.Value.Checkout) {
			drafts = append(drafts, kv.Snapshots.Withdraw(item.Value))
		}
	}
	if len(drafts) == 0 {
		return nil
	}
	return s.env.Bus.Publish(project, drafts...)
}

// ShareChanged sends a project's snapshots at once if its code is shared. If
// not it withdraws them, and if nothing is shared it erases all that it has.
func (s *Service) ShareChanged(ctx context.Context, project string) error {
	share, shared := s.deps.Sharing.ShareOf(project)
	if share.Code {
		return s.publish(ctx, project, time.Time{})
	}
	s.publishMu.Lock()
	defer s.publishMu.Unlock()
	for _, src := range s.ownSources(project) {
		delete(s.published, src.Checkout)
	}
	err := s.withdraw(project, func(string) bool { return true })
	if !shared {
		err = errors.Join(err, s.erase(project), s.deps.Eraser.Erase(ctx, nil))
	}
	return err
}

// Preview lists the files that would leave if the caller's project had a share with code.
func (s *Service) Preview(c *service.Call, share model.Share) ([]api.OutgoingCode, error) {
	store, err := s.Open(c.Ctx, c.Project.ID)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	var all []api.OutgoingCode
	for _, src := range s.withCode(share) {
		code := api.OutgoingCode{Dir: src.Place.Root, Branch: src.Branch}
		bundle, err := s.pack(c.Ctx, store, src)
		if err == nil {
			code.Files, err = store.Stat(c.Ctx, bundle.Base, bundle.Commit)
		}
		if err == nil {
			code.Commits, err = store.CountCommits(c.Ctx, bundle.Base, bundle.Head)
		}
		if err != nil {
			c.Notice("no code of %s would leave for now: %v", src.Place.Root, err)
		} else if code.LeftOut = bundle.LeftOut; len(code.Files)+len(code.LeftOut)+code.Commits > 0 {
			all = append(all, code)
		}
	}
	return all, nil
}

// Answer gives another host a fresh snapshot of a checkout whose code or transcripts are shared with it.
// The pack is left out if the other has it: have is the base and the commit of the one that it has.
func (s *Service) Answer(ctx context.Context, checkout, have string) ([]byte, error) {
	for _, share := range s.deps.Sharing.SharesFor(ctx) {
		for _, src := range s.consented(share) {
			isShared := func(session model.Session) bool { return s.deps.Gate.Shows(session.Ref, share) }
			if src.Checkout != checkout {
				continue
			}
			share := s.deps.Gate.Narrow(share, model.Sources{src.Place.Root})
			onRequest := share.Level == model.LevelTranscripts && slices.ContainsFunc(src.Sessions, isShared)
			if share.Code || onRequest {
				return s.answer(ctx, src, have, share)
			}
		}
	}
	return nil, errNotShared
}

// errNotShared is one refusal for all, so that it does not tell which checkouts exist.
var errNotShared = errors.New("it does not share the code of that checkout")

func (s *Service) answer(ctx context.Context, src Source, have string, share model.Share) ([]byte, error) {
	// The asker judges by the checkout's facts whether this answer still holds, so they have to show the same work.
	if checkout := s.deps.Checkouts.At(src.Place.Root); checkout != nil {
		s.deps.Checkouts.CatchUp(ctx, []*checkouts.Checkout{checkout}, true)
	}
	for _, now := range s.ownSources(src.Project) {
		if now.Checkout == src.Checkout {
			src = now
		}
	}
	store, err := s.Open(ctx, src.Project)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	bundle, err := s.pack(ctx, store, src)
	if err != nil {
		return nil, err
	}
	if bundle.Base+bundle.Commit == have {
		bundle.Pack = nil
	}
	whole := model.SharedSnapshot{Checkout: src.Checkout, Version: src.Version, Bundle: bundle}
	whole, leaves := privacy.Answer(s.deps.Gate.Gate, whole, model.Sources{src.Place.Root}, share)
	if !leaves {
		return nil, errNotShared
	}
	return json.Marshal(whole)
}
