package symbols

import (
	"slices"
	"strings"
)

func plainQuotes() []quote {
	return []quote{{open: `"`, close: `"`}, {open: "'", close: "'"}}
}

// typescript reads JavaScript too.
func typescript() *language {
	return &language{
		slashComments: true,
		quotes:        append(plainQuotes(), quote{open: "`", close: "`", hole: "${", multiline: true}),
		special:       lexScript,
		beforeOperand: wordsOf("return typeof case in of void delete throw yield await default else"),
		generics:      true,
		keywords: wordsOf(`abstract any as async await boolean break case catch class const continue debugger declare
			default delete do else enum export extends false finally for from function if implements import in
			instanceof interface keyof let namespace never new null number of private protected public readonly
			return satisfies static string super switch this throw true try type typeof undefined unknown var void
			while with yield`),
		boundary:        atLineEnd,
		continuesBefore: wordsOf(". ?. ? : | & || && = => , + { extends implements as satisfies from else instanceof"),
		continuesAfter:  wordsOf(". ?. ? : | & || && = => , + - * / == != extends implements as new await keyof typeof"),
		decorator:       "@",
		modifiers:       wordsOf("export default declare abstract async"),
		declare:         declareScript,
		rules: map[string]rule{
			"import": scriptImport, "function": scriptFunction,
			"class": scriptContainer(kindClass), "interface": scriptContainer(kindType),
			"namespace": scriptModule, "module": scriptModule,
			"enum": leafOf(kindType, "{"), "type": scriptType,
			"const": scriptBindings, "let": scriptBindings, "var": scriptBindings,
		},
		otherwise: scriptExpression,
	}
}

func typescriptWithJSX() *language {
	lang := typescript()
	lang.special = func(l *lexer) bool { return lexScript(l) || lexJSX(l) }
	return lang
}

func declareScript(o *outliner, s statement, in scope) {
	if in.inType {
		scriptMember(o, s, in)
	} else {
		byKeyword(o, s, in)
	}
}

func scriptImport(o *outliner, s statement, k int, _ scope) {
	for n := k + 1; n < s.len() && s.text(k+1) != "(" && s.text(k+1) != "."; n++ {
		if s.at(n).class == literal {
			o.addImport(s, unquote(s.text(n)))
			return
		}
		if s.text(n) == "require" {
			o.addImport(s, unquote(s.inside(n+1).text(0)))
		}
	}
}

// beforeBody drops a function's body. Braces after ":" or an operator are a type.
func beforeBody(s statement) statement {
	n := s.len() - 1
	if s.text(n) == ";" {
		n--
	}
	if s.text(n) == "{" && !slices.Contains([]string{":", "|", "&", "=>", "is"}, s.text(n-1)) {
		return s.slice(0, n)
	}
	return s
}

func scriptFunction(o *outliner, s statement, k int, in scope) {
	if k++; s.text(k) == "*" {
		k++
	}
	name := "default"
	if s.isWord(k) {
		name = s.text(k)
	}
	o.add(s, in, name, kindFunc, beforeBody(s).String())
}

func scriptContainer(kind string) rule {
	return func(o *outliner, s statement, k int, in scope) {
		if name := s.text(k + 1); s.isWord(k+1) && name != "extends" && name != "implements" {
			o.container(s, in, k, name, kind)
		} else if s.text(k-1) == "default" {
			o.container(s, in, k, "default", kind)
		}
	}
}

func scriptModule(o *outliner, s statement, k int, in scope) {
	if s.at(k+1).class == mark {
		scriptExpression(o, s, k, in)
		return
	}
	o.container(s, in, k, unquote(s.slice(k+1, s.find(k, "{")).String()), kindModule)
}

func scriptType(o *outliner, s statement, k int, in scope) {
	if s.isWord(k + 1) {
		leafOf(kindType, "=")(o, s, k, in)
	} else {
		scriptExpression(o, s, k, in)
	}
}

