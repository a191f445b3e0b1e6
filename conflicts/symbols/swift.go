package symbols

func swift() *language {
	return &language{
		slashComments: true, nestedComments: true,
		quotes: []quote{
			{open: `"""`, close: `"""`, hole: `\(`, multiline: true},
			{open: `"`, close: `"`, hole: `\(`},
		},
		special: func(l *lexer) bool {
			if l.at("#if") || l.at("#else") || l.at("#endif") {
				return l.directiveLine()
			}
			return l.at("#") && l.fenced(0) || l.backquotedName()
		},
		generics: true,
		keywords: wordsOf(`any as associatedtype async await break case catch class continue default defer deinit do
			else enum extension fallthrough false fileprivate final for func guard if import in init inout internal is
			let mutating nil operator override private protocol public repeat rethrows return self Self some static
			struct subscript super switch throw throws true try typealias var where while`),
		boundary:        atLineEnd,
		continuesBefore: wordsOf(". ?. ? : & || && = -> , + { where else throws rethrows"),
		continuesAfter:  wordsOf(". : & || && = -> , + where"),
		decorator:       "@",
		modifiers: wordsOf(`public private fileprivate internal package open static class final override required
			convenience mutating nonmutating lazy weak unowned dynamic optional indirect nonisolated distributed
			prefix postfix infix consuming borrowing`),
		declare: byKeyword,
		rules: map[string]rule{
			"import": dottedImport, "func": swiftFunc, "let": bindings, "var": bindings,
			"class": containerOf(kindClass), "actor": containerOf(kindClass), "extension": swiftExtension,
			"struct": containerOf(kindType), "enum": containerOf(kindType), "protocol": containerOf(kindType),
			"typealias": leafOf(kindType, "="), "associatedtype": leafOf(kindType, "="), "macro": leafOf(kindMacro, "="),
			"init": namedByKeyword, "deinit": namedByKeyword, "subscript": namedByKeyword,
			"case": func(*outliner, statement, int, scope) {}, // ends the statement before it, but is no symbol
		},
	}
}

func swiftFunc(o *outliner, s statement, k int, in scope) {
	end := k + 2
	for !s.isWord(k+1) && s.at(end).class == mark && s.at(end).last == s.items[end] {
		end++ // an operator of several marks
	}
	o.add(s, in, s.slice(k+1, end).compact(), kindFunc, s.slice(0, s.find(k, "{")).String())
}

func swiftExtension(o *outliner, s statement, k int, in scope) {
	owner := s.slice(k+1, s.find(k, ":", "where", "<", "{")).compact()
	body := s.find(k, "{")
	o.add(s, in, "extension "+owner, kindExtension, s.slice(0, body).String())
	o.block(s.inside(body), in.enter(owner, true))
}
