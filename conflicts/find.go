package conflicts

import (
	"cmp"
	"slices"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Find returns a project's conflicts, the gravest first.
func Find(world World) []model.Conflict { return find(world, "", allRules...) }

// FindOn returns the conflicts that involve one path.
func FindOn(world World, path string) []model.Conflict { return find(world, path, allRules...) }

// ClaimsOn returns the conflicts of kind claim on one path, also those that
// FindOn gives at a higher kind.
func ClaimsOn(world World, path string) []model.Conflict { return find(world, path, (*finder).claims) }

var allRules = []func(*finder){
	(*finder).acrossCheckouts, (*finder).withinCheckouts, (*finder).dependencies, (*finder).claims, (*finder).breakages,
	(*finder).againstTargets,
}

type finder struct {
	World
	trees   []*tree
	inFocus []*tree
	only    string
	found   map[string]*model.Conflict
	// stakes remembers stakesAgainst, by the change and the other tree.
	stakes map[placed][]stake
}

func find(world World, only string, rules ...func(*finder)) []model.Conflict {
	f := &finder{World: world, trees: world.trees(), only: only, found: map[string]*model.Conflict{}, stakes: map[placed][]stake{}}
	f.inFocus = model.Filter(f.trees, func(t *tree) bool { return t.focused })
	for _, rule := range rules {
		rule(f)
	}
	conflicts := make([]model.Conflict, 0, len(f.found))
	for _, conflict := range f.found {
		conflicts = append(conflicts, f.finish(*conflict))
	}
	slices.SortFunc(conflicts, model.GravestFirst)
	return conflicts
}

func (f *finder) wanted(paths ...string) bool { return f.only == "" || slices.Contains(paths, f.only) }

// partners returns the trees whose conflicts with one are asked for. That may include itself.
func (f *finder) partners(t *tree) []*tree {
	if t.focused {
		return f.trees
	}
	return f.inFocus
}

// stake is one party's contribution to a collision.
type stake struct {
	tree   *tree
	change *model.Change // nil for a claim or a read
	model.Part
	mark    string
	lines   model.Range
	excerpt model.Excerpt
	// found stands for change, lines and excerpt in a conflict that a checkout's own node has found.
	found               *model.TargetSide
	uncommitted, landed bool
}

// onlyAdds reports whether the stake's hunk removes no line.
func (s stake) onlyAdds() bool { return s.excerpt.Old.Start > 0 && s.excerpt.Old.Count == 0 }

// collision is one reason for a conflict.
type collision struct {
	kind    model.ConflictKind
	path    string
	a, b    stake
	symbols []string
	cause   model.Cause
	note    string
	lost    []string
	failure string
	expires time.Time
	renamed []model.Renaming
	// quiet and additive are as in model.Conflict.
	quiet, additive bool
}

// isMinor reports whether a collision leaves a merge of two additions the easy case that it is.
func (c collision) isMinor() bool {
	return c.additive || c.kind == model.ConflictFile || c.kind == model.ConflictSymbol && c.a.onlyAdds() && c.b.onlyAdds()
}

// raise adds a collision to the conflict of its file and pair, unless the two
// are not rivals or have settled it.
func (f *finder) raise(c collision) {
	c, stands := withTarget(c)
	if !stands || !c.a.tree.focused && !c.b.tree.focused {
		return
	}
	pair := []string{c.a.tree.ID, c.b.tree.ID}
	if c.a.tree == c.b.tree {
		pair = []string{f.Successor(c.a.By), f.Successor(c.b.By)}
	}
	if !f.rivals(c.a.Part, c.b.Part) || c.a.tree == c.b.tree && c.kind != model.ConflictClaim && f.endedSince(c.a.Part, c.b.Part) {
		return
	}
	if c.a.tree == c.b.tree && (c.a.Taken || c.b.Taken) { // whoever took the lines meant to build on them
		return
	}
	id := text.Hash(c.path, min(pair[0], pair[1]), max(pair[0], pair[1]))[:12]
	if settled := f.Resolved[id]; settled[c.a.mark] && settled[c.b.mark] {
		return
	}
	conflict := f.found[id]
	if conflict == nil {
		conflict = &model.Conflict{ID: id, Path: c.path, Additive: true}
		f.found[id] = conflict
	}
	conflict.Marks = append(conflict.Marks, c.a.mark, c.b.mark)
	conflict.Symbols = model.Union(conflict.Symbols, c.symbols...)
	conflict.Renamed = model.Union(conflict.Renamed, c.renamed...)
	conflict.Additive = conflict.Additive && c.isMinor()
	switch {
	case c.kind.Rank() < conflict.Kind.Rank():
		return
	case c.kind.Rank() > conflict.Kind.Rank():
		conflict.Kind, conflict.Sides, conflict.Note, conflict.Lost = c.kind, [2]model.Side{}, "", nil
		conflict.Cause, conflict.Expires, conflict.Failure = c.cause, c.expires, c.failure
	case c.a.tree != c.b.tree && conflict.Sides[0].Checkout != c.a.tree.ID,
		c.a.tree == c.b.tree && f.Successor(conflict.Sides[0].Sessions[0]) != f.Successor(c.a.By):
		if c.kind != model.ConflictFile && c.kind != model.ConflictSymbol && c.kind != model.ConflictMerge {
			return // the same kind the other way round: the first keeps its roles
		}
		c.a, c.b = c.b, c.a
	}
	conflict.Note, conflict.Lost = cmp.Or(conflict.Note, c.note), append(conflict.Lost, c.lost...)
	if c.kind == model.ConflictDependency && c.cause == conflict.Cause {
		conflict.Depends = model.Union(conflict.Depends, c.symbols...)
	}
	for i, s := range []stake{c.a, c.b} {
		f.join(&conflict.Sides[i], s, c.path)
		conflict.Quiet = conflict.Quiet || c.quiet || s.change != nil && s.change.Quiet
	}
}

func (f *finder) join(side *model.Side, s stake, path string) {
	const linesKept, excerptsKept = 20, 3
	side.Checkout, side.Branch = s.tree.ID, s.tree.Branch
	side.Host, side.Owner = cmp.Or(f.Sessions[s.By].Host, s.tree.Host), s.tree.Owner
	side.Uncommitted = side.Uncommitted || s.uncommitted && !s.landed
	actors := f.actors(s.By)
	if len(actors) == 0 {
		actors = []string{s.By}
	}
	side.Sessions = model.Union(side.Sessions, actors...)

	where := model.TargetSide{Path: path}
	switch {
	case s.found != nil:
		where = *s.found
	case s.change != nil:
		where.Path = s.change.Path
	}
	if s.lines.Start > 0 {
		where.Lines, where.Excerpts = []model.Range{s.lines}, []model.Excerpt{s.excerpt}
	}
	// A side names one file, though a dependency may be used in several.
	if len(side.Lines) == 0 && (side.Path == "" || s.change != nil || s.found != nil) {
		side.Path = where.Path
	}
	if side.Path == where.Path {
		side.Lines = model.Union(side.Lines, where.Lines...)
		side.Lines = side.Lines[:min(len(side.Lines), linesKept)]
		side.Excerpts = model.Union(side.Excerpts, where.Excerpts...)
		side.Excerpts = side.Excerpts[:min(len(side.Excerpts), excerptsKept)]
	}
}

func (f *finder) finish(conflict model.Conflict) model.Conflict {
	for i := range conflict.Sides {
		side := &conflict.Sides[i]
		if slices.ContainsFunc(side.Sessions, model.IsSession) {
			side.Sessions = slices.DeleteFunc(side.Sessions, func(ref string) bool { return !model.IsSession(ref) })
			side.LeftBehind = !slices.ContainsFunc(side.Sessions, func(ref string) bool {
				return f.Sessions[ref].State != model.StateEnded && f.Sessions[ref].State != ""
			})
		}
		slices.Sort(side.Sessions)
		slices.SortFunc(side.Lines, func(a, b model.Range) int { return cmp.Compare(a.Start, b.Start) })
		side.Lines = model.NonNil(side.Lines)
		conflict.Sessions = model.Union(conflict.Sessions, side.Sessions...)
		conflict.Muted = conflict.Muted || f.Muted[side.Branch] ||
			!slices.ContainsFunc(side.Sessions, func(ref string) bool { return !f.Muted[ref] })
	}
	conflict.Additive = conflict.Additive && conflict.Kind == model.ConflictMerge
	slices.Sort(conflict.Depends)
	slices.Sort(conflict.Symbols)
	slices.Sort(conflict.Marks)
	conflict.Symbols, conflict.Marks = model.NonNil(conflict.Symbols), slices.Compact(conflict.Marks)
	return conflict
}

// overlap raises file for two sets of stakes, or symbol where they share one.
func (f *finder) overlap(path string, as, bs []stake, note string) {
	raised := map[[2]string]bool{}
	for _, a := range as {
		for _, b := range bs {
			if shared := common(a.Symbols, b.Symbols); len(shared) > 0 {
				f.raise(collision{kind: model.ConflictSymbol, path: path, a: a, b: b, symbols: shared, note: note})
			} else if one, other := [2]string{a.mark + a.By, b.By}, [2]string{a.By, b.mark + b.By}; !raised[one] || !raised[other] {
				// Each hunk once for each rival is enough: a formatter makes hundreds.
				raised[one], raised[other] = true, true
				f.raise(collision{kind: model.ConflictFile, path: path, a: a, b: b, note: note})
			}
		}
	}
}

func common(a, b []string) []string {
	return model.Filter(a, func(name string) bool { return slices.Contains(b, name) })
}