func scriptBindings(o *outliner, s statement, k int, in scope) {
	if s.text(k+1) == "enum" {
		leafOf(kindType, "{")(o, s, k+1, in)
		return
	}
	prefix := s.slice(0, k+1).String() + " "
	for _, part := range s.from(k + 1).split(",") {
		value := part.from(part.find(0, "=") + 1)
		switch path := value.inside(1); {
		case value.text(0) == "require" && path.len() == 1 && path.at(0).class == literal:
			o.addImport(s, unquote(path.text(0)))
		case part.isWord(0):
			kind, header := assignedHeader(part)
			o.add(s, in, part.text(0), kind, prefix+header)
		default:
			for _, name := range boundNames(part, 0) {
				o.add(s, in, name, kindValue, prefix+name)
			}
		}
	}
}

// assignedHeader describes "target = value", where the value may be a function.
func assignedHeader(s statement) (kind, header string) {
	equals := s.find(0, "=")
	n := equals + 1
	if s.text(n) == "async" {
		n++
	}
	if s.text(n) == "function" {
		return kindFunc, beforeBody(s).String()
	}
	if s.isWord(n) && s.text(n+1) == "=>" {
		return kindFunc, s.slice(0, n).String() + "(" + s.text(n) + ")"
	}
	if s.text(n) == "<" {
		n++
	}
	if arrow := s.find(n, "=>"); s.text(n) == "(" && arrow < s.len() && (arrow == n+1 || s.text(n+1) == ":") {
		return kindFunc, s.slice(0, arrow).String()
	}
	return kindValue, s.slice(0, equals).String()
}

// scriptExpression reads re-exports, default exports, and what older code
// declares by assignment: exports.a = …, and A.prototype.b = function….
func scriptExpression(o *outliner, s statement, k int, in scope) {
	switch from := s.find(k, "from"); {
	case s.text(0) == "export" && s.text(1) == "default":
		o.add(s, in, "default", kindValue, "")
		return
	case s.text(0) == "export":
		o.addImport(s, unquote(s.text(from+1)))
		return
	case s.text(k) == "global" && s.text(k+1) == "{":
		o.container(s, in, k, "global", kindModule)
		return
	}
	n := 1
	for s.text(n) == "." && s.isWord(n+1) {
		n += 2
	}
	if !s.isWord(0) || n == 1 || s.text(n) != "=" {
		return
	}
	target := s.slice(0, n).String()
	kind, header := assignedHeader(s)
	if name, ok := strings.CutPrefix(strings.TrimPrefix(target, "module."), "exports."); ok {
		o.add(s, in, name, kind, header)
	} else if owner, name, ok := strings.Cut(target, ".prototype."); ok && kind == kindFunc {
		o.add(s, in.enter(owner, true), name, kind, header)
	} else if kind == kindFunc || target == "module.exports" {
		o.add(s, in, target, kind, header)
	}
}

// scriptMember reads one member of a class or interface.
func scriptMember(o *outliner, s statement, in scope) {
	const modifiers = " public private protected static readonly abstract override declare async accessor get set * "
	n := 0
	for strings.Contains(modifiers, " "+s.text(n)+" ") && n+1 < s.len() &&
		(s.at(n+1).class != mark || s.text(n+1) == "[" || s.text(n+1) == "*") {
		n++
	}
	name := unquote(s.text(n))
	switch {
	case name == "[" && s.inside(n).text(1) != ":":
		name = s.slice(n, n+1).compact()
	case s.at(n).class == mark, s.text(n+1) == "{", name == "new" && s.text(n+1) != ":":
		return // index, call and construct signatures, and static blocks, have no name
	}
	if n++; s.text(n) == "?" {
		n++
	}
	if s.text(n) == "(" || s.text(n) == "<" {
		o.add(s, in, name, kindFunc, beforeBody(s).String())
		return
	}
	kind, header := assignedHeader(s)
	o.add(s, in, name, kind, header)
}
