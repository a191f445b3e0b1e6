package symbols

import "strings"

// keywordBlock is the kind of bracket that "end" closes.
const keywordBlock = 'e'

func ruby() *language {
	return &language{
		hashComments: true,
		quotes: []quote{
			{open: `"`, close: `"`, hole: "#{", multiline: true},
			{open: "`", close: "`", hole: "#{"},
			{open: "'", close: "'", multiline: true},
		},
		special:       lexRuby,
		beforeOperand: wordsOf("if elsif unless when while until and or not return then"),
		markBlocks:    markRubyBlocks,
		keywords: wordsOf(`alias and begin break case class def do else elsif end ensure false for if in module next nil
			not or redo rescue retry return self super then true undef unless until when while yield`),
		boundary: rubyBoundary,
		declare:  declareRuby,
	}
}

// rubyBoundary ends a statement at a line break that no operator bridges.
func rubyBoundary(_ *language, s statement, _ int) int {
	for n := range s.len() {
		t, next := s.at(n), s.at(n+1)
		bridged := t.class == mark && t.opens == 0 && t.text != "|" || next.text == "." || next.text == "&."
		if t.text == ";" || next.first && (!bridged || next.text == "def") {
			return n + 1
		}
	}
	return s.len()
}

// markRubyBlocks makes brackets of "end" and the keywords that it closes.
func markRubyBlocks(code []lexeme) {
	loopLine := 0
	for i := range code {
		t := &code[i]
		if t.class != word || i > 0 && (code[i-1].text == "." || code[i-1].text == "&." || code[i-1].text == "def") {
			continue
		}
		if i+1 < len(code) && code[i+1].text == ":" && !code[i+1].spaced {
			continue // a key
		}
		// Anywhere else, "if" and "while" modify the statement before them.
		startsExpression := t.first || i == 0 || code[i-1].class == mark && code[i-1].closes == 0
		opens := false
		switch t.text {
		case "end":
			t.closes = keywordBlock
		case "class", "module", "begin", "case":
			opens = true
		case "def":
			opens = !isEndlessDef(code[i+1:])
		case "do":
			opens = t.line != loopLine
		case "if", "unless":
			opens = startsExpression
		case "while", "until", "for":
			if opens = startsExpression; opens {
				loopLine = t.line
			}
		}
		if opens {
			t.opens = keywordBlock
		}
	}
}

// isEndlessDef reports whether what follows "def" has the form "name(…) = value".
func isEndlessDef(code []lexeme) bool {
	const maxHeader = 128
	open := 0
	for i, t := range code[:min(len(code), maxHeader)] {
		if i > 0 && open == 0 && (t.spaced || t.text == ";") {
			return t.text == "="
		}
		switch t.text {
		case "(":
			open++
		case ")":
			open--
		}
	}
	return false
}

func declareRuby(o *outliner, s statement, in scope) {
	k := 0
	if s.isWord(0) && s.text(1) == "def" {
		k = 1 // private def …
	}
	inner := s.from(k + 1)
	if s.at(k).opens == keywordBlock {
		inner = s.inside(k)
	}
	switch keyword := s.text(k); {
	case keyword == "def":
		rubyDef(o, s, inner, in)
	case keyword == "class" && inner.text(0) == "<<":
		o.block(inner.from(2), in.nested())
	case keyword == "class" || keyword == "module":
		header := inner.slice(0, rubyBoundary(nil, inner, 0))
		name := strings.ReplaceAll(strings.TrimPrefix(header.slice(0, header.find(0, "<")).compact(), "::"), "::", ".")
		kind := kindClass
		if keyword == "module" {
			kind = kindModule
		}
		o.add(s, in, name, kind, keyword+" "+header.String())
		o.block(inner.from(header.len()), in.enter(name, true))
	case keyword == "if" || keyword == "unless" || keyword == "begin":
		o.block(inner, in.nested())
	case keyword == "require" || keyword == "require_relative":
		if inner.text(0) == "(" {
			inner = inner.inside(0)
		}
		if inner.at(0).class == literal {
			o.addImport(s, unquote(inner.text(0)))
		}
	case s.isWord(0) && isUpper(keyword[0]) && s.text(1) == "=":
		o.add(s, in, keyword, kindValue, keyword)
	}
}

func rubyDef(o *outliner, s, inner statement, in scope) {
	from := 0
	if inner.text(1) == "." {
		from = 2 // def self.name
	}
	end := from + 1
	for end < inner.len() && !inner.at(end).spaced && inner.text(end) != "(" && inner.text(end) != ";" {
		end++ // name=, []= and other operators
	}
	name := inner.slice(from, end).compact()
	if inner.text(end) == "(" && !inner.at(end).first {
		end++
	} else {
		for end < inner.len() && !inner.at(end).first && inner.text(end) != ";" && s.at(s.find(0, "def")).opens != 0 {
			end++
		}
	}
	o.add(s, in, name, kindFunc, "def "+inner.slice(0, end).String())
}
