package index

import (
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// ApplyEdit returns what a file would hold after an edit, and whether the edit fits it.
func ApplyEdit(edit model.Edit, content string) (string, bool) {
	switch {
	case edit.Op == model.OpDelete:
		return "", true
	case edit.After != nil:
		return *edit.After, true
	}
	content = unixLines(content)
	for _, patch := range edit.Patches {
		var fits bool
		if content, fits = replace(content, patch); !fits {
			return "", false
		}
	}
	return content, len(edit.Patches) > 0 || edit.Op == model.OpRename
}

func revert(patches []model.Patch, content string) (string, bool) {
	var reverse model.Edit
	for _, patch := range slices.Backward(patches) {
		if patch.New == "" && patch.Line == 0 {
			return "", false // nothing is left to find the place by
		}
		reverse.Patches = append(reverse.Patches, model.Patch{Line: patch.Line, Old: patch.New, New: patch.Old, All: patch.All})
	}
	return ApplyEdit(reverse, content)
}

// replace applies a patch at the occurrence nearest to its line.
func replace(content string, patch model.Patch) (string, bool) {
	old, replacement := unixLines(patch.Old), unixLines(patch.New)
	hint := offsetOfLine(content, patch.Line)
	switch {
	case old == "" && patch.Line == 0:
		return content + replacement, true
	case old != "" && patch.All:
		return strings.ReplaceAll(content, old, replacement), strings.Contains(content, old)
	case strings.HasSuffix(old, "\n") && !strings.Contains(content, old) && !strings.HasSuffix(content, "\n"):
		content += "\n" // patch tools ignore a missing last newline
	}
	at := strings.LastIndex(content[:min(len(content), hint+len(old))], old)
	if ahead := strings.Index(content[hint:], old); ahead >= 0 && (at < 0 || ahead < hint-at) {
		at = hint + ahead
	}
	if at < 0 {
		return "", false
	}
	return content[:at] + replacement + content[at+len(old):], true
}

func offsetOfLine(content string, line int) int {
	offset := 0
	for text := range strings.Lines(content) {
		if line--; line <= 0 {
			break
		}
		offset += len(text)
	}
	return offset
}

func unixLines(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// KeepLineEnds gives after the line ends of before, as an agent's edit tool
// does: its own to each line that stays, and CRLF to new ones if it has any.
func KeepLineEnds(before, after string) string {
	if !strings.Contains(before, "\r\n") {
		return unixLines(after)
	}
	var kept strings.Builder
	original, lines, next := text.SplitLines(before), text.SplitLines(unixLines(after)), 0
	for _, hunk := range text.Diff(text.SplitLines(unixLines(before)), lines) {
		kept.WriteString(strings.Join(original[next:hunk.OldStart], ""))
		kept.WriteString(strings.ReplaceAll(strings.Join(lines[hunk.NewStart:hunk.NewEnd], ""), "\n", "\r\n"))
		next = hunk.OldEnd
	}
	return kept.String() + strings.Join(original[next:], "")
}
