package symbols

import "strings"

// quote is one form of string literal.
type quote struct {
	open, close string
	hole        string // starts code within the string; it ends in a bracket
	multiline   bool
	raw         bool // a backslash escapes nothing
	doubled     bool // the closer twice stands for itself
}

func (l *lexer) quoted() bool {
	for i := range l.lang.quotes {
		if q := &l.lang.quotes[i]; q.open[0] == l.peek(0) && l.at(q.open) {
			l.stringLiteral(*q)
			return true
		}
	}
	return false
}

// stringLiteral ends a string that is never closed at the end of its first line.
func (l *lexer) stringLiteral(q quote) {
	start := *l
	q.multiline = q.multiline && !l.cautious
	i := l.begin(literal)
	l.skip(len(q.open))
	if !l.stringBody(q) {
		if q.multiline && l.depth == 0 {
			*l = start
			l.cautious = true
			l.stringLiteral(q)
			return
		}
		l.faults++
	}
	l.finish(i)
}

func (l *lexer) stringBody(q quote) (closed bool) {
	for l.pos < len(l.src) {
		switch {
		case q.doubled && l.at(q.close+q.close), q.hole == "{" && l.at("{{"):
			l.skip(2)
		case l.at(q.close):
			l.skip(len(q.close))
			for len(q.close) == 3 && q.raw && l.peek(0) == q.close[2] && l.at(`"`) {
				l.pos++ // of a longer run of quotes, the last three close
			}
			return true
		case q.hole != "" && l.at(q.hole) && l.depth < maxNesting:
			l.skip(len(q.hole))
			l.hole(q.hole[len(q.hole)-1], q.multiline)
		case !q.raw && l.at("\\\r\n"):
			l.skip(3)
		case !q.raw && l.at(`\`):
			l.skip(2)
		case !q.multiline && l.at("\n"):
			return false
		default:
			l.skip(1)
		}
	}
	return false
}

// hole reads embedded code, up to the bracket that closes opener.
func (l *lexer) hole(opener byte, multiline bool) {
	l.depth++
	indent := l.indent
	l.emit(mark, 0) // the code starts afresh, whatever stood before the literal
	for open := 1; open > 0 && l.pos < len(l.src) && (multiline || !l.at("\n")); {
		if l.budget <= 0 && l.depth > 2 {
			break // the guesses around this one are lost too, and need not read on
		}
		i := len(l.found)
		if l.next(); i < len(l.found) && l.found[i].opens == opener {
			open++
		} else if i < len(l.found) && l.found[i].closes == opener {
			open--
		}
	}
	l.indent, l.blank = indent, false
	l.depth--
}

// fenced reads a raw string such as r#"…"#, whose hashes start prefix bytes ahead.
func (l *lexer) fenced(prefix int) bool {
	const maxFence = 16
	hashes := 0
	for hashes < maxFence && l.peek(prefix+hashes) == '#' {
		hashes++
	}
	if l.peek(prefix+hashes) != '"' {
		return false
	}
	l.stringLiteral(quote{
		open: l.rest()[:prefix+hashes+1], close: `"` + strings.Repeat("#", hashes), multiline: true, raw: true,
	})
	return true
}

// skipHeredocs passes the bodies announced on the previous line, and counts
// them as part of that line's last lexeme.
func (l *lexer) skipHeredocs() {
	for _, terminator := range l.heredocs {
		for done := false; !done && l.pos < len(l.src); l.skipPast("\n") {
			done = strings.TrimSpace(l.restOfLine()) == terminator
			l.found[len(l.found)-1].endLine = l.line
		}
	}
	l.heredocs = nil
}

// directiveLine reads a preprocessor line, with its continuations.
func (l *lexer) directiveLine() bool {
	if !l.first || !l.at("#") || l.depth > 0 {
		return false
	}
	i := l.begin(directive)
	l.pos++
	l.pos += l.span(0, func(c byte) bool { return c == ' ' || c == '\t' })
	if l.at("define") {
		l.pos += len("define")
		faults := l.faults
		for l.depth++; l.pos < len(l.src) && !l.at("\n"); {
			l.next()
		}
		l.depth, l.faults = 0, faults
	}
	for l.pos < len(l.src) && !l.at("\n") {
		if l.at("\\\n") || l.at("\\\r\n") {
			l.skipPast("\n")
		} else if !l.comment() {
			l.pos++
		}
	}
	l.finish(i)
	return true
}

// backquotedName reads a keyword or phrase used as a name.
func (l *lexer) backquotedName() bool {
	if !l.at("`") {
		return false
	}
	n := l.span(1, func(c byte) bool { return c != '`' && c != '\n' })
	if l.peek(1+n) != '`' {
		return false
	}
	l.emit(word, n+2)
	return true
}

// expectsOperand reports whether a "/" or "<" here starts a literal, and is no operator.
func (l *lexer) expectsOperand() bool {
	if len(l.found) == 0 {
		return true
	}
	switch previous := l.found[len(l.found)-1]; previous.class {
	case word:
		return l.lang.beforeOperand[previous.text]
	case mark:
		ended := previous.embedded && l.depth == 0
		return !ended && previous.closes == 0 && previous.text != "++" && previous.text != "--"
	default:
		return false
	}
}

// guess keeps what read consumed only if it succeeds.
func (l *lexer) guess(read func() bool) bool {
	if l.budget <= 0 {
		return false
	}
	start := *l
	if read() {
		return true
	}
	start.budget = l.budget - (l.pos - start.pos)
	*l = start
	return false
}
