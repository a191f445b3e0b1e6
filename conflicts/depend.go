package conflicts

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"agentsync/internal/model"
)

// nameIndex finds the changes that mention a key, in any of their steps.
type nameIndex map[string][]placed

func (x nameIndex) add(p placed, keys []string, relevant func(string) bool) {
	for _, key := range keys {
		if !relevant(key) {
			continue
		}
		if n := len(x[key]); n == 0 || x[key][n-1] != p {
			x[key] = append(x[key], p)
		}
	}
}

// dependencies finds signatures that changed under another's feet, and names
// that two sides added to one scope. It matches keys first, since working out
// what is unmerged costs more.
func (f *finder) dependencies() {
	breakers, adders, users := nameIndex{}, nameIndex{}, nameIndex{}
	var all, breaking []placed
	relevant := f.keysOfInterest()
	for _, t := range f.trees {
		named := model.Filter(t.changes, func(change *model.Change) bool { return mentions(change, relevant) && f.matters(change, t) })
		slices.SortStableFunc(named, func(a, b *model.Change) int { return cmp.Compare(a.Path, b.Path) })
		for _, change := range named {
			p := placed{t, change}
			all = append(all, p)
			for _, part := range change.Parts() {
				for _, broken := range part.Breaks {
					breakers.add(p, broken.Keys, relevant)
				}
				if n := len(breaking); len(part.Breaks) > 0 && (n == 0 || breaking[n-1] != p) {
					breaking = append(breaking, p)
				}
				for _, added := range part.Adds {
					adders.add(p, added.Keys, relevant)
				}
			}
		}
	}
	for i := 0; len(breakers) > 0 && i < len(all); i++ {
		for _, part := range all[i].change.Parts() {
			users.add(all[i], part.Uses, func(key string) bool { return breakers[key] != nil })
		}
	}
	f.eachPair(breakers, users, f.brokenUses)
	f.eachPair(adders, adders, f.doubleAdds)
	for _, p := range breaking {
		if f.wanted(p.change.Path) {
			f.brokenReads(p)
		}
	}
}

// mentions reports whether a change breaks any signature, or adds or uses a name whose key is relevant.
func mentions(change *model.Change, relevant func(string) bool) bool {
	declares := func(d model.Declaration) bool { return slices.ContainsFunc(d.Keys, relevant) }
	for _, part := range change.Parts() {
		if len(part.Breaks) > 0 || slices.ContainsFunc(part.Uses, relevant) || slices.ContainsFunc(part.Adds, declares) {
			return true
		}
	}
	return false
}

// matters sets aside the bulk of a week's work: what the other checkouts have
// already, and no live session has a hand in.
func (f *finder) matters(change *model.Change, own *tree) bool {
	for ref := range change.Touched {
		if f.live(ref) {
			return true
		}
	}
	return slices.ContainsFunc(f.partners(own), func(other *tree) bool { return other != own && len(inFlight(own, change, other)) > 0 })
}

// keysOfInterest passes the keys of the path that is asked about, or else those of the trees in focus.
func (f *finder) keysOfInterest() func(string) bool {
	if f.only == "" && f.Focus == nil {
		return func(string) bool { return true }
	}
	keys := map[string]bool{}
	note := func(list []string) {
		for _, key := range list {
			keys[key] = true
		}
	}
	for _, t := range f.trees {
		for _, change := range t.changes {
			if f.only == "" && !t.focused || !f.wanted(change.Path) {
				continue
			}
			for _, part := range change.Parts() {
				note(part.Uses)
				for _, declaration := range slices.Concat(part.Breaks, part.Adds) {
					note(declaration.Keys)
				}
			}
		}
	}
	return func(key string) bool { return keys[key] }
}

func (f *finder) eachPair(left, right nameIndex, compare func(a, b placed)) {
	done := map[[2]placed]bool{}
	for _, key := range slices.Sorted(maps.Keys(right)) {
		if len(left[key]) == 0 || len(left[key]) == 1 && slices.Equal(left[key], right[key]) && len(left[key][0].change.Touched) == 0 {
			continue // nobody to collide with
		}
		rights := f.inPlay(right[key], key)
		for _, a := range f.inPlay(left[key], key) {
			for _, b := range rights {
				alone := a.tree == b.tree && len(a.change.Touched) == 0
				asked := (a.tree.focused || b.tree.focused) && f.wanted(a.change.Path, b.change.Path)
				if !alone && asked && !done[[2]placed{a, b}] {
					done[[2]placed{a, b}] = true
					compare(a, b)
				}
			}
		}
	}
}

