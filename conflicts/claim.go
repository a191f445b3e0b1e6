package conflicts

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agentsync/internal/model"
)

// claims finds live sessions' work on what another holds.
func (f *finder) claims() {
	for _, lease := range f.Leases {
		home := &tree{
			Checkout: Checkout{Checkout: model.Checkout{ID: lease.Checkout}, Host: lease.Host},
			focused:  f.focuses(lease.Checkout),
		}
		if i := slices.IndexFunc(f.trees, func(t *tree) bool { return slices.Contains(t.ids, lease.Checkout) }); i >= 0 {
			home = f.trees[i]
		}
		holder := stake{tree: home, Part: model.Part{By: lease.Holder, Time: lease.Expires}, mark: lease.ID}
		for _, t := range f.partners(home) {
			for _, change := range t.changes {
				if f.wanted(change.Path) && Covers(lease.Patterns, change.Path, nil) {
					f.trespass(lease, holder, placed{t, change})
				}
			}
		}
	}
}

func (f *finder) trespass(lease Lease, holder stake, on placed) {
	path := on.change.Path
	for _, s := range f.stakesAgainst(on.tree, on.change, holder.tree) {
		if !f.live(s.By) || !Covers(lease.Patterns, path, model.NonNil(s.Symbols)) {
			continue
		}
		claimed := model.Filter(s.Symbols, func(name string) bool { return Covers(lease.Patterns, path, []string{name}) })
		f.raise(collision{kind: model.ConflictClaim, path: path, a: holder, b: s, symbols: claimed, expires: lease.Expires})
	}
}

// SplitPattern divides FILE:SYMBOL. The symbol is "" for a plain glob.
func SplitPattern(pattern string) (glob, symbol string) {
	if at := strings.Index(pattern[strings.LastIndex(pattern, "/")+1:], ":"); at >= 0 {
		at += strings.LastIndex(pattern, "/") + 1
		return pattern[:at], pattern[at+1:]
	}
	return pattern, ""
}

// Covers reports whether any pattern of a claim takes in one of the symbols
// of a file. Nil symbols stand for any part of it.
func Covers(patterns []string, path string, symbols []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		glob, symbol := SplitPattern(pattern)
		return matches(glob, path) &&
			(symbol == "" || symbols == nil || slices.ContainsFunc(symbols, func(name string) bool { return Names(symbol, name) }))
	})
}

func matches(glob, path string) bool {
	matched, _ := doublestar.Match(glob, path)
	below, _ := doublestar.Match(glob+"/**", path)
	return matched || below || glob == path || strings.HasPrefix(path, glob+"/")
}

// Names reports whether what a user typed means a symbol: itself, a member
// of it, or a member by its short name.
func Names(typed, symbol string) bool {
	return typed == symbol || strings.HasPrefix(symbol, typed+".") || strings.HasSuffix(symbol, "."+typed)
}

// Clash reports whether two claims could take in the same code. It goes by
// the patterns alone, so that all nodes agree, and errs towards yes.
func Clash(a, b []string) bool {
	return slices.ContainsFunc(a, func(one string) bool {
		return slices.ContainsFunc(b, func(other string) bool {
			globA, symbolA := SplitPattern(one)
			globB, symbolB := SplitPattern(other)
			sameCode := symbolA == "" || symbolB == "" || Names(symbolA, symbolB) || Names(symbolB, symbolA)
			both := globA + "/" + globB
			tooCostly := strings.Count(both, "**") > 4 ||
				strings.Count(both, "**") > 1 && strings.Count(both, "/") > 40 // each ** multiplies the work
			return sameCode && (tooCostly || globsMeet(strings.Split(globA, "/"), strings.Split(globB, "/"), false))
		})
	})
}

// globsMeet compares two globs segment by segment. One that ends first takes
// in all below it, if it can be a folder.
func globsMeet(a, b []string, lastIsFile bool) bool {
	switch {
	case len(a) == 0 || len(b) == 0:
		return len(a) == len(b) || !lastIsFile
	case a[0] == "**":
		return globsMeet(a[1:], b, false) || len(b) > 1 && globsMeet(a, b[1:], false) || len(b) == 1 && !isFileName(b[0])
	case b[0] == "**":
		return globsMeet(b, a, lastIsFile)
	}
	return segmentsMeet(a[0], b[0]) && globsMeet(a[1:], b[1:], isFileName(a[0]) || isFileName(b[0]))
}

func isFileName(segment string) bool { return strings.LastIndex(segment, ".") > 0 }

func segmentsMeet(a, b string) bool {
	const special = `*?[]{}\`
	if !strings.ContainsAny(a, special) || !strings.ContainsAny(b, special) {
		return matches(a, b) || matches(b, a)
	}
	headA, headB := a[:strings.IndexAny(a, special)], b[:strings.IndexAny(b, special)]
	tailA, tailB := a[strings.LastIndexAny(a, special)+1:], b[strings.LastIndexAny(b, special)+1:]
	return (strings.HasPrefix(headA, headB) || strings.HasPrefix(headB, headA)) &&
		(strings.HasSuffix(tailA, tailB) || strings.HasSuffix(tailB, tailA))
}
