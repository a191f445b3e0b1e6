package conflicts

import (
	"slices"
	"strings"

	"agentsync/conflicts/symbols"
	"agentsync/internal/model"
)

// Limits on one part of a hunk.
const (
	maxUses         = 300
	maxDeclarations = 100
)

// maxFresh bounds the new headers with which each broken one is compared.
const maxFresh = 500

// The files names_*.go match declarations with their uses, for conflicts of the kind "dependency".
// They turn both into hashed keys, which the rules compare without seeing any source.

// NameChanges is how two versions of a file differ in what they declare and
// use, by line. Each finding is given out once.
type NameChanges struct {
	breaks  map[int][]model.Declaration // by line of the older version
	changes map[int][]model.Declaration // the same signatures, by line of the newer
	adds    map[int][]model.Declaration
	uses    map[int][]string
	given   map[string]bool
}

// SourceFile is one version of a file. Its functions are called several times, and should keep their results.
type SourceFile struct {
	Lines   []string
	Outline func() []symbols.Symbol
	Uses    func() []symbols.Use
}

// CompareNames finds how two versions of the file at path differ in their names.
func CompareNames(path string, older, newer SourceFile) *NameChanges {
	names := &NameChanges{
		breaks: map[int][]model.Declaration{}, changes: map[int][]model.Declaration{},
		adds: map[int][]model.Declaration{}, uses: map[int][]string{}, given: map[string]bool{},
	}
	scope := scopeOf(path, newer)
	before, after := byName(older.Outline()), byName(newer.Outline())
	var fresh []header
	var added []symbols.Symbol
	for _, symbol := range newer.Outline() {
		if len(added) < maxFresh && len(before[symbol.Name]) == 0 {
			added = append(added, symbol)
		}
		if len(fresh) < maxFresh && !slices.ContainsFunc(before[symbol.Name], sameSignature(symbol)) {
			fresh = append(fresh, headerOf(symbol))
		}
	}
	for _, symbol := range older.Outline() {
		if symbol.Kind == "import" || slices.ContainsFunc(after[symbol.Name], sameSignature(symbol)) {
			continue
		}
		broken := model.Declaration{Name: symbol.Name, Keys: scope.keysOf(symbol)}
		noteSwaps(&broken, symbol, fresh)
		if len(after[symbol.Name]) == 0 {
			broken.Now = newName(symbol, added)
		}
		spread(names.breaks, symbol, broken)
		for _, changed := range after[symbol.Name] {
			spread(names.changes, changed, broken)
		}
	}
	for _, symbol := range newer.Outline() {
		if len(before[symbol.Name]) == 0 && declaresOnce(symbol) {
			declared := model.Declaration{Name: symbol.Name, Keys: []string{scope.slotOf(symbol)}}
			names.adds[symbol.Start] = append(names.adds[symbol.Start], declared)
		}
	}
	gained := map[symbols.Use]int{}
	for _, use := range newer.Uses() {
		gained[symbols.Use{Name: use.Name, Qualifier: use.Qualifier}]++
	}
	for _, use := range older.Uses() {
		gained[symbols.Use{Name: use.Name, Qualifier: use.Qualifier}]--
	}
	for _, use := range newer.Uses() {
		isOwnAddition := use.Qualifier == "" && len(after[use.Name]) > 0 && len(before[use.Name]) == 0
		if gained[symbols.Use{Name: use.Name, Qualifier: use.Qualifier}] > 0 && !isOwnAddition {
			names.uses[use.Line] = append(names.uses[use.Line], scope.keysOfUse(use)...)
		}
	}
	return names
}

// KeepsSignatures reports whether the newer outline has every signature that a name has in the older.
func KeepsSignatures(name string, older, newer []symbols.Symbol) bool {
	now := byName(newer)[name]
	isGone := func(old symbols.Symbol) bool { return !slices.ContainsFunc(now, sameSignature(old)) }
	return !slices.ContainsFunc(byName(older)[name], isGone)
}

func byName(outline []symbols.Symbol) map[string][]symbols.Symbol {
	return model.GroupBy(outline, func(symbol symbols.Symbol) string { return symbol.Name })
}

func sameSignature(a symbols.Symbol) func(symbols.Symbol) bool {
	return func(b symbols.Symbol) bool { return a.Signature == b.Signature }
}

// spread files a declaration under the lines where its header may stand.
func spread(byLine map[int][]model.Declaration, symbol symbols.Symbol, declaration model.Declaration) {
	const longestHeader = 20
	for line := symbol.Start; line <= min(symbol.End, symbol.Start+longestHeader); line++ {
		byLine[line] = append(byLine[line], declaration)
	}
}

// declaresOnce reports whether a second declaration of the name would clash.
func declaresOnce(symbol symbols.Symbol) bool {
	return !slices.Contains([]string{"import", "extension", "module"}, symbol.Kind) &&
		symbol.Name != "init" && symbol.Name != "_" && !strings.HasSuffix(symbol.Name, "._")
}

// CreditOld gives a part what was broken on a line of the older version.
func (n *NameChanges) CreditOld(part *model.Part, line int) { n.giveBreaks(part, n.breaks[line]) }

// CreditNew gives a part what was changed, added or used on a line of the newer version.
func (n *NameChanges) CreditNew(part *model.Part, line int) {
	n.giveBreaks(part, n.changes[line])
	if len(part.Adds) < maxDeclarations {
		part.Adds = append(part.Adds, n.adds[line]...)
	}
	if len(part.Uses) < maxUses {
		part.Uses = model.Union(part.Uses, n.uses[line]...)
	}
}

func (n *NameChanges) giveBreaks(part *model.Part, broken []model.Declaration) {
	for _, declaration := range broken {
		if !n.given[declaration.Name] && len(part.Breaks) < maxDeclarations {
			n.given[declaration.Name], part.Breaks = true, append(part.Breaks, declaration)
		}
	}
}
