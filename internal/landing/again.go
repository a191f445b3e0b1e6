package landing

import (
	"context"
	"fmt"
	"slices"

	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// reader is Read or readWithLineage, which costs several more runs of git.
type reader func(context.Context, *snapshot.Store, Source, git.Place) (Reading, error)

// readWithLineage is Read that also finds the lineage of work on this host. Another host sends its own.
func (s *Service) readWithLineage(ctx context.Context, store *snapshot.Store, src Source, here git.Place) (Reading, error) {
	if src.Remote {
		return s.Read(ctx, store, src, here)
	}
	lineage := src.Place.Lineage
	if src.tip != "" {
		lineage = func(ctx context.Context) (string, error) { return here.BranchLineage(ctx, src.Branch) }
	}
	before, err := lineage(ctx)
	if err != nil {
		return Reading{}, err
	}
	reading, err := s.Read(ctx, store, src, here)
	if err != nil {
		return Reading{}, err
	}
	after, err := lineage(ctx)
	if after == before { // otherwise the snapshot may be of either
		reading.lineage = after
	}
	return reading, err
}

// earlierTakes returns the takes that this one brings up to date: the latest of the same work by each ref.
// One session's part says nothing of another's.
func (s *Service) earlierTakes(
	c *service.Call, store *snapshot.Store, history takes, src Source, theirs chosen,
) (earlier []Earlier, err error) {
	var refs []string
	doubted := false
	for _, past := range slices.Backward(history) {
		if past.Branch != src.Branch || slices.Contains(refs, past.Session) || slices.Contains(refs, "") ||
			theirs.narrowed && past.Session != src.only {
			continue
		}
		if same, err := theirs.continues(c.Ctx, store, src, past); err != nil {
			return nil, err
		} else if !same {
			doubted = doubted || src.Branch != "" || past.From == src.Checkout
			continue
		}
		refs = append(refs, past.Session)
		if theirs.Time.Before(past.Time) && theirs.Dated != "" {
			return nil, fmt.Errorf("nothing was changed: %s, and you have taken newer work than that", theirs.Dated)
		}
		if kept, err := store.Has(past.Commit); err != nil {
			return nil, err
		} else if kept {
			earlier = append(earlier, past.Earlier)
		} else {
			c.Notice("what you took of this work earlier is no longer on record, so lines that its author has since removed stay")
		}
	}
	if doubted && len(refs) == 0 {
		c.Notice("%s is not known to be the work that you took under that name earlier, so this counts as a first take",
			text.Line(src.Name(), 200))
	}
	return earlier, nil
}

// continues reports whether the work is known to be a later state of what a take saw, so that what it lacks was withdrawn.
func (w chosen) continues(ctx context.Context, store *snapshot.Store, src Source, past pastTake) (bool, error) {
	if w.lineage != "" && w.lineage == past.Lineage && src.Checkout == past.From {
		return true, nil
	}
	// Wherever the work is now, it may have all that was seen among its own commits.
	if past.Tip == "" || w.Landed == "" {
		return false, nil
	} else if known, err := store.Has(past.Tip); !known {
		return false, err
	}
	shared, err := store.Shares(ctx, w.Head, []string{past.Tip}, w.Landed)
	return shared == past.Tip, err
}

// noteChangesToEarlier tells what a take did to the lines of earlier ones.
func noteChangesToEarlier(c *service.Call, result Result) {
	note := func(words string, paths []string) {
		if len(paths) > 0 {
			c.Notice("%s %s", words, text.Line(text.List(paths, 5), 600))
		}
	}
	note("the author has withdrawn the changes that you took earlier to", result.Withdrawn)
	note("the author has changed or withdrawn lines that you took earlier, in", result.Revised)
	note("your changes to lines that you took earlier stay, in", result.BuiltOn)
}
