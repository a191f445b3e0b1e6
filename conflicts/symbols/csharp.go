package symbols

func csharp() *language {
	verbatim := func(open, hole string) quote {
		return quote{open: open, close: `"`, hole: hole, multiline: true, raw: true, doubled: true}
	}
	return &language{
		slashComments: true,
		quotes: append([]quote{
			{open: `"""`, close: `"""`, multiline: true, raw: true},
			{open: `$"""`, close: `"""`, multiline: true, raw: true},
			verbatim(`@"`, ""), verbatim(`$@"`, "{"), verbatim(`@$"`, "{"),
			{open: `$"`, close: `"`, hole: "{"},
		}, plainQuotes()...),
		special:  (*lexer).directiveLine,
		generics: true,
		keywords: wordsOf(`abstract as async await base bool break byte case catch char class const continue decimal
			default delegate do double else enum event explicit extern false finally float for foreach get if implicit in
			int interface internal is lock long namespace new null object operator out override params private protected
			public readonly ref return sbyte sealed set short sizeof static string struct switch this throw true try
			typeof uint ulong unsafe ushort using var virtual void volatile while yield`),
		boundary:  atSemicolon,
		decorator: "[",
		modifiers: wordsOf(`public private protected internal static abstract sealed virtual override readonly const
			async extern unsafe new partial volatile required file ref event delegate implicit explicit global record`),
		declare: byKeyword,
		rules: map[string]rule{
			"using": dottedImport, "namespace": transparent, "enum": leafOf(kindType, "{"),
			"class": containerOf(kindClass), "record": containerOf(kindClass),
			"struct": containerOf(kindType), "interface": containerOf(kindType),
		},
		otherwise: typedMember,
	}
}
