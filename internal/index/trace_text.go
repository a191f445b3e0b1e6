package index

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"agentsync/conflicts"
	"agentsync/conflicts/symbols"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// FileText is one version of a file. What costs a parse is worked out on first use.
type FileText struct {
	Content string
	conflicts.SourceFile

	owners func() []string // the innermost symbol of each line
	fields func() map[string]bool
}

// recentTexts spares parsing: the check before an edit, its hook, its transcript and
// the look at its checkout all ask about the same two versions.
var recentTexts, _ = lru.New[[2]string, *FileText](64)

const largestKept = 128 << 10

// NewFileText prepares a version of the file at path. It is shared, and must not be changed.
func NewFileText(path, content string) *FileText {
	if len(content) > largestKept {
		return newText(path, content)
	}
	key := [2]string{filepath.Base(path), content}
	prepared, known := recentTexts.Get(key)
	if !known {
		prepared = newText(path, content)
		recentTexts.Add(key, prepared)
	}
	return prepared
}

func newText(path, content string) *FileText {
	t := &FileText{Content: content, SourceFile: conflicts.SourceFile{Lines: text.SplitLines(content)}}
	t.Outline = sync.OnceValue(func() []symbols.Symbol { return symbols.Outline(path, []byte(content)) })
	t.Uses = sync.OnceValue(func() []symbols.Use { return symbols.Uses(path, []byte(content)) })
	t.owners, t.fields = sync.OnceValue(t.findOwners), sync.OnceValue(t.findFields)
	return t
}

func (t *FileText) findOwners() []string {
	owners := make([]string, len(t.Lines))
	outline := t.Outline()
	for i, symbol := range outline {
		start, end := min(max(symbol.Start-1, 0), len(owners)), min(symbol.End, len(owners))
		header := start
		for start > 0 && isComment(t.Lines[start-1]) {
			start--
		}
		hasMembers := i+1 < len(outline) && outline[i+1].Start <= symbol.End && strings.HasPrefix(outline[i+1].Name, symbol.Name+".")
		for line := start; line < end; line++ {
			// Between the members of a class, a comment or a bracket is no change to the class.
			if filler := isComment(t.Lines[line]) || !IsDistinctive(t.Lines[line]); !hasMembers || line <= header || !filler {
				owners[line] = symbol.Name
			}
		}
	}
	return owners
}

// WithoutFields leaves out of some names the fields whose type is among them.
func (t *FileText) WithoutFields(names []string) []string {
	if len(names) < 2 {
		return names
	}
	named := model.Set(names)
	return slices.DeleteFunc(names, func(name string) bool {
		dot := strings.LastIndex(name, ".")
		return dot > 0 && named[name[:dot]] && t.fields()[name]
	})
}

func (t *FileText) findFields() map[string]bool {
	fields := map[string]bool{}
	for _, symbol := range t.Outline() {
		if symbol.Kind == "field" {
			fields[symbol.Name] = true
		}
	}
	return fields
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "/*") || strings.HasPrefix(line, "* ") ||
		strings.HasPrefix(line, "# ") || line == "*" || line == "*/"
}

// SymbolsIn names the symbols that lines [start, end) belong to, counted from
// 0. Blank lines belong to none.
func (t *FileText) SymbolsIn(start, end int) []string {
	var names []string
	seen := map[string]bool{}
	for line := start; line < end; line++ {
		if strings.TrimSpace(t.Lines[line]) == "" {
			continue
		}
		if name := t.owners()[line]; name != "" && !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return t.WithoutFields(names)
}
