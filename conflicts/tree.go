package conflicts

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"agentsync/internal/model"
)

// tree is one work tree, however many nodes see it.
type tree struct {
	Checkout
	ids     []string
	changes []*model.Change
	focused bool

	// These are worked out when first needed.
	byPath    map[string][]*model.Change
	history   map[string]bool
	searches  int // of History, before it has a map
	ahead     map[*tree][]string
	renamings map[string]bool
}

// trees returns the work trees in the order of their ids.
func (w *World) trees() (trees []*tree) {
	sorted := make([]*Checkout, len(w.Checkouts))
	for i := range sorted {
		sorted[i] = &w.Checkouts[i]
	}
	slices.SortStableFunc(sorted, func(a, b *Checkout) int { return cmp.Compare(a.ID, b.ID) })
	byID, byVolume := make(map[string]*tree, len(sorted)), make(map[string]*tree, len(sorted))
	for _, checkout := range sorted {
		t := cmp.Or(byID[checkout.ID], byVolume[checkout.Volume])
		if t == nil {
			t = &tree{Checkout: *checkout}
			trees = append(trees, t)
		} else {
			reads := map[string]map[string]time.Time{}
			maps.Copy(reads, t.Reads)
			maps.Copy(reads, checkout.Reads)
			t.Reads = reads
		}
		byID[checkout.ID] = t
		if checkout.Volume != "" {
			byVolume[checkout.Volume] = t
		}
		t.ids = append(t.ids, checkout.ID)
		t.focused = t.focused || w.focuses(checkout.ID)
		for i := range checkout.Changes {
			if change := &checkout.Changes[i]; w.Ignore == nil || !w.Ignore(change.Path) {
				t.changes = append(t.changes, change)
			}
		}
	}
	return trees
}

func (w *World) focuses(checkout string) bool {
	return w.Focus == nil || slices.Contains(w.Focus, checkout)
}

// at returns the tree's changes to a path: one for each node that sees it.
func (t *tree) at(path string) []*model.Change {
	if t.byPath == nil {
		t.byPath = make(map[string][]*model.Change, len(t.changes))
		for _, change := range t.changes {
			t.byPath[change.Path] = append(t.byPath[change.Path], change)
		}
	}
	return t.byPath[path]
}

// has reports whether the tree's HEAD contains a step's commit. One older
// than all the history that was published is taken to be contained.
func (t *tree) has(step model.Step) bool {
	return step.Commit != "" && (step.Time.Before(t.Horizon) || t.contains(model.ShortCommit(step.Commit)))
}

func (t *tree) contains(commit string) bool {
	const searchesPerMap = 24 // what it costs to make one
	if t.searches++; t.searches < searchesPerMap {
		return slices.Contains(t.History, commit)
	}
	if t.history == nil {
		t.history = model.Set(t.History)
	}
	return t.history[commit]
}

// aheadOf returns the tree's commits that another lacks, newest first. Most of
// two histories is one run of commits, so it is compared in step.
func (t *tree) aheadOf(other *tree) []string {
	commits, known := t.ahead[other]
	if known {
		return commits
	}
	var inStep []string
	for _, commit := range t.History {
		switch {
		case len(inStep) > 0 && inStep[0] == commit:
			inStep = inStep[1:]
		case other.contains(commit):
			inStep = other.History[slices.Index(other.History, commit)+1:]
		default:
			commits = append(commits, commit)
		}
	}
	if t.ahead == nil {
		t.ahead = map[*tree][]string{}
	}
	t.ahead[other] = commits
	return commits
}

// renamed reports whether the tree's work holds one of model.Declaration.Renamed.
func (t *tree) renamed(swap string) bool {
	if t.renamings == nil {
		t.renamings = map[string]bool{}
		for _, change := range t.changes {
			for _, part := range change.Parts() {
				for _, broken := range part.Breaks {
					for _, renaming := range broken.Renamed {
						t.renamings[renaming] = true
					}
				}
			}
		}
	}
	return t.renamings[swap]
}
