package install

import "strings"

const whitespace = " \t\r\n"

// newlineOf returns the line end that a text uses first.
func newlineOf(text string) string {
	if end := strings.IndexByte(text, '\n'); end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// lineEnd returns the offset after the line end that follows offset.
func lineEnd(text string, offset int) int {
	if length := strings.IndexByte(text[offset:], '\n'); length >= 0 {
		return offset + length + 1
	}
	return len(text)
}

func lineNumber(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

// indentAt returns the indentation of the line that holds offset.
func indentAt(text string, offset int) string {
	line := text[lineStart(text, offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// appendParagraph adds lines that end in "\n" to the text, after an empty one.
func appendParagraph(text, paragraph string) string {
	newline := newlineOf(text)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	if text != "" {
		text += newline
	}
	return text + strings.ReplaceAll(paragraph, "\n", newline)
}

// cutParagraph removes whole lines, and the empty line before them unless it
// is all that parts their neighbours.
func cutParagraph(text string, start, end int) string {
	previous := lineStart(text, max(start-1, 0))
	if isBlank(text[previous:start]) && isBlank(text[end:lineEnd(text, end)]) {
		start = previous
	}
	return text[:start] + text[end:]
}
