package symbols

import (
	"slices"
	"strings"
)

// outliner walks the statements of a file and of its containers. It never
// enters a function, so a broken body costs nothing outside it.
type outliner struct {
	lang  *language
	found []Symbol
}

// scope is the container whose statements are being read.
type scope struct {
	owner  string
	inType bool
	depth  int
}

func (in scope) qualify(name string) string {
	if in.owner == "" {
		return name
	}
	return in.owner + "." + name
}

func (in scope) enter(name string, isType bool) scope {
	return scope{in.qualify(name), isType, in.depth + 1}
}

// nested is the scope of a block that adds nothing to names.
func (in scope) nested() scope {
	in.depth++
	return in
}

func scanOutline(lang *language, src string) []Symbol {
	code, directives := structure(lang, src)
	o := &outliner{lang: lang}
	o.block(itemsOf(code, 0, len(code)), scope{})
	if lang.macros {
		o.directives(directives)
	}
	slices.SortStableFunc(o.found, func(a, b Symbol) int { return a.Start - b.Start })
	return o.found
}

// structure lexes src and pairs its brackets. If that goes badly, it also tries
// with every string held to one line, and keeps the reading with fewer faults.
func structure(lang *language, src string) (code, directives []lexeme) {
	read := func(cautious bool) (code, directives []lexeme, faults int) {
		all, faults := lex(lang, src, cautious)
		code = all[:0]
		for _, t := range all {
			if t.class == directive {
				directives = append(directives, t)
			} else if !t.embedded {
				code = append(code, t)
			}
		}
		if lang.markBlocks != nil {
			lang.markBlocks(code)
		}
		if pairBrackets(code, false) > 0 {
			faults += pairBrackets(code, true)
		}
		return code, directives, faults
	}
	code, directives, faults := read(false)
	if faults > 0 {
		if otherCode, otherDirectives, otherFaults := read(true); otherFaults <= faults {
			code, directives = otherCode, otherDirectives
		}
	}
	if lang.generics {
		pairAngles(code)
	}
	return code, directives
}

func (o *outliner) block(rest statement, in scope) {
	for rest.len() > 0 && in.depth < maxNesting {
		if n := o.lang.noise(rest); n > 0 {
			rest = rest.from(n)
			continue
		}
		skip := o.lang.decorators(rest)
		end := max(1, o.lang.boundary(o.lang, rest, skip))
		s := rest.slice(skip, end)
		s.start = rest.at(0).line
		if s.len() > 0 {
			o.lang.declare(o, s, in)
		}
		rest = rest.from(end)
	}
}

// add records s under name. Functions and values in a type are methods and fields.
func (o *outliner) add(s statement, in scope, name, kind, signature string) {
	if name = strings.Trim(name, "`"); name == "" || name == "_" {
		return
	}
	if in.inType && kind == kindFunc {
		kind = kindMethod
	} else if in.inType && kind == kindValue {
		kind = kindField
	}
	o.found = append(o.found, Symbol{in.qualify(name), kind, s.start, s.endLine(), signature})
}

func (o *outliner) addImport(s statement, path string) {
	if path != "" {
		o.add(s, scope{}, "import "+path, kindImport, "")
	}
}

// container records a type or module whose keyword is item k, and reads its members.
func (o *outliner) container(s statement, in scope, k int, name, kind string) {
	body := s.find(k, "{")
	o.add(s, in, name, kind, s.slice(0, body).String())
	members := s.inside(body)
	if o.lang.enumsListFirst && s.find(0, "enum") <= k {
		members = members.from(members.find(0, ";"))
	}
	if name != "" {
		o.block(members, in.enter(strings.Trim(name, "`"), kind != kindModule))
	}
}

// rule reads a statement whose keyword is item k.
type rule func(o *outliner, s statement, k int, in scope)

// byKeyword applies the rule for the statement's keyword, or else the language's last resort.
func byKeyword(o *outliner, s statement, in scope) {
	k := o.lang.keywordIndex(s)
	if apply := o.lang.rules[s.text(k)]; apply != nil {
		apply(o, s, k, in)
	} else if o.lang.otherwise != nil {
		o.lang.otherwise(o, s, k, in)
	}
}

// containerOf reads "class Name … { members }".
func containerOf(kind string) rule {
	return func(o *outliner, s statement, k int, in scope) {
		if s.isWord(k + 1) {
			o.container(s, in, k, s.text(k+1), kind)
		}
	}
}

// leafOf reads "keyword Name …", whose header stops at the first of ends.
func leafOf(kind string, ends ...string) rule {
	return func(o *outliner, s statement, k int, in scope) {
		if s.isWord(k + 1) {
			o.add(s, in, s.text(k+1), kind, s.slice(0, s.find(k, ends...)).String())
		}
	}
}

// namedByKeyword reads initialisers and the like, which have no other name.
func namedByKeyword(o *outliner, s statement, k int, in scope) {
	if in.inType {
		o.add(s, in, s.text(k), kindFunc, s.slice(0, s.find(k, "{")).String())
	}
}

// transparent reads a namespace, which is no symbol and qualifies none.
func transparent(o *outliner, s statement, k int, in scope) {
	o.block(s.inside(s.find(k, "{")), in.nested())
}

// dottedImport reads "import [static] a.b.c [as d]" and "using D = a.b.c".
func dottedImport(o *outliner, s statement, k int, in scope) {
	path := s.slice(k+1, s.find(k, "as"))
	if alias := path.find(0, "="); alias < path.len() {
		path = path.from(alias + 1)
	}
	for path.isWord(0) && path.isWord(1) {
		path = path.from(1)
	}
	if !in.inType {
		o.addImport(s, path.compact())
	}
}

// bindings reads "let a: T = x, b = y" and "let (a, b) = z".
func bindings(o *outliner, s statement, k int, in scope) {
	prefix := s.slice(0, k+1).String() + " "
	for _, part := range s.from(k + 1).split(",") {
		for _, name := range boundNames(part, 0) {
			signature := name
			if part.isWord(0) {
				signature = part.slice(0, part.find(0, "=", "{")).String()
			}
			o.add(s, in, strings.TrimPrefix(name, "$"), kindValue, prefix+signature)
		}
	}
}

// boundNames lists the names that the first item binds, through any destructuring.
func boundNames(s statement, depth int) []string {
	if s.isWord(0) {
		return []string{s.text(0)}
	}
	var names []string
	if s.at(0).opens != 0 && depth < maxNesting {
		for _, part := range s.inside(0).split(",") {
			if part.text(0) == "..." || part.text(0) == "*" {
				part = part.from(1)
			} else if s.text(0) == "{" && part.text(1) == ":" {
				part = part.from(2)
			}
			names = append(names, boundNames(part, depth+1)...)
		}
	}
	return names
}
