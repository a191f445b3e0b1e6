package text

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Plain makes s safe for a terminal: control characters but for newline and
// tab, and the marks that reorder text, become visible or go.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case r == '\u2028' || r == '\u2029' || r == '\u0085':
			return '\n'
		case IsControl(r):
			return utf8.RuneError
		}
		return r
	}, s)
}

// IsControl reports whether a terminal would obey r, or reorder text for it.
func IsControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Line puts s on one line of at most limit characters.
func Line(s string, limit int) string {
	return Cut(strings.Join(strings.Fields(Plain(Cut(strings.TrimSpace(s), 8*limit))), " "), limit)
}

// FirstLine is Line for the first line of s that is not blank.
func FirstLine(s string, limit int) string {
	first, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return Line(first, limit)
}

// Cut shortens s to limit characters, the last of which is then an ellipsis.
func Cut(s string, limit int) string {
	count, keep := 0, 0
	for i := range s {
		if count == limit-1 {
			keep = i
		}
		if count++; count > limit {
			return s[:keep] + "…"
		}
	}
	return s
}

// Defuse keeps s from closing a tag that an agent has put around a hook's output or a brief.
func Defuse(s string) string { return strings.ReplaceAll(s, "</", `<\/`) }

// Quote marks every line of s as someone else's, so that none can pass for
// the product's or the user's own words.
func Quote(s string) string {
	return "> " + strings.ReplaceAll(Defuse(Plain(strings.TrimSpace(s))), "\n", "\n> ")
}

// Inline quotes a short text within a line of the product's own.
func Inline(s string, limit int) string {
	return `"` + strings.ReplaceAll(Defuse(Line(s, limit)), `"`, `'`) + `"`
}

// NameWidth is the usual limit for Name.
const NameWidth = 120

// Name is Inline for a name that someone else chose. A plain word needs no quotes.
func Name(s string, limit int) string {
	if line := Line(s, limit); !strings.ContainsAny(line, " <>\"") {
		return line
	}
	return Inline(s, limit)
}

// ShellWord quotes s, if need be, for a command that a hint prints.
func ShellWord(s string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./:@+=,", r)
	}
	if s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !plain(r) }) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Count words a number of things: "1 file", "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// List joins at most limit items, and counts the rest.
func List(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Span words a duration in its largest unit.
func Span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", int(max(d, 0).Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Round(time.Minute).Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Round(time.Hour).Hours()))
	}
	return fmt.Sprintf("%dd", int(d.Hours()/24))
}

// Hash names its parts in 16 characters that are safe in a subject or key.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// Digest is the whole SHA-256 of some content, in hex.
func Digest[T string | []byte](content T) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])
}

// NewID returns a random name of the same form as Hash.
func NewID() string { return Hash(rand.Text()) }

// IsHash reports whether s has the form of Hash, and so is one token of a subject.
func IsHash(s string) bool { return len(s) == 16 && strings.Trim(s, "0123456789abcdef") == "" }

// Words returns the set of identifiers and numbers in some lines.
func Words(lines ...string) map[string]bool {
	separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	found := map[string]bool{}
	for _, line := range lines {
		for word := range strings.FieldsFuncSeq(line, separates) {
			found[word] = true
		}
	}
	return found
}

// JSON encodes a value with <, > and & as they are, and ends it with a newline. With no indent it takes one line.
func JSON(value any, indent string) (string, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return encoded.String(), err
}
