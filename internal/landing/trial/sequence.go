package trial

import (
	"context"
	"slices"

	"agentsync/internal/model"
)

// readmit appends the work that failed only for lack of other work, which the order has.
func (t *trial) readmit(ctx context.Context) error {
	for i := 0; i < len(t.work); i++ {
		w := t.work[i]
		if slices.Contains(t.order, w) || t.failedClash(w) == nil {
			continue
		}
		longer := append(slices.Clip(t.order), w)
		merged, err := t.mergeInTurn(ctx, longer)
		if err != nil {
			return err
		} else if !merged.Clean {
			continue
		}
		if found, err := t.checker.check(ctx, checked(longer)); err != nil {
			return err
		} else if found.Passed {
			t.order, i = longer, -1 // others may have needed this one
			t.clashes = slices.DeleteFunc(t.clashes, func(c clash) bool { return c.failure != nil && t.completes(w, c) })
		}
	}
	return nil
}

// sequence sorts an order that passes as a whole so that the check passes after each
// step, and work comes after the work that it needs. What passes only together comes last.
func (t *trial) sequence(ctx context.Context) error {
	var placed []*work
	rest := checked(t.order)
	for next := 0; len(rest) > 1 && next < len(rest); next++ {
		longer := append(slices.Clip(placed), rest[next])
		if found, err := t.checker.check(ctx, longer); err != nil {
			return err
		} else if found.Passed {
			placed, rest, next = longer, slices.Delete(rest, next, next+1), -1
		}
	}
	if sorted := slices.Concat(placed, rest); !slices.Equal(sorted, checked(t.order)) {
		sorted = append(sorted, model.Filter(t.order, func(w *work) bool { return w.Foreign })...)
		if merged, err := t.mergeInTurn(ctx, sorted); err != nil {
			return err
		} else if merged.Clean {
			t.order = sorted
		} else {
			rest = checked(t.order)
		}
	}
	if t.checker.result.Together = nil; len(rest) < 2 {
		return nil
	}
	// The parts may have failed because something outside the tree has gone down since the whole passed.
	whole, err := t.checker.recheck(ctx, checked(t.order))
	if whole.Passed {
		t.checker.result.Together = refsOf(rest)
	}
	return err
}
