package checkouts

import (
	"context"
	"slices"
	"strings"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Proposal is what an edit would lead to.
type Proposal struct {
	Change  model.Change
	Symbols []string // those that this edit itself touches
	// Blind says that the edit tells only its file, so that Change is a stand-in.
	Blind bool
	Text  string // of the file afterwards
	// Target holds the conflicts that the file would then have with the checkout's target.
	Target []model.TargetConflict
}

// Propose tries a session's edit without making it. It gives false if the edit
// does not fit the file, or the file raises no conflicts.
func (t *Tracker) Propose(ctx context.Context, ref string, proposed model.Edit) (Proposal, bool, error) {
	t.stateMu.Lock()
	defer t.stateMu.Unlock()
	t.failure = nil
	proposal, fits := t.propose(ctx, ref, proposed)
	if t.failure != nil {
		return Proposal{}, false, t.failure
	}
	return proposal, fits, nil
}

func (t *Tracker) propose(ctx context.Context, ref string, proposed model.Edit) (Proposal, bool) {
	path := pathOf(t.place, proposed)
	var f file
	if known := t.files[path]; known != nil {
		f = *known
		f.sightings = slices.Clone(f.sightings)
	}
	t.read(ctx, path, &f)
	if t.failure != nil || t.fail(t.readAttributes(ctx, []string{path})) {
		return Proposal{}, false
	}
	before := t.withText(f.now)
	after, blind, fits := outcome(proposed, before.text)
	if !fits {
		return Proposal{}, false
	}
	if (t.files[path] == nil || t.unasked[path]) && f.head == "" && t.place.InGit() {
		if ignored, err := t.place.Ignored(ctx, path); t.fail(err) || len(ignored) > 0 {
			return Proposal{}, false
		}
	}
	f.now = version{blob: text.Hash(after), text: after}
	if proposed.Op == model.OpDelete {
		f.now = version{}
	}
	f.modified = time.Now()
	traced := index.TraceBetween(path, before.text, after, f.modified)
	edits := append(slices.Clip(t.editsOf(path)), newEdit(ref, traced))
	change, exists := t.describe(ctx, path, &f, edits)
	// What is gone already, for whatever reason, is not this edit's doing.
	change.Lost = model.Filter(change.Lost, func(loss model.Loss) bool {
		isThere := func(line string) bool {
			return strings.Contains(index.Squeeze(before.text), index.Squeeze(line))
		}
		return !loss.Undone.Equal(f.modified) || slices.ContainsFunc(loss.Text, isThere)
	})
	proposal := Proposal{Change: change, Symbols: model.NonNil(traced.Symbols), Blind: blind, Text: after}
	if u := t.divergence.upstream; exists && u != nil && len(u.files) > 0 {
		if w := t.workOn(ctx, path, &f, &change, edits); !w.isEmpty() {
			proposal.Target, _ = t.collide(u, []*work{w})
		}
	}
	return proposal, exists
}

// Sketch is Propose without git: a stand-in that knows only the symbols which
// the edit touches in the file on disk. That is enough to test it against claims.
func Sketch(place git.Place, checkout, ref string, proposed model.Edit) (Proposal, bool) {
	path := pathOf(place, proposed)
	before, _ := git.ReadInside(place.Root, path, git.MaxText) // a new or huge file has no symbols
	after, blind, fits := outcome(proposed, string(before))
	if !fits {
		return Proposal{}, false
	}
	now := time.Now()
	symbols := model.NonNil(index.TraceBetween(path, string(before), after, now).Symbols)
	hunk := model.Hunk{Mark: text.Hash(after), Parts: []model.Part{{By: ref, Time: now, Symbols: symbols}}}
	change := model.Change{
		Checkout: checkout, Path: path, Op: proposed.Op, Opaque: true, Touched: map[string]time.Time{ref: now},
		Runs: []model.Run{{Steps: []model.Step{{Time: now, Hunks: []model.Hunk{hunk}}}}},
	}
	return Proposal{Change: change, Symbols: symbols, Blind: blind}, true
}

// pathOf gives a renamed file its old name, by which others know it.
func pathOf(place git.Place, proposed model.Edit) string {
	if from, inside := place.Rel(proposed.From); inside {
		return from
	}
	path, _ := place.Rel(proposed.Path)
	return path
}

// outcome returns a file's text after an edit. For a blind edit, which tells only its file, that is a stand-in.
func outcome(proposed model.Edit, before string) (after string, blind, fits bool) {
	if proposed.Op == model.OpModify && proposed.After == nil && len(proposed.Patches) == 0 {
		return index.KeepLineEnds(before, before+"\nedited\n"), true, true
	}
	after, fits = index.ApplyEdit(proposed, before)
	return index.KeepLineEnds(before, after), false, fits
}
