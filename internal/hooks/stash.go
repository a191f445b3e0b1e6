package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/conflicts"
	"agentsync/internal/alerts"
	"agentsync/internal/git"
	"agentsync/internal/index"
)

// listStash lists a repository's stash, after noting some pushes.
func (s *Service) listStash(ctx context.Context, place git.Place, pushes ...stashPush) (entries []stashEntry, _ error) {
	s.stashesMu.Lock()
	defer s.stashesMu.Unlock()
	listed, err := place.Stashes(ctx)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	book, _ := s.stashes.Get(place.CommonDir)
	book.note(listed, now, pushes...)
	entries = book.assign(listed)
	book.Pushes = slices.DeleteFunc(book.Pushes, func(push stashPush) bool {
		return now.Sub(push.Time) > longestPush && !slices.ContainsFunc(entries, func(e stashEntry) bool { return e.push == push })
	})
	return entries, s.stashes.Set(place.CommonDir, book)
}

// noteStashes records the pushes among a session's commands, each like the given one.
func (s *Service) noteStashes(like stashPush, hazards []Hazard) {
	for i, hazard := range hazards {
		if hazard.Stash == nil || hazard.Stash.Verb != "push" {
			continue
		}
		if place := git.Locate(hazard.Dir); place.InGit() {
			push := like
			push.Title = hazard.Stash.Title
			if like.Call != "" {
				push.Call = fmt.Sprint(like.Call, " ", i)
			}
			var branchErr error
			push.Branch, branchErr = place.Branch(s.env.Ctx)
			_, err := s.listStash(s.env.Ctx, place, push)
			s.env.Report(errors.Join(branchErr, err))
		}
	}
}

// noteEndedStashes records that the pushes of a call can make no further entry.
func (s *Service) noteEndedStashes(h *hook) {
	goesOn := strings.Contains(h.Input, `background":true`)
	if h.Phase == adapters.PhaseAfterTool && strings.Contains(h.Command, "stash") && !goesOn {
		s.noteStashes(stashPush{Session: h.session.Ref, Call: h.CallID, Ended: time.Now()}, h.hazards())
	}
}

// Update finds pushes in transcripts, for sessions whose hooks are missing or late.
func (s *Service) Update(update index.Update) {
	for _, entry := range update.Entries {
		command := entry.Command
		if command == nil || entry.Time.IsZero() || !strings.Contains(command.Line, "stash") {
			continue
		}
		// A call that waits for its hook has made nothing yet.
		if session, _ := s.deps.Sessions.Get(entry.Ref); session.Live() && (!session.Hooked || !command.Running) {
			hazards := Hazards(runtime.GOOS, command.Line, cmp.Or(command.Cwd, session.Cwd), nil)
			push := stashPush{Session: entry.Ref, Call: command.CallID, Time: entry.Time, Lag: lagOf(entry)}
			if !command.Running && !command.Background {
				push.Ended = entry.Time
			}
			s.noteStashes(push, hazards)
		}
	}
}

// lagOf returns how long before its record a command may have begun. Some agents record only its end.
func lagOf(entry index.Entry) time.Duration {
	const startDelay = 200 * time.Millisecond // an agent may note the start of a quick command only when it has ended
	if entry.Command.Running {
		return 0
	} else if began := entry.Command.Began; !began.IsZero() {
		return entry.Time.Sub(began) + startDelay
	}
	return time.Second
}

// stashAfter returns the stash as the earlier commands of a line will have left it.
func (s *Service) stashAfter(ctx context.Context, h *hook, place git.Place, earlier []Hazard) ([]stashEntry, error) {
	entries, err := s.listStash(ctx, place)
	emptied := map[string]bool{} // the work trees that may have nothing left to stash
	added := map[string]bool{}   // those in which new files may have been staged
	for _, hazard := range earlier {
		there, use := git.Locate(hazard.Dir), hazard.Stash
		switch {
		case use == nil:
			emptied[there.Root] = emptied[there.Root] || hazard.Effect == "commit" || hazard.Effect == "discard"
			added[there.Root] = added[there.Root] || hazard.Effect == "stage"
		case there.CommonDir != place.CommonDir || len(entries) == 0:
		case use.Verb == "push": // with nothing to save it makes no entry, and a pop then takes the one below
			saves, err := there.HasStashable(ctx, hazard.Tracked || added[there.Root], hazard.Untracked || added[there.Root], hazard.Paths)
			if (saves || err != nil) && !emptied[there.Root] {
				entries = slices.Insert(entries, 0, stashEntry{push: stashPush{Session: h.session.Ref}})
			}
		case use.Removes() && use.Entry >= 0 && use.Entry < len(entries):
			entries = slices.Delete(entries, use.Entry, use.Entry+1)
		}
	}
	return entries, err
}

// stashHazard words how the last of some commands would take another session's entry, and gives a reason that its retry shares.
func (s *Service) stashHazard(ctx context.Context, h *hook, world conflicts.World, upTo []Hazard) (reason, warning string) {
	hazard, ref := upTo[len(upTo)-1], h.session.Ref
	place, use := git.Locate(hazard.Dir), hazard.Stash
	entries, err := s.stashAfter(ctx, h, place, upTo[:len(upTo)-1])
	branch, _ := place.Branch(ctx) // without it, only an entry of a session that has ended is in doubt
	if world.Muted[ref] {
		return "", ""
	} else if err != nil {
		return inDoubt, alerts.UnknownHazard(hazard.Command, err)
	}
	isCaller := func(maker string) bool {
		return world.Successor(maker) == world.Successor(ref) || slices.Contains(h.session.Replaces, maker)
	}
	isOwn := func(e stashEntry) bool { return isCaller(e.push.Session) && e.rival == "" }
	own := slices.IndexFunc(entries, isOwn)
	for i, entry := range entries {
		maker := cmp.Or(entry.push.Session, workingOn(world, entry.Stash, branch, ref))
		if isCaller(maker) && entry.rival != "" {
			maker = entry.rival
		}
		switch {
		case i != use.Entry && use.Entry != AnyEntry, maker == "", isOwn(entry), world.Muted[maker]:
		case own < 0 && !use.Removes(): // a copy harms nobody, and with no entry of its own it is no mistake
		case own < 0 && entry.Branch == branch && !world.Sessions[maker].Live(): // it goes on where that one left off
		default:
			reader := s.readerAmong(world.Sessions, h.session.Session)
			return entry.ID, reader.StashHazard(use.Verb, use.Entry != AnyEntry, i, own, maker, entry.push.Session == "" || entry.rival != "")
		}
	}
	return "", ""
}

// workingOn guesses the maker of an entry from another branch: a live session on this host that is on it, and is older.
func workingOn(world conflicts.World, entry git.Stash, current, except string) (ref string) {
	for _, other := range world.Sessions {
		couldBe := other.Live() && !other.Remote && other.Ref != except && other.Started.Before(entry.Time.Add(time.Second))
		if couldBe && other.Branch == entry.Branch && entry.Branch != current && entry.Branch != "" {
			ref = max(ref, other.Ref)
		}
	}
	return ref
}
