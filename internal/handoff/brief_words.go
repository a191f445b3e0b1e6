package handoff

import (
	"slices"
	"strings"
	"unicode/utf8"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// unlimited is a length that no text reaches, and that can still be multiplied.
const unlimited = 1 << 27

// quote sets someone's words after a label: inline if they are one short
// line or must become one, and otherwise as a block.
func quote(label, words string, limit int) string {
	const longestInline = 200
	words = strings.TrimSpace(words)
	if limit <= longestInline || !strings.ContainsAny(words, "\n\"") {
		return label + " " + text.Inline(words, limit)
	}
	return label + "\n" + text.Quote(text.Cut(words, limit))
}

// ends keeps the start of a reply, which has its verdict, and the end, which has what is left.
func ends(reply string, limit int) string {
	reply = strings.TrimSpace(reply)
	if len(reply) <= limit || utf8.RuneCountInString(reply) <= limit {
		return reply
	}
	start, end := text.Cut(reply, limit*2/5), ending(reply, limit*3/5-4)
	return strings.TrimSuffix(start, "…") + " […] " + strings.TrimPrefix(end, "…")
}

// share fits chapters into a number of characters by cutting the longest ones alike.
func share(chapters []string, limit int) string {
	const shortest = 60
	lengths := make([]int, len(chapters))
	for i, chapter := range chapters {
		chapters[i] = strings.ReplaceAll(chapter, "\n\n", "\n")
		lengths[i] = utf8.RuneCountInString(chapters[i])
	}
	slices.Sort(lengths)
	each := limit
	for i, length := range lengths {
		each = limit/(len(lengths)-i) - 1
		if length > each {
			break
		}
		limit -= length + 1
	}
	for i, chapter := range chapters {
		chapters[i] = text.Cut(chapter, max(each, shortest))
	}
	return strings.Join(chapters, "\n")
}

// ending keeps the end of a text.
// It starts at a paragraph if one begins in time.
func ending(reply string, limit int) string {
	reply = strings.TrimSpace(reply)
	if len(reply) <= limit {
		return reply
	}
	start := len(reply)
	for count := 1; start > 0 && count < limit; count++ {
		_, size := utf8.DecodeLastRuneInString(reply[:start])
		start -= size
	}
	if start <= 1 {
		return reply
	}
	tail := reply[start:]
	for _, boundary := range []string{"\n\n", ". ", " "} {
		if _, rest, found := strings.Cut(tail, boundary); found && len(rest) > len(tail)/2 {
			return "…" + rest
		}
	}
	return "…" + tail
}

// name makes a path, symbol or branch fit to stand in a line of the brief.
func name(s string) string { return text.Defuse(text.Line(s, 1000)) }

// asCode sets a command or a pattern between backticks.
func asCode(s string, limit int) string {
	return "`" + strings.ReplaceAll(text.Defuse(text.Line(s, limit)), "`", "'") + "`"
}

func names(all []string, limit int) string {
	return text.List(model.Map(all, name), limit)
}
