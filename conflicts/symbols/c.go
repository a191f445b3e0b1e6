package symbols

import "strings"

const cKeywords = `auto bool break case char const continue default do double else enum extern false float for goto if
	inline int long register restrict return short signed sizeof static struct switch true typedef union unsigned void
	volatile while`

func plainC() *language {
	return &language{
		slashComments:     true,
		quotes:            plainQuotes(),
		special:           lexC,
		keywords:          wordsOf(cKeywords),
		boundary:          atSemicolon,
		declaresAfterBody: true,
		ignore:            cNoise,
		attributes:        wordsOf("__attribute__ __declspec alignas _Alignas decltype typeof __typeof__ noexcept __asm__ requires"),
		declare:           declareC,
		macros:            true,
	}
}

// cpp also reads headers, which may be either language.
func cpp() *language {
	lang := plainC()
	lang.generics = true
	lang.keywords = wordsOf(cKeywords + ` catch class constexpr delete explicit friend mutable namespace new noexcept
		nullptr operator override private protected public template this throw try typename using virtual`)
	return lang
}

// lexC reads directives, raw strings, and numbers such as 1'000.
func lexC(l *lexer) bool {
	const maxDelimiter = 16
	switch {
	case isDigit(l.peek(0)):
		l.emit(literal, l.span(0, func(c byte) bool { return isWordByte(c) || c == '\'' }))
	case l.at(`R"`):
		open, _, ok := strings.Cut(l.rest()[:min(len(l.rest()), maxDelimiter+3)], "(")
		if !ok {
			return false
		}
		l.stringLiteral(quote{open: open + "(", close: ")" + open[2:] + `"`, multiline: true, raw: true})
	default:
		return l.directiveLine()
	}
	return true
}

// cNoise counts an access label, or a macro that stands alone without a semicolon.
func cNoise(s statement) int {
	switch first := s.text(0); {
	case first == "public" || first == "private" || first == "protected" || first == "signals":
		if colon := s.slice(0, 3).find(0, ":"); s.text(colon) == ":" {
			return colon + 1
		}
	case !isMacroName(first):
	case s.text(1) == "(" && s.at(2).first && s.isWord(2) && s.text(3) != "(":
		return 2
	case s.at(1).first && (s.text(2) == ":" || s.text(1) == "namespace"):
		return 1
	}
	return 0
}

func declareC(o *outliner, s statement, in scope) {
	k := 0
	for s.text(k) == "template" && s.text(k+1) == "<" {
		k += 2
	}
	if s.text(k) == "inline" && s.text(k+1) == "namespace" {
		k++
	}
	switch keyword := s.text(k); {
	case keyword == "namespace", keyword == "extern" && s.text(k+2) == "{":
		transparent(o, s, k, in)
	case keyword == "using" && s.text(k+2) == "=":
		leafOf(kindType, ";")(o, s, k, in)
	case keyword == "using":
		dottedImport(o, s, k, in)
	case keyword == "friend" && s.find(k, "{") == s.len():
	default:
		kind := kindValue
		if keyword == "typedef" {
			kind = kindType
		}
		if !cTaggedType(o, s, k, in, kind) {
			declarators(o, s, k, in, kind)
		}
	}
}

// cTaggedType reads a struct, class, union or enum and the names after its
// body. It reports false if s only mentions such a type.
func cTaggedType(o *outliner, s statement, k int, in scope, kindOfNames string) bool {
	tag := s.find(k, "struct", "class", "union", "enum")
	if tag == s.len() || s.find(k, "=") < tag {
		return false
	}
	body, name := s.find(tag, "{"), ""
	header := s.slice(tag+1, s.find(tag, ":", "{", ";"))
	if body == s.len() {
		return header.len() == 1 || header.text(0) == "class" // declared ahead, which is no symbol
	}
	for n := range header.len() {
		switch text := header.text(n); {
		case text == "=", text == "(" && !o.lang.attributes[header.text(n-1)] && (n > 1 || !header.isWord(n+1)):
			return false
		case header.isWord(n) && text != "final" && text != "class" && header.text(n+1) != "(":
			name, _ = qualified(header, n, text)
		}
	}
	var names []string
	for _, part := range s.from(body + 1).split(",") {
		if after, _ := o.lang.variableName(part.slice(0, part.find(0, "="))); after != "" && after != name {
			names = append(names, after)
		}
	}
	kind := kindType
	if s.text(tag) == "class" {
		kind = kindClass
	}
	signature := s.slice(0, body).String()
	o.add(s, in, name, kind, signature)
	for _, after := range names {
		o.add(s, in, after, kindOfNames, signature)
	}
	if name == "" && len(names) > 0 {
		name = names[0]
	}
	if s.text(tag) == "enum" {
		return true
	}
	if name == "" {
		o.block(s.inside(body), in.nested())
	} else {
		o.block(s.inside(body), in.enter(name, true))
	}
	return true
}

func (o *outliner) directives(lines []lexeme) {
	for _, line := range lines {
		text := strings.TrimSpace(line.text[1:])
		if rest, ok := strings.CutPrefix(text, "include"); ok {
			rest = strings.TrimLeft(rest, " \t<\"")
			if end := strings.IndexAny(rest, ">\""); end > 0 {
				o.found = append(o.found, Symbol{"import " + rest[:end], kindImport, line.line, line.endLine, ""})
			}
		} else if rest, ok := strings.CutPrefix(text, "define"); ok {
			l := lexer{src: strings.TrimSpace(rest)}
			name := l.src[:l.span(0, isWordByte)]
			signature := name
			if end := strings.IndexByte(l.src, ')'); l.peek(len(name)) == '(' && end > 0 {
				signature = strings.Join(strings.Fields(l.src[:end+1]), "")
			}
			if name != "" {
				o.found = append(o.found, Symbol{name, kindMacro, line.line, line.endLine, signature})
			}
		}
	}
}
