package privacy

import (
	"slices"
	"strings"
)

// bond says how firmly the syntax ties a value to a name.
type bond int

const (
	near     bond = iota // they share an expression, so the value must look like a secret
	assigned             // a string is the name's value, but a bare word may be code
	setting              // a bare word is the value too, as in a shell
)

// findNamed finds the literals that stand beside a telling name. It knows no
// language, only the few ways in which all of them tie a value to a name.
func findNamed(s, lower string) (found []span) {
	for _, cue := range nameCues {
		for at := 0; ; {
			i := strings.Index(lower[at:], cue)
			if i < 0 {
				break
			}
			n := nameAround(s, at+i)
			if at = n.end; n.kind == noSecret {
				continue
			}
			f := finder{name: n, lead: cursor{s, n.start, n.start}.before()}
			after := cursor{s, n.end, min(n.end+reach, len(s))}
			if f.kind != several {
				f.read(after)
			} else if after.skip(`"'` + blanks); after.skip(":=") {
				f.value(after, near)
			}
			for _, secret := range f.found {
				found, at = append(found, secret), max(at, secret.end)
			}
			if len(f.found) == 0 {
				found = append(found, f.onLine(after)...)
			}
		}
	}
	return found
}

// finder finds the secrets of one name.
type finder struct {
	name
	lead  string // what precedes the name on its line
	found []span
}

func (f *finder) follows(endings ...string) bool { return endsInAny(f.lead, endings) }

// startsLine reports whether the name is a line's key, as in YAML or an INI file.
func (f *finder) startsLine() bool { return strings.TrimLeft(f.lead, blanks+"-") == "" }

