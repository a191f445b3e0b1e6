package symbols

import "strings"

// statement is a run of items at one level of nesting. An item is a lexeme, or
// a whole bracketed group, which goes by its opener. Any index is safe to ask about.
type statement struct {
	code  []lexeme
	items []int // where each item starts in code
	limit int   // the index in code that no group reaches
	start int   // the line of its first decorator or modifier
}

func (s statement) len() int { return len(s.items) }

func (s statement) at(n int) *lexeme {
	if n < 0 || n >= len(s.items) {
		return &lexeme{}
	}
	return &s.code[s.items[n]]
}

func (s statement) text(n int) string {
	if n < 0 || n >= len(s.items) {
		return ""
	}
	return s.code[s.items[n]].text
}

func (s statement) isWord(n int) bool { return s.text(n) != "" && s.at(n).class == word }

// lastOf is the index in code at which item n ends.
func (s statement) lastOf(n int) int { return min(s.at(n).last, s.limit-1) }

func (s statement) endLine() int { return s.code[s.lastOf(s.len()-1)].endLine }

// find returns the first item from n on that is one of texts, or the length.
func (s statement) find(n int, texts ...string) int {
	for ; n < s.len(); n++ {
		for _, text := range texts {
			if s.text(n) == text {
				return n
			}
		}
	}
	return s.len()
}

func (s statement) slice(from, to int) statement {
	to = max(0, min(to, s.len()))
	s.items = s.items[min(from, to):to]
	return s
}

func (s statement) from(n int) statement { return s.slice(n, s.len()) }

// inside returns the items within the group that is item n.
func (s statement) inside(n int) statement {
	if n < 0 || n >= s.len() {
		return statement{}
	}
	end := s.lastOf(n)
	if s.at(n).unclosed {
		end++
	}
	return itemsOf(s.code, s.items[n]+1, end)
}

func itemsOf(code []lexeme, from, limit int) statement {
	s := statement{code: code, limit: limit}
	for i := from; i < limit; i = code[i].last + 1 {
		s.items = append(s.items, i)
	}
	return s
}

// split cuts at each separator, and drops empty parts.
func (s statement) split(separator string) []statement {
	var parts []statement
	for n := 0; n < s.len(); n++ {
		end := s.find(n, separator)
		if end > n {
			parts = append(parts, s.slice(n, end))
		}
		n = end
	}
	return parts
}

// String spells the statement in one way, however it was laid out: without
// trailing commas or semicolons, and with one kind of quote.
func (s statement) String() string {
	if s.len() == 0 {
		return ""
	}
	var out strings.Builder
	code := s.code[s.items[0] : s.lastOf(s.len()-1)+1]
	previous := lexeme{class: mark}
	for i, t := range code {
		trailing := i+1 == len(code) || code[i+1].closes != 0 || code[i+1].text == ">"
		leading := t.text == "|" && (previous.text == ":" || previous.text == "<")
		if t.text == ";" || t.text == "," && trailing || leading {
			continue
		}
		if previous.text == "," || previous.text == ":" || t.class != mark && (previous.class != mark || previous.closes != 0) {
			out.WriteByte(' ')
		}
		if t.class == literal && len(t.text) > 1 && t.text[0] == '\'' && strings.HasSuffix(t.text, "'") {
			t.text = `"` + t.text[1:len(t.text)-1] + `"`
		}
		out.WriteString(t.text)
		previous = t
	}
	return out.String()
}

// compact is String without spaces, for names and paths.
func (s statement) compact() string { return strings.ReplaceAll(s.String(), " ", "") }

func unquote(text string) string { return strings.Trim(text, "\"'`") }
