package symbols

import (
	"strings"
	"unicode/utf8"
)

func rust() *language {
	value := leafOf(kindValue, "=")
	return &language{
		slashComments: true, nestedComments: true,
		quotes:   []quote{{open: `"`, close: `"`, multiline: true}, {open: `b"`, close: `"`, multiline: true}},
		special:  lexRust,
		generics: true,
		keywords: wordsOf(`as async await break const continue crate dyn else enum extern false fn for if impl in let
			loop match mod move mut pub ref return self Self static struct super trait true type unsafe use where while`),
		boundary: atSemicolon,
		ignore: func(s statement) int {
			if s.text(0) == "#" && s.text(1) == "!" {
				return 3 // an attribute of the enclosing module
			}
			return 0
		},
		decorator: "#",
		modifiers: wordsOf("pub async unsafe const extern default auto safe"),
		declare:   byKeyword,
		rules: map[string]rule{
			"fn": leafOf(kindFunc, "{"), "enum": leafOf(kindType, "{"), "type": leafOf(kindType, "="),
			"struct": rustStruct, "union": rustStruct, "trait": containerOf(kindType), "mod": containerOf(kindModule),
			"impl": rustImpl, "use": rustUse, "crate": rustUse, "extern": transparent, "const": value,
			"static": func(o *outliner, s statement, k int, in scope) {
				if s.text(k+1) == "mut" {
					k++
				}
				value(o, s, k, in)
			},
			"macro_rules": func(o *outliner, s statement, k int, in scope) {
				o.add(s, in, s.text(k+2), kindMacro, "")
			},
		},
	}
}

// lexRust reads raw strings and names, and tells characters from lifetimes.
func lexRust(l *lexer) bool {
	switch {
	case l.at("br"), l.at("cr"):
		return l.fenced(2)
	case l.at("r#") && isWordByte(l.peek(2)):
		l.emit(word, 2+l.span(2, isWordByte))
	case l.at("r"):
		return l.fenced(1)
	case l.at("b'"):
		l.stringLiteral(quote{open: "b'", close: "'"})
	case l.at("'"):
		if _, size := utf8.DecodeRuneInString(l.rest()[1:]); l.peek(1) == '\\' || l.peek(1+size) == '\'' {
			l.stringLiteral(quote{open: "'", close: "'"})
		} else {
			l.emit(literal, 1+l.span(1, isWordByte))
		}
	default:
		return false
	}
	return true
}

func rustStruct(o *outliner, s statement, k int, in scope) {
	leafOf(kindType, "{")(o, s, k, in)
	for _, part := range s.inside(s.find(k, "{")).split(",") {
		field := part.from(o.lang.decorators(part))
		field.start = part.at(0).line
		if colon := field.find(0, ":"); colon < field.len() && field.isWord(colon-1) {
			o.add(field, in.enter(s.text(k+1), true), field.text(colon-1), kindValue, field.String())
		}
	}
}

// rustImpl names the block "impl Trait for Type", and its members after the type.
func rustImpl(o *outliner, s statement, k int, in scope) {
	lastName := func(path statement) string {
		for n := path.len() - 1; n >= 0; n-- {
			if path.isWord(n) {
				return path.text(n)
			}
		}
		return path.compact()
	}
	body := s.find(k, "{")
	header := s.slice(k+1, s.find(k, "where", "{"))
	if header.text(0) == "<" {
		header = header.from(1)
	}
	name := "impl "
	if n := header.find(0, "for"); n < header.len() {
		name += lastName(header.slice(0, n)) + " for "
		header = header.from(n + 1)
	}
	owner := lastName(header)
	o.add(s, in, name+owner, kindExtension, s.slice(0, body).String())
	o.block(s.inside(body), in.enter(owner, true))
}

// rustUse names "use a::b::{c, d}" after a::b, so that adding to the list keeps the name.
func rustUse(o *outliner, s statement, k int, _ scope) {
	path := strings.TrimSuffix(s.slice(k+1, s.find(k, "{", "as")).compact(), "::")
	if path == "" {
		path = s.inside(s.find(k, "{")).text(0)
	}
	o.addImport(s, path)
}
