package symbols

import "strings"

func python() *language {
	rules := map[string]rule{
		"def": leafOf(kindFunc, ":"), "class": pythonClass, "type": pythonAlias,
		"import": pythonImport, "from": pythonFrom,
	}
	// What a condition or a guard declares belongs to the scope around it.
	for keyword := range wordsOf("if elif else try except finally with") {
		rules[keyword] = func(o *outliner, s statement, k int, in scope) {
			o.block(s.from(s.find(k, ":")+1), in.nested())
		}
	}
	return &language{
		hashComments: true,
		special:      lexPythonString,
		keywords: wordsOf(`False None True and as assert async await break class continue def del elif else except
			finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`),
		boundary:  atOutdent,
		decorator: "@",
		modifiers: wordsOf("async"),
		declare:   byKeyword,
		rules:     rules,
		otherwise: pythonAssignment,
	}
}

func lexPythonString(l *lexer) bool {
	n := 0
	for n < 2 && strings.IndexByte("rbfutRBFUT", l.peek(n)) >= 0 {
		n++
	}
	if l.peek(n) != '"' && l.peek(n) != '\'' {
		return false
	}
	q := quote{close: l.rest()[n : n+1]}
	if triple := strings.Repeat(q.close, 3); strings.HasPrefix(l.rest()[n:], triple) {
		q.close, q.multiline = triple, true
	}
	q.open = l.rest()[:n+len(q.close)]
	if strings.ContainsAny(q.open, "fFtT") && !strings.ContainsAny(q.open, "rR") {
		q.hole = "{"
	}
	l.stringLiteral(q)
	return true
}

func pythonClass(o *outliner, s statement, k int, in scope) {
	if colon := s.find(k, ":"); s.isWord(k + 1) {
		o.add(s, in, s.text(k+1), kindClass, s.slice(0, colon).String())
		o.block(s.from(colon+1), in.enter(s.text(k+1), true))
	}
}

func pythonAlias(o *outliner, s statement, k int, in scope) {
	if s.isWord(k + 1) {
		leafOf(kindType, "=")(o, s, k, in)
	} else {
		pythonAssignment(o, s, k, in)
	}
}

func pythonImport(o *outliner, s statement, k int, _ scope) {
	for _, part := range s.from(k + 1).split(",") {
		o.addImport(s, part.slice(0, part.find(0, "as")).compact())
	}
}

func pythonFrom(o *outliner, s statement, k int, _ scope) {
	o.addImport(s, s.slice(k+1, s.find(k, "import")).compact())
}

// pythonAssignment reads "a: T", "a = b = x" and "a, b = x".
func pythonAssignment(o *outliner, s statement, _ int, in scope) {
	if o.lang.keywords[s.text(0)] || s.isWord(1) {
		return
	}
	if s.isWord(0) && s.text(1) == ":" {
		o.add(s, in, s.text(0), kindValue, s.slice(0, s.find(0, "=")).String())
		return
	}
	sides := s.slice(0, s.find(0, "lambda")+1).split("=")
	for n := range len(sides) - 1 {
		for _, target := range sides[n].split(",") {
			if target.len() != 1 {
				continue
			}
			for _, name := range boundNames(target, 0) {
				o.add(s, in, name, kindValue, name)
			}
		}
	}
}
