package symbols

// A boundary counts the items that make up the first statement of a block.
// The first skip items are decorators, and belong to it whatever the layout.
type boundary func(lang *language, block statement, skip int) int

// atSemicolon ends a statement at a semicolon, or after a body in braces.
func atSemicolon(lang *language, s statement, skip int) int {
	assigned, called, tagged := false, false, false
	for n := skip; n < s.len(); n++ {
		t, next := s.at(n), s.text(n+1)
		// A semicolon may be missing in a half-edited file, and after a macro.
		if n > skip && t.afterBlank && t.indent <= s.at(0).indent && t.text != "{" {
			return n
		}
		if t.text == ";" || t.unclosed {
			return n + 1
		}
		switch t.text {
		case "=", "=>":
			assigned = assigned || s.text(n-1) != "operator" && s.text(n-2) != "operator"
		case "(":
			called = called || !lang.attributes[s.text(n-1)]
		case "struct", "union", "enum", "class":
			tagged = lang.declaresAfterBody
		case "{":
			namesFollow := tagged && !called
			if !assigned && !namesFollow && next != ";" && next != "," && next != "=" && next != "{" && next != "catch" {
				return n + 1
			}
		}
	}
	return s.len()
}

// atLineEnd ends a statement at a semicolon, or at a line break that nothing bridges.
func atLineEnd(lang *language, s statement, skip int) int {
	onlyModifiers := true
	for n := skip; n < s.len(); n++ {
		t, next := s.at(n), s.at(n+1)
		if t.text == ";" || t.unclosed {
			return n + 1
		}
		onlyModifiers = onlyModifiers && lang.modifiers[t.text]
		switch {
		case onlyModifiers, lang.continuesBefore[next.text]:
		case !next.first:
			if t.text == "{" && next.class == word {
				return n + 1
			}
		case lang.startsDeclaration(s.from(n + 1)):
			if t.text != "=" && t.text != "=>" || next.indent <= s.at(0).indent {
				return n + 1
			}
		case n == skip && lang.rules[t.text] != nil && next.class == word: // a keyword alone on its line
		case lang.continuesAfter[t.text] && s.text(n-1) != ".":
		case !s.at(0).first || next.indent <= s.at(0).indent || t.text == "{":
			return n + 1
		}
	}
	return s.len()
}

// atOutdent ends a statement before the next line that is indented no deeper.
func atOutdent(_ *language, s statement, skip int) int {
	compound := false
	for n := skip; n < s.len(); n++ {
		t := s.at(n)
		if n > skip && t.first && t.indent <= s.at(0).indent {
			return n
		}
		if compound = compound || t.text == ":"; t.text == ";" && !compound {
			return n + 1
		}
	}
	return s.len()
}
