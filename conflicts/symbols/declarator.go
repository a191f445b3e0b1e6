package symbols

import "strings"

// typedMember reads a member of Java or C#. Outside a type, only a delegate declares anything.
func typedMember(o *outliner, s statement, k int, in scope) {
	if in.inType || s.text(k-1) == "delegate" {
		declarators(o, s, k, in, kindValue)
	}
}

// declarators reads a declaration that starts with a type and not with a
// keyword, as in C: a function, or else names of the given kind.
func declarators(o *outliner, s statement, k int, in scope, kind string) {
	name, from, params := o.lang.functionName(s, k)
	if name == "" {
		variables(o, s, s.from(k), in, kind)
		return
	}
	hasBody := s.find(params, "{") < s.len()
	switch bare := from == 0 && !in.inType; {
	case bare && !hasBody && !strings.Contains(name, "."), from == 0 && !hasBody && isMacroName(name) && !strings.HasSuffix(in.owner, name):
		return // a call of a macro
	case bare && isMacroName(name):
		name += s.slice(params, params+1).String() // TEST(Suite, Case) { … }
	}
	if kind == kindValue {
		kind = kindFunc
	}
	if strings.Contains(name, ".") {
		kind = kindMethod
	}
	o.add(s, in, name, kind, s.slice(0, s.find(params, "{", "=>", ":")).String())
}

// functionName returns the name, the item at which it starts, and the item that
// holds the parameters. The name is empty if s declares no function.
func (lang *language) functionName(s statement, k int) (name string, from, params int) {
	for n := k; n < s.len(); n++ {
		switch s.text(n) {
		case "=", "=>", "{":
			return "", 0, 0
		case "operator":
			if !lang.keywords["operator"] {
				continue
			}
			params = s.find(n+2, "(")
			name, from = qualified(s, n, "operator"+strings.TrimPrefix(s.slice(n, params).String(), "operator"))
			return name, from, params
		case "(":
			at := n - 1
			if s.text(at) == "<" {
				at--
			}
			if at < k || !lang.namesFunction(s, at, n) {
				continue
			}
			if name = s.text(at); s.text(at-1) == "~" {
				name, at = "~"+name, at-1
			}
			name, from = qualified(s, at, name)
			return name, from, n
		}
	}
	return "", 0, 0
}

// namesFunction tells a function's name from the macros, attributes and pointer
// types that also stand before parentheses.
func (lang *language) namesFunction(s statement, at, params int) bool {
	name := s.text(at)
	if !s.isWord(at) || lang.keywords[name] || lang.attributes[name] || pointerName(s, params) != "" {
		return false
	}
	if !lang.macros {
		return s.text(params+2) != "(" || !s.isWord(params+1) // else a tuple is the result
	}
	if !isMacroName(name) {
		return true
	}
	next := s.text(params + 1)
	beforeName := next == "*" || s.isWord(params+1) && !isMacroName(next) && next != "const" && next != "override" && next != "noexcept"
	afterName := at >= 2 && s.isWord(at-1) && !lang.keywords[s.text(at-1)] && !isMacroName(s.text(at-1)) && next != "{"
	return !beforeName && !afterName
}

// pointerName is the name in "(*name)(…)", if item n starts that.
func pointerName(s statement, n int) string {
	if s.text(n) != "(" || s.text(n+1) != "(" && s.text(n+1) != "[" {
		return ""
	}
	inner := s.inside(n)
	for at := inner.find(0, "*", "&", "^"); at < inner.len(); at++ {
		if inner.isWord(at) && inner.text(at) != "const" {
			return inner.text(at)
		}
	}
	return ""
}

// qualified adds the owners in "A::B<T>::name" to a name that starts at item at.
func qualified(s statement, at int, name string) (string, int) {
	for depth := 0; s.text(at-1) == "::" && depth < maxNesting; depth++ {
		owner := at - 2
		if s.text(owner) == "<" {
			owner--
		}
		if !s.isWord(owner) {
			break
		}
		name, at = s.text(owner)+"."+name, owner
	}
	return name, at
}

// variables reads "T a = x, *b[2]" and C#'s properties, from the part of s that is list.
func variables(o *outliner, s, list statement, in scope, kind string) {
	var sharedType string
	for i, part := range list.split(",") {
		part = part.slice(0, part.find(0, "=", "=>", "{", ":", ";"))
		name, at := o.lang.variableName(part)
		if i == 0 && (name == "" || at == 0 && list.len() == s.len()) {
			return
		}
		signature := strings.TrimSpace(sharedType + " " + part.String())
		if i == 0 {
			before := s.len() - list.len()
			sharedType = s.slice(0, before+at).String()
			signature = s.slice(0, before+part.len()).String()
		}
		o.add(s, in, name, kind, signature)
	}
}

func (lang *language) variableName(s statement) (string, int) {
	for n := s.len() - 1; n >= 0; n-- {
		if name := pointerName(s, n); name != "" {
			return name, n
		}
	}
	for n := s.len() - 1; n >= 0; n-- {
		if s.text(n) == "this" {
			return "this", n // an indexer
		}
		if s.isWord(n) && s.text(n+1) != "(" {
			return qualified(s, n, s.text(n))
		}
	}
	return "", 0
}

func isMacroName(name string) bool {
	return len(name) > 1 && name == strings.ToUpper(name) && name != strings.ToLower(name)
}
