package index

import (
	"strings"
	"time"
	"unicode"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

// Limits on the lines that a Trace keeps.
const (
	maxLines      = 5000
	maxLineLength = 400
)

// Trace is one edit to one file.
type Trace struct {
	Path    string        `json:"path"`
	From    string        `json:"from,omitempty"`
	Op      model.Op      `json:"op"`
	Time    time.Time     `json:"time,omitzero"`
	Symbols []string      `json:"symbols,omitempty"`
	Lines   []model.Range `json:"lines,omitempty"` // in the new file, where known
	Plus    int           `json:"plus,omitempty"`
	Minus   int           `json:"minus,omitempty"`
	// Added and Removed hold the lines that say something, trimmed.
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
	// Whole says that the file was replaced or deleted, and what it held is unknown.
	Whole bool `json:"whole,omitempty"`
}

// TraceOf traces an edit that has happened. Where the agent kept only patches,
// the file on disk supplies their surroundings, if it still has them.
func TraceOf(edit model.Edit, at time.Time) Trace {
	trace := Trace{Path: edit.Path, From: edit.From, Op: edit.Op, Time: at}
	before, after, known := versions(edit)
	switch {
	case known:
		trace.compare(before, after, true)
	case edit.After != nil:
		trace.Whole = true
		trace.compare("", *edit.After, false)
	default:
		trace.Whole = edit.Op == model.OpDelete
		for _, patch := range edit.Patches {
			trace.compare(patch.Old, patch.New, false)
		}
	}
	return trace
}

func versions(edit model.Edit) (before, after string, known bool) {
	switch {
	case edit.Before != nil && edit.Op == model.OpDelete:
		return *edit.Before, "", true
	case edit.Before != nil:
		after, known = ApplyEdit(edit, *edit.Before)
		return *edit.Before, after, known
	case edit.Op == model.OpCreate:
		after, known = ApplyEdit(edit, "")
		return "", after, known
	case len(edit.Patches) == 0:
		return "", "", false
	}
	if edit.After != nil {
		after = *edit.After
	} else if after, known = ReadText(edit.Path); !known {
		return "", "", false
	}
	if before, known = revert(edit.Patches, after); known {
		return before, after, true
	}
	// The file may not have been written yet, or the edit was undone since.
	before = after
	after, known = ApplyEdit(edit, before)
	return before, after, known && edit.After == nil
}

// ReadText returns a file's content, unless it is missing, binary or huge.
func ReadText(path string) (string, bool) {
	if info, err := readonly.Stat(path); err != nil || info.Size() > git.MaxText {
		return "", false
	}
	content, err := readonly.ReadFile(path)
	return string(content), err == nil && !text.IsBinary(content)
}

// TraceBetween traces the change from one version of a file to another.
func TraceBetween(path, before, after string, at time.Time) Trace {
	trace := Trace{Path: path, Op: model.OpModify, Time: at}
	trace.compare(before, after, true)
	return trace
}

func (t *Trace) compare(before, after string, wholeFiles bool) {
	// Agents report a file with LF, whatever it has.
	older, newer := NewFileText(t.Path, unixLines(before)), NewFileText(t.Path, unixLines(after))
	for _, hunk := range text.Diff(older.Lines, newer.Lines) {
		t.Plus += hunk.NewEnd - hunk.NewStart
		t.Minus += hunk.OldEnd - hunk.OldStart
		t.Added = appendTelling(t.Added, newer.Lines[hunk.NewStart:hunk.NewEnd])
		t.Removed = appendTelling(t.Removed, older.Lines[hunk.OldStart:hunk.OldEnd])
		if wholeFiles {
			t.Lines = append(t.Lines, model.Range{Start: hunk.NewStart + 1, Count: hunk.NewEnd - hunk.NewStart})
			t.Symbols = append(t.Symbols, newer.SymbolsIn(hunk.NewStart, hunk.NewEnd)...)
			t.Symbols = append(t.Symbols, older.SymbolsIn(hunk.OldStart, hunk.OldEnd)...)
		}
	}
	t.Symbols = model.Union(nil, t.Symbols...)
}

func appendTelling(kept, lines []string) []string {
	for _, line := range lines {
		if len(kept) < maxLines && IsDistinctive(line) {
			line = strings.TrimSpace(line)
			kept = append(kept, strings.Clone(strings.TrimSuffix(text.Cut(line, maxLineLength), "…")))
		}
	}
	return kept
}

// IsDistinctive reports whether a line says enough to be recognised: a brace or a
// blank line could be anyone's.
func IsDistinctive(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// Squeeze removes all white space, so that text is recognised after a formatter ran.
func Squeeze(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, s)
}
