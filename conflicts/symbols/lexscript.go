package symbols

// lexScript reads JavaScript's private names, shebang and regular expressions.
func lexScript(l *lexer) bool {
	switch {
	case l.at("#!"):
		l.pos += len(l.restOfLine())
	case l.at("#"):
		l.emit(word, 1+l.span(1, isWordByte))
	case l.at("/") && l.peek(1) != '/' && l.peek(1) != '*' && l.expectsOperand():
		return l.guess(l.regularExpression)
	default:
		return false
	}
	return true
}

func (l *lexer) regularExpression() bool {
	i := l.begin(literal)
	inClass := false
	for l.pos++; l.pos < len(l.src) && !l.at("\n"); l.skip(1) {
		switch l.peek(0) {
		case '\\':
			l.skip(1)
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '/':
			if !inClass {
				l.skip(1 + l.span(1, isWordByte))
				l.finish(i)
				return true
			}
		}
	}
	return false
}

// lexJSX reads an element as one literal with code in it, as its text may hold
// lone quotes and brackets. What does not close like an element is type parameters.
func lexJSX(l *lexer) bool {
	if !l.at("<") || !isWordByte(l.peek(1)) && l.peek(1) != '>' || !l.expectsOperand() {
		return false
	}
	return l.guess(func() bool {
		i, indent := l.begin(literal), l.indent
		l.depth++
		closed := l.jsxElement()
		l.emit(literal, 0) // so that what follows sees an operand before it
		l.depth--
		l.finish(i)
		l.indent, l.blank = indent, false
		return closed
	})
}

func (l *lexer) jsxElement() bool {
	for open := 0; l.pos < len(l.src) && l.depth < maxNesting; {
		switch l.peek(0) {
		case '<':
			closing := l.peek(1) == '/'
			if !l.jsxTag() {
				return false
			}
			if closing {
				open--
			} else if l.peek(-2) != '/' {
				open++
			}
			if open == 0 {
				return true
			}
		case '{':
			l.pos++
			l.hole('{', true)
		case '>', '}':
			return false
		default:
			l.skip(1)
		}
	}
	return false
}

func (l *lexer) jsxTag() bool {
	typeArguments := 0
	for l.pos++; l.pos < len(l.src); {
		switch c := l.peek(0); {
		case c == '>':
			if l.pos++; typeArguments == 0 {
				return true
			}
			typeArguments--
		case c == '<':
			typeArguments++
			l.pos++
		case c == '{':
			l.pos++
			l.hole('{', true)
		case c == '"' || c == '\'':
			l.pos++
			l.skipPast(string(c))
		case isWordByte(c):
			l.emit(word, l.span(0, isWordByte))
		case c == '.':
			l.emit(mark, 1)
		case typeArguments == 0 && (c == ',' || c == '(' || c == ';'):
			return false
		case !l.comment():
			l.skip(1)
		}
	}
	return false
}
