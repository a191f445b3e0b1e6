package symbols

func java() *language {
	return &language{
		slashComments: true,
		quotes:        append([]quote{{open: `"""`, close: `"""`, multiline: true}}, plainQuotes()...),
		generics:      true,
		keywords: wordsOf(`abstract assert boolean break byte case catch char class continue default do double else enum
			extends false final finally float for if implements import instanceof int interface long native new null
			package private protected public return short static super switch synchronized this throw throws transient
			true try var void volatile while`),
		boundary:  atSemicolon,
		decorator: "@",
		modifiers: wordsOf(`public private protected static final abstract default native synchronized transient
			volatile strictfp sealed non - @`),
		declare: byKeyword,
		rules: map[string]rule{
			"import": dottedImport, "class": containerOf(kindClass), "record": containerOf(kindClass),
			"interface": containerOf(kindType), "enum": containerOf(kindType),
		},
		otherwise:      typedMember,
		enumsListFirst: true,
	}
}

func kotlin() *language {
	return &language{
		slashComments: true, nestedComments: true,
		quotes: []quote{
			{open: `"""`, close: `"""`, hole: "${", multiline: true, raw: true},
			{open: `"`, close: `"`, hole: "${"},
			{open: "'", close: "'"},
		},
		special:  (*lexer).backquotedName,
		generics: true,
		keywords: wordsOf(`abstract as break by catch class companion const constructor continue do else enum false
			finally for fun if import in interface internal is lateinit null object override package private protected
			public return sealed super suspend this throw true try typealias val var when while`),
		boundary:        atLineEnd,
		continuesBefore: wordsOf(". ?. ? : || && = , { where by as else catch finally get set"),
		continuesAfter:  wordsOf(". ?. : || && = -> , + - by else"),
		ignore: func(s statement) int {
			if s.text(0) == "@" && s.text(1) == "file" {
				return 2
			}
			return 0
		},
		decorator: "@",
		modifiers: wordsOf(`public private protected internal open final abstract override sealed data enum annotation
			inner value inline companion const lateinit suspend operator infix tailrec external expect actual fun`),
		declare: byKeyword,
		rules: map[string]rule{
			"import": dottedImport, "class": containerOf(kindClass), "interface": containerOf(kindType),
			"object": kotlinObject, "typealias": leafOf(kindType, "="), "constructor": namedByKeyword,
			"fun": kotlinCallable(kindFunc), "val": kotlinCallable(kindValue), "var": kotlinCallable(kindValue),
		},
		enumsListFirst: true,
	}
}

func kotlinObject(o *outliner, s statement, k int, in scope) {
	if s.isWord(k + 1) {
		o.container(s, in, k, s.text(k+1), kindClass)
	} else if s.text(k-1) == "companion" {
		o.container(s, in, k, "Companion", kindClass)
	}
}

// kotlinCallable reads a function or property. Its name follows any type
// parameters and receiver.
func kotlinCallable(kind string) rule {
	return func(o *outliner, s statement, k int, in scope) {
		n := k + 1
		for n < s.len() && (!s.isWord(n) || s.text(n+1) == "." || s.text(n+1) == "?." || s.text(n+1) == "<") {
			n++
		}
		end := s.find(n+1, "=", "{")
		if kind == kindValue {
			end = min(end, s.find(n+1, "by", "get", "set"))
		}
		o.add(s, in, s.text(n), kind, s.slice(0, end).String())
	}
}
