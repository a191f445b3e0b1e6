package privacy

import "strings"

// value reads what a name is given: a literal, or an expression with literals in it.
func (f *finder) value(c cursor, b bond) {
	if next := c; next.take("&", "!!") != "" && next.word() != "" && next.skip(blanks) { // YAML's anchor or tag
		c = next
	}
	if next := c; next.skip("|>+-") && next.atLineEnd() && c.sees("|>") {
		next.until("\n")
		next.skip("\n" + blanks)
		f.consider(next, assigned, true, (*cursor).block)
		return
	}
	if c.atLineEnd() {
		f.nextLine(c)
		return
	}
	if f.quoted(&c, b) {
		if f.follows(", ") && c.take(", ") != "" { // user, password = "a", "b"
			f.quoted(&c, near)
		}
	} else if !f.bare(c, b) {
		f.expression(c)
	}
}

// nextLine reads a value that begins below its name.
func (f *finder) nextLine(c cursor) {
	c.until("\n")
	c.skip("\n" + blanks)
	if c.take("value: ") != "" {
		f.value(c, assigned)
		return
	}
	for c.take("- ") != "" {
		if !f.quoted(&c, near) {
			f.bare(c, near)
		}
		c.until("\n")
		if c.skip("\n" + blanks); !c.sees("-") {
			return
		}
	}
	if fields := c; len(c.before()) > len(f.lead) && strings.Contains(c.rest(), ": ") { // those of a parameter, such as its default
		fields.end = fields.block().end
		fields.at = c.at
		f.pair(fields)
	}
	next := c
	if _, found := next.quoted(); found && !next.sees(":") && !c.startsWith(`"""`, "'''") { // no key, no doc comment
		f.quoted(&c, assigned)
	} else if next.bare(""); !found && next.atLineEnd() && !strings.ContainsAny(c.text[c.at:next.at], "=:") {
		f.bare(c, near)
	}
}

// field reads name=word and name: word, where even a plain word is a password if nothing follows that code would have.
func (f *finder) field(c cursor) {
	next := c
	word := next.word()
	ends := next.atLineEnd() || strings.HasSuffix(c.before(), "=") && next.sees(blanks+";&"+quotes)
	if ends && len(word) >= 6 && f.isPassword() && !strings.Contains(word, ".") && !isDescription(word) {
		f.value(c, setting)
	} else {
		f.value(c, assigned)
	}
}

// phrase reads a password of plain words that fills the rest of its line, and reports whether there is one.
// After a colon, where a description may stand too, it needs a digit.
func (f *finder) phrase(c cursor, operator string) bool {
	line := c
	words := line.line().of(c.text)
	isEntry := operator == "=" && f.lead == "" && !f.isVariable() ||
		operator == ":" && f.startsLine() && hasDigit(words)
	return isEntry && f.isPassword() && isPhrase(words) && f.consider(c, assigned, true, (*cursor).line)
}

// expression reads the strings in a call or tuple, up to the end of the statement or a field of another name.
func (f *finder) expression(c cursor) {
	for depth := 0; c.at < c.end && !c.closesString(); {
		if f.quoted(&c, near) {
			continue
		}
		if word := strings.ToLower(c.word()); word != "" {
			if c.take("::") == "" && c.sees("=:") && word != "default" && word != "value" {
				return
			}
			continue
		}
		switch {
		case c.sees("([{"):
			depth++
		case c.sees(")]}"):
			depth--
		}
		if depth < 0 || c.sees(";#") || depth == 0 && c.sees(",\n") || c.take("//") != "" {
			return
		}
		c.at++
	}
}

// element judges the text of an XML element, if a closing tag shows that it is one.
func (f *finder) element(c cursor, b bond) {
	next := c
	next.element()
	if next.skip(blanks + "\n"); next.at == next.end && next.end < len(c.text) || next.take("</") != "" {
		f.consider(c, b, true, (*cursor).element)
	}
}

// quoted passes and judges a string, and reports whether one came next.
func (f *finder) quoted(c *cursor, b bond) bool {
	start := *c
	_, found := c.quoted()
	if found {
		f.consider(start, b, true, func(c *cursor) span { content, _ := c.quoted(); return content })
	}
	return found
}

// bare reports whether a secret without quotes comes next.
func (f *finder) bare(c cursor, b bond) bool {
	separators := ",;&"
	if b == setting && (f.isVariable() || f.isFlag()) {
		separators = ""
	}
	return f.consider(c, b, false, func(c *cursor) span { return c.bare(separators) })
}

// consider judges a value by what of it is within reach, and if it is a secret, reads all of it.
func (f *finder) consider(c cursor, b bond, quoted bool, read func(*cursor) span) bool {
	judged := c
	judged.end = min(c.at+reach, len(c.text))
	if !f.isSecret(read(&judged).of(c.text), b, quoted) {
		return false
	}
	c.end = len(c.text)
	f.found = append(f.found, read(&c))
	return true
}
