package symbols

import "strings"

func php() *language {
	return &language{
		slashComments: true, hashComments: true,
		quotes:  []quote{{open: `"`, close: `"`, multiline: true}, {open: "'", close: "'", multiline: true}},
		special: lexPHP,
		keywords: wordsOf(`abstract array as break case catch class clone const continue declare default do echo else
			elseif enum extends false final finally fn for foreach function global if implements instanceof interface
			match namespace new null private protected public readonly return self static switch throw trait true try
			use var while yield`),
		boundary:  atSemicolon,
		decorator: "#",
		modifiers: wordsOf("public private protected static abstract final readonly var"),
		declare:   byKeyword,
		rules: map[string]rule{
			"class": containerOf(kindClass), "trait": containerOf(kindClass),
			"interface": containerOf(kindType), "enum": containerOf(kindType),
			"namespace": transparent, "if": transparent, "use": dottedImport,
			"function": func(o *outliner, s statement, k int, in scope) {
				if s.text(k+1) == "&" {
					k++
				}
				leafOf(kindFunc, "{")(o, s, k, in)
			},
			"const": func(o *outliner, s statement, k int, in scope) {
				bindings(o, s, max(k, s.find(k, "=")-2), in)
			},
		},
		otherwise: phpProperty,
	}
}

// lexPHP passes the text outside the PHP tags, and reads heredocs and the start of attributes.
func lexPHP(l *lexer) bool {
	switch {
	case l.at("<?php"):
		l.pos += len("<?php")
	case l.at("?>"), len(l.found) == 0 && l.line == 1 && l.pos == 0:
		l.emit(mark, 0)
		l.found[len(l.found)-1].text = ";"
		l.skipPast("<?")
		if l.at("php") {
			l.pos += len("php")
		}
	case l.at("#["):
		l.emit(mark, 1)
	case l.at("<<<"):
		i := l.begin(literal)
		terminator := unquote(strings.TrimSpace(l.restOfLine()[3:]))
		for l.skipPast("\n"); l.pos < len(l.src); l.skipPast("\n") {
			l.pos += l.span(0, func(c byte) bool { return c == ' ' || c == '\t' })
			if l.at(terminator) && !isWordByte(l.peek(len(terminator))) {
				l.pos += len(terminator)
				break
			}
		}
		l.finish(i)
	default:
		return false
	}
	return true
}

func phpProperty(o *outliner, s statement, k int, in scope) {
	for n := k; in.inType && n < s.len(); n++ {
		if strings.HasPrefix(s.text(n), "$") {
			bindings(o, s, n-1, in)
			return
		}
	}
}