// inPlay keeps the changes that mention a key in work that still matters to
// someone. Many files may have a name in work that was merged long ago.
func (f *finder) inPlay(changes []placed, key string) []placed {
	declares := func(d model.Declaration) bool { return slices.Contains(d.Keys, key) }
	names := func(s stake) bool {
		return slices.Contains(s.Uses, key) || slices.ContainsFunc(s.Adds, declares) || slices.ContainsFunc(s.Breaks, declares)
	}
	return slices.DeleteFunc(slices.Clone(changes), func(p placed) bool {
		return !slices.ContainsFunc(f.partners(p.tree), func(other *tree) bool {
			return slices.ContainsFunc(f.stakesAgainst(p.tree, p.change, other), names)
		})
	})
}

// breaks returns the signatures that a stake broke for other. It leaves out
// those that other changed alike, those that only moved within a package, and
// those that only follow the renaming of a type.
func breaks(s stake, other *tree) []model.Declaration {
	if other != s.tree {
		for _, theirs := range other.at(s.change.Path) {
			if slices.ContainsFunc(standingStakes(other, theirs), func(o stake) bool { return o.mark == s.mark }) {
				return nil
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Breaks), func(broken model.Declaration) (moved bool) {
		if slices.ContainsFunc(broken.Follows, s.tree.renamed) {
			return true
		}
		for _, sibling := range s.tree.changes {
			if sibling.Path != s.change.Path && path.Dir(sibling.Path) == path.Dir(s.change.Path) {
				for _, part := range sibling.Parts() {
					moved = moved || slices.ContainsFunc(part.Adds, func(added model.Declaration) bool { return added.Name == broken.Name })
				}
			}
		}
		return moved
	})
}

func renamings(broken model.Declaration) []model.Renaming {
	if broken.Now == "" {
		return nil
	}
	return []model.Renaming{{Old: broken.Name, New: broken.Now}}
}

func (f *finder) brokenUses(declaring, using placed) {
	uses := f.stakesAgainst(using.tree, using.change, declaring.tree)
	for _, a := range f.stakesAgainst(declaring.tree, declaring.change, using.tree) {
		for _, broken := range breaks(a, using.tree) {
			for _, b := range uses {
				read := using.tree.Reads[b.By][model.ReadKey(a.change.Path)]
				informed := using.tree == declaring.tree && read.After(a.Time) && b.Time.After(a.Time)
				if !informed && model.Intersects(broken.Keys, b.Uses) {
					f.raise(collision{
						kind: model.ConflictDependency, path: a.change.Path, a: a, b: b, symbols: []string{broken.Name},
						cause: model.CauseUsed, renamed: renamings(broken),
					})
				}
			}
		}
	}
}

func (f *finder) brokenReads(declaring placed) {
	key := model.ReadKey(declaring.change.Path)
	for _, t := range f.partners(declaring.tree) {
		for _, ref := range slices.Sorted(maps.Keys(t.Reads)) {
			read, hasRead := t.Reads[ref][key]
			if !hasRead || !f.live(ref) {
				continue
			}
			for _, a := range f.stakesAgainst(declaring.tree, declaring.change, t) {
				if t == declaring.tree && read.After(a.Time) {
					continue // it read the new signature
				}
				for _, broken := range breaks(a, t) {
					f.raise(collision{
						kind: model.ConflictDependency, path: a.change.Path, a: a, symbols: []string{broken.Name},
						b:     stake{tree: t, Part: model.Part{By: ref, Time: read}, mark: "read " + ref},
						cause: model.CauseRead, renamed: renamings(broken),
					})
				}
			}
		}
	}
}

func (f *finder) doubleAdds(one, other placed) {
	if one == other || one.change.Path > other.change.Path {
		return
	}
	theirs := f.stakesAgainst(other.tree, other.change, one.tree)
	for _, a := range f.stakesAgainst(one.tree, one.change, other.tree) {
		for _, b := range theirs {
			if one.change.Path == other.change.Path && (a.mark == b.mark || one.tree == other.tree) {
				continue
			}
			for _, added := range a.Adds {
				if slices.ContainsFunc(b.Adds, func(d model.Declaration) bool { return model.Intersects(d.Keys, added.Keys) }) {
					f.raise(collision{
						kind: model.ConflictDependency, path: a.change.Path, a: a, b: b, symbols: []string{added.Name},
						cause: model.CauseAdded,
					})
				}
			}
		}
	}
}