// read takes a cursor that stands after the name.
func (f *finder) read(c cursor) {
	closed := c.skip(`\` + quotes)
	isString := closed && f.follows(`"`, `'`)
	// A closing tag, a branch of a conditional and a test's verdict give no value.
	if f.follows("</", `? "`, `? '`) || f.text == "PASS" && f.follows("--- ") {
		return
	}
	if isString || f.follows(": ", ">", "=") && (c.atLineEnd() || c.sees(",<")) {
		f.pair(c)
	}
	if size := c; size.skip("[") && (size.skip("0123456789") || size.sees("]")) { // an array's
		c = size
	}
	if c.skip("])*"); c.startsWith("} = ") { // Perl's subscript
		c.at++
	}
	spaced := c.skip(blanks)
	switch {
	case c.startsWith("::"):
	case c.take("===", "!==", "==", "!=") != "":
		c.skip(blanks)
		f.quoted(&c, near)
	case c.sees(":=") || c.startsWith("||=", "??=", "?=", "<- "):
		f.operator(c, spaced)
	case c.take("||", "??", "?:") != "" || spaced && !f.follows("`") && c.take("or ") != "":
		c.skip(blanks)
		f.quoted(&c, assigned)
	case c.sees(">") && !spaced:
		c.at++
		if isString {
			f.element(c, near)
		} else if strings.Contains(f.lead, "<") {
			f.element(c, assigned)
		}
	case c.sees("(") && !closed:
		f.call(c)
	case c.sees(",") && isString:
		f.argument(c)
	case spaced:
		f.beside(c, closed)
	}
}

// onLine is for a syntax that read does not know, and for prose. It finds the strings and words on the
// name's line that could hardly be anything but a secret. It takes a cursor that stands after the name.
func (f *finder) onLine(c cursor) (found []span) {
	if f.kind < token {
		return nil
	}
	if rest := strings.TrimSpace(c.until("\n")); strings.HasSuffix(rest, "):") || strings.Contains(rest, "<<") { // a body follows
		c.skip("\n")
		c.until("\n")
	}
	for c.at, c.end = f.start-len(f.lead), c.at; c.at < c.end; {
		c.skip(blanks + "\n")
		quoted := c.skip(quotes)
		start := c.at
		word := strings.TrimRight(c.until(blanks+"\n"+quotes), ",.;")
		if len(word) >= 8 && start != f.start && (!quoted || c.sees(quotes)) && f.isSecretAnywhere(word) {
			found = append(found, span{start, start + len(word)})
		}
	}
	return found
}

// operator reads NAME=value, name: value, name: Type = value and ${NAME:-value}.
func (f *finder) operator(c cursor, spaced bool) {
	inExpansion := f.follows("${")
	operator := c.take(":=", "=>", "||=", "??=", "?=", "<-", "=", ":**", ":")
	if inExpansion {
		if c.take("-"); !c.sees("?+") {
			f.consider(c, setting, false, (*cursor).fallback)
		}
		return
	}
	isTight := operator == "=" && !spaced
	spacedAfter := c.skip(blanks)
	switch {
	case operator == ":" && skipType(&c):
		f.value(c, assigned)
	case f.phrase(c, operator):
	case isTight && (f.isVariable() || !spacedAfter && (f.isFlag() || f.lead == "" || f.follows("="))):
		f.value(c, setting)
	case isTight && !spacedAfter, operator == ":" && spacedAfter:
		f.field(c)
	default:
		f.value(c, assigned)
	}
}

// skipType passes a type and the = after it, if that is what comes next.
func skipType(c *cursor) bool {
	next, depth := *c, 0
	for next.word(); next.at < next.end; next.word() {
		switch {
		case next.sees("[<"):
			depth++
		case next.sees("]>"):
			depth--
		case depth == 0 && next.take(" = ", `="`, "='") != "":
			next.at--
			// Without spaces, the = may be the padding of base64 before a closing quote.
			if !next.skip(blanks) && hasDigit(c.text[c.at:next.at]) {
				return false
			}
			*c = next
			return true
		case next.take("&'") != "":
			continue
		case !next.sees(" &*?|:") && (depth <= 0 || !next.sees(",")):
			return false
		}
		next.at++
	}
	return false
}

// beside reads what follows a name and a space: a command's argument, a type, or the rest of a sentence.
func (f *finder) beside(c cursor, closed bool) {
	b := near
	if f.isFlag() || f.follows("ENV ") {
		b = setting
	} else if !closed && (!f.isWord() || f.follows("with ", ":")) {
		b = assigned
	}
	switch {
	case c.take("is ", "is: ") != "":
		if !f.quoted(&c, assigned) {
			f.bare(c, assigned)
		}
	case f.parts[0] == "identified":
		f.identifiedBy(c)
	case !closed && skipDeclaration(&c):
		f.value(c, assigned)
	case c.sees("{") && closed:
		c.skip("{ ")
		f.quoted(&c, near)
	case f.follows("| ") && c.take("| ") != "": // a row of a table
		f.value(c, near)
	case c.take("--body ", "--value ") != "":
		f.value(c, setting)
	case f.quoted(&c, b), c.sees("-"), closed:
	case b == setting:
		f.bare(c, setting)
	case !f.isWord() || f.lead == "":
		f.bare(c, near)
	}
}

// identifiedBy reads the password of a user in SQL. The same words are common in prose.
func (f *finder) identifiedBy(c cursor) {
	lead := strings.ToLower(f.lead)
	isSQL := f.isVariable() || slices.ContainsFunc([]string{"create ", "alter ", "grant "}, func(verb string) bool {
		return strings.Contains(lead, verb)
	})
	if c.take("with ") != "" {
		c.word()
		c.skip(blanks)
	}
	if isSQL && c.take("by ") != "" && !f.quoted(&c, assigned) {
		f.bare(c, near)
	}
}

// skipDeclaration passes a type that has no colon, C#'s accessors or SQL's FOR clause, and the = after it.
func skipDeclaration(c *cursor) bool {
	next := *c
	if next.take("{ get", "for '", `for "`) != "" {
		next.until("=\n")
	} else {
		next.take("as ")
		next.skip("[]*")
		next.word()
		if !next.skip(blanks) {
			return false
		}
	}
	if next.take("= ") == "" {
		return false
	}
	*c = next
	return true
}

// call reads the arguments of a function with a telling name. Those of a setter or builder are its value.
func (f *finder) call(c cursor) {
	method := partsOf(f.text[strings.LastIndexByte(f.text, '.')+1:])
	first := c
	first.skip("( ")
	isBuilder := strings.Contains(f.text, ".") && (len(method) == 1 || slices.Contains(secretKeys, method[0]))
	startsWithUser := len(method) > 1 && method[len(method)-2] == "basic"
	if len(method) > 0 && !startsWithUser && (isBuilder || method[0] == "set" || method[0] == "with") {
		f.quoted(&first, assigned)
	}
	f.expression(c)
}

// argument reads what follows a name that is itself an argument, as in getenv("DB_PASSWORD", "value").
func (f *finder) argument(c cursor) {
	c.skip(",\n" + blanks)
	opening := strings.TrimRight(f.lead, `\`+quotes+blanks)
	callee, isFirst := strings.CutSuffix(opening, "(")
	isFirst = isFirst && callee != "" && isAlphanumeric(callee[len(callee)-1])
	if next := c; next.skip(quotes) && next.sees("-") { // the next flag
		return
	}
	if f.isFlag() && !isFirst || isFirst && !f.isWord() {
		f.quoted(&c, assigned)
	} else {
		f.quoted(&c, near)
	}
}

// pair reads a record in which one field has the name and a later one its value.
func (f *finder) pair(c cursor) {
	if c.take("</") != "" {
		c.word()
		if c.skip(">\n" + blanks); c.take("<value>", "<string>") != "" {
			f.element(c, assigned)
		}
		return
	}
	for c.at < c.end && !c.sees("})]>;") && c.take("\n\n", "\n\r\n") == "" {
		word := strings.ToLower(c.word())
		if word == "" {
			c.at++
			continue
		}
		field := c
		field.skip(`\` + quotes + blanks)
		switch isField := field.take("=>", "=", ":") != ""; {
		case word == "-" || isField && endsInAny(word, []string{"name", "key"}): // the next record
			return
		case isField && endsInAny(word, []string{"value", "default", "content"}):
			field.skip(blanks)
			end := field
			if end.bare(""); end.atLineEnd() && !f.isWord() && !f.follows(`"`, `'`) {
				f.value(field, setting)
			} else {
				f.value(field, assigned)
			}
			return
		}
	}
}
