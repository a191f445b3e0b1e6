package symbols

import "strings"

// lexRuby reads the many forms that would otherwise pass for quotes, comments or keywords.
func lexRuby(l *lexer) bool {
	switch c, next := l.peek(0), l.peek(1); {
	case l.first && l.at("=begin"):
		l.skipPast("\n=end")
	case l.first && l.at("__END__"):
		l.pos = len(l.src)
	case c == '$' && !isWordByte(next) && next > ' ':
		l.emit(literal, 2)
	case c == ':' && isWordByte(next) && !isWordByte(l.peek(-1)), c == '@' && isWordByte(next):
		l.emit(literal, 1+l.rubyName(1))
	case l.at("@@"):
		l.emit(literal, 2+l.rubyName(2))
	case c == ':' && strings.IndexByte("/%`<", next) >= 0:
		l.emit(literal, 2)
	case c == '?' && next > ' ' && !isWordByte(l.peek(2)) && l.expectsOperand():
		l.emit(literal, 2)
	case isWordByte(c) && !isDigit(c):
		l.emit(word, l.rubyName(0))
	case l.at("<<"):
		return l.rubyHeredoc()
	case c == '/' && l.startsRubyLiteral():
		l.stringLiteral(quote{open: "/", close: "/", hole: "#{", multiline: true})
	case c == '%' && l.startsRubyLiteral():
		return l.percentLiteral()
	default:
		return false
	}
	return true
}

// rubyName measures a name that starts from bytes ahead, with its "?" or "!".
func (l *lexer) rubyName(from int) int {
	n := l.span(from, isWordByte)
	if c := l.peek(from + n); (c == '?' || c == '!') && l.peek(from+n+1) != '=' {
		n++
	}
	return n
}

// startsRubyLiteral also accepts an argument without parentheses, as in "split /,/".
func (l *lexer) startsRubyLiteral() bool {
	if l.first || l.expectsOperand() {
		return l.peek(-1) != '.'
	}
	previous := l.found[len(l.found)-1]
	return previous.class == word && previous.text != "def" && l.peek(-1) == ' ' && l.peek(1) != ' ' && l.peek(1) != '='
}

func (l *lexer) rubyHeredoc() bool {
	n := 2
	if l.peek(n) == '~' || l.peek(n) == '-' {
		n++
	}
	quotes := 0
	if strings.IndexByte("'\"`", l.peek(n)) >= 0 {
		quotes = 1
	}
	size := l.span(n+quotes, isWordByte)
	if size == 0 || n == 2 && !isUpper(l.peek(n+quotes)) || quotes == 1 && l.peek(n+1+size) != l.peek(n) {
		return false
	}
	l.heredocs = append(l.heredocs, l.rest()[n+quotes:][:size])
	l.emit(literal, n+size+2*quotes)
	return true
}

// percentLiteral reads %w[…] and its kin, whose brackets nest.
func (l *lexer) percentLiteral() bool {
	n := 1
	if strings.IndexByte("wWiIqQrsx", l.peek(n)) >= 0 {
		n++
	}
	opener := l.peek(n)
	if opener <= ' ' || opener == '=' || isWordByte(opener) {
		return false
	}
	closer := opener
	if at := strings.IndexByte("([{<", opener); at >= 0 {
		closer = ")]}>"[at]
	}
	return l.guess(func() bool {
		i, open := l.begin(literal), 1
		for l.pos += n + 1; open > 0 && l.pos < len(l.src); l.skip(1) {
			switch l.peek(0) {
			case '\\':
				l.skip(1)
			case closer:
				open--
			case opener:
				open++
			}
		}
		l.finish(i)
		return open == 0
	})
}
