package symbols

import "strings"

type class uint8

const (
	word class = iota + 1
	mark
	literal
	directive // a whole preprocessor line
)

// lexeme is one token of source. Comments yield none.
type lexeme struct {
	text          string
	offset        int
	line, endLine int
	indent        int // of the line that it stands on
	last          int // the index at which the group that it opens ends, or its own
	class         class
	opens, closes byte // the kind of bracket, named by its opener
	first         bool // on its line
	spaced        bool // white space precedes it
	afterBlank    bool // an empty line precedes it
	embedded      bool // code within a string, a JSX element or a directive
	unclosed      bool
}

// maxNesting bounds recursion, into literals and into containers.
const maxNesting = 64

type lexer struct {
	lang     *language
	src      string
	pos      int
	line     int
	indent   int
	first    bool
	blank    bool
	depth    int // how many literals surround pos
	found    []lexeme
	heredocs []string // terminators of the bodies that start on the next line
	// cautious ends every string at the end of its line. One stray quote would
	// otherwise swap code and strings for the rest of the file.
	cautious bool
	faults   int
	// budget is how many bytes failed guesses may still read, which keeps time linear.
	budget int
}

func lex(lang *language, src string, cautious bool) (found []lexeme, faults int) {
	l := &lexer{lang: lang, src: src, line: 1, cautious: cautious, budget: 4 * len(src)}
	l.found = make([]lexeme, 0, len(src)/8)
	if l.at("\ufeff") {
		l.pos += len("\ufeff")
	}
	l.startLine()
	for l.pos < len(src) {
		l.next()
	}
	return l.found, l.faults
}

func (l *lexer) rest() string          { return l.src[l.pos:] }
func (l *lexer) at(prefix string) bool { return strings.HasPrefix(l.rest(), prefix) }

// peek returns the byte n ahead, or 0 outside the source.
func (l *lexer) peek(n int) byte {
	if i := l.pos + n; i >= 0 && i < len(l.src) {
		return l.src[i]
	}
	return 0
}

func (l *lexer) skip(n int) {
	end := min(l.pos+n, len(l.src))
	l.line += strings.Count(l.src[l.pos:end], "\n")
	l.pos = end
}

// skipPast moves beyond the next marker, or to the end.
func (l *lexer) skipPast(marker string) {
	before, _, _ := strings.Cut(l.rest(), marker)
	l.skip(len(before) + len(marker))
}

func (l *lexer) restOfLine() string {
	line, _, _ := strings.Cut(l.rest(), "\n")
	return line
}

// span counts the bytes that satisfy ok, starting from bytes ahead.
func (l *lexer) span(from int, ok func(byte) bool) int {
	n := 0
	for l.pos+from+n < len(l.src) && ok(l.peek(from+n)) {
		n++
	}
	return n
}

func (l *lexer) startLine() {
	l.first, l.indent = true, 0
	for ; l.peek(0) == ' ' || l.peek(0) == '\t'; l.pos++ {
		if l.indent++; l.peek(0) == '\t' {
			l.indent += 7
		}
	}
	if l.peek(0) == '\n' || l.peek(0) == '\r' {
		l.blank = true
	}
}

// begin starts a lexeme, and finish ends it where the lexer then stands.
func (l *lexer) begin(c class) int {
	l.found = append(l.found, lexeme{
		class: c, offset: l.pos, line: l.line, indent: l.indent, first: l.first,
		spaced: l.peek(-1) <= ' ', afterBlank: l.blank, embedded: l.depth > 0,
	})
	l.first, l.blank = false, false
	return len(l.found) - 1
}

func (l *lexer) finish(i int) {
	t := &l.found[i]
	t.text, t.endLine = l.src[t.offset:l.pos], l.line
	if strings.HasSuffix(t.text, "\n") {
		t.endLine--
	}
	l.first = false
}

func (l *lexer) emit(c class, n int) {
	i := l.begin(c)
	l.skip(n)
	l.finish(i)
}

// next consumes at least one byte.
func (l *lexer) next() {
	switch c := l.peek(0); {
	case c == '\n':
		l.skip(1)
		l.skipHeredocs()
		l.startLine()
	case c <= ' ':
		l.pos++
	case l.at("\\\n") || l.at("\\\r\n"):
		l.skipPast("\n")
	case l.lang.special != nil && l.lang.special(l), l.comment(), l.quoted():
	case isDigit(c):
		l.emit(literal, l.span(0, isWordByte))
	case isWordByte(c):
		l.emit(word, l.span(0, isWordByte))
	default:
		l.punctuation()
	}
}

func (l *lexer) comment() bool {
	slashes := l.lang.slashComments
	switch {
	case slashes && l.at("//"), l.lang.hashComments && l.depth == 0 && l.at("#"):
		l.pos += len(l.restOfLine())
	case slashes && l.at("/*"):
		l.pos += 2
		for open := 1; open > 0 && l.pos < len(l.src); {
			switch {
			case l.at("*/"):
				open--
				l.pos += 2
			case l.lang.nestedComments && l.at("/*"):
				open++
				l.pos += 2
			default:
				l.skip(1)
			}
		}
	default:
		return false
	}
	return true
}

// punctuation never joins ">" to what follows, as it may close type arguments.
func (l *lexer) punctuation() {
	n := 1
	switch two := l.rest()[:min(2, len(l.rest()))]; two {
	case "::", "->", "=>", "==", "!=", "<=", "<<", "&&", "||", "++", "--", "+=", "-=", "|=", "?.", "&.":
		n = 2
	case "..":
		if n = 2; l.peek(2) == '.' || l.peek(2) == '<' {
			n = 3
		}
	}
	l.emit(mark, n)
	switch t := &l.found[len(l.found)-1]; t.text {
	case "(", "[", "{":
		t.opens = t.text[0]
	case ")", "]", "}":
		t.closes = "([{"[strings.Index(")]}", t.text)]
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || isUpper(c) || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}
