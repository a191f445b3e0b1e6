package symbols

import (
	"path"
	"strings"
	"sync"

	"agentsync/internal/model"
)

// language is all that the scanner knows of one language. Each is built when a
// file needs it, so that starting the program costs nothing.
type language struct {
	// How to lex.
	slashComments, nestedComments, hashComments bool

	quotes        []quote           // the first that matches wins
	special       func(*lexer) bool // reads a lexeme that the table cannot describe
	beforeOperand words             // a "/" after one of these starts a pattern
	markBlocks    func([]lexeme)    // makes brackets of keywords
	generics      bool
	keywords      words

	// Where statements end.
	boundary                        boundary
	continuesBefore, continuesAfter words // bridge a line break
	declaresAfterBody               bool  // struct { … } name;
	ignore                          func(statement) int

	// What statements declare.
	decorator      string // "@", "#" for #[…], or "["
	modifiers      words
	attributes     words // take arguments in parentheses, yet name no function
	declare        func(*outliner, statement, scope)
	rules          map[string]rule
	otherwise      rule
	enumsListFirst bool // an enum's members follow its constants and a semicolon
	macros         bool
}

var built sync.Map // languages, by extension

// builtLanguage returns that of a supported file. It is shared, and must not be changed.
func builtLanguage(file string) *language {
	lang, known := built.Load(extension(file))
	if !known {
		lang, _ = built.LoadOrStore(extension(file), languageOf(file)())
	}
	return lang.(*language)
}

func languageOf(file string) func() *language {
	switch extension(file) {
	case ".go":
		return golang
	case ".ts", ".mts", ".cts":
		return typescript
	case ".tsx", ".js", ".jsx", ".mjs", ".cjs":
		return typescriptWithJSX
	case ".py", ".pyi":
		return python
	case ".swift":
		return swift
	case ".rs":
		return rust
	case ".java":
		return java
	case ".kt", ".kts":
		return kotlin
	case ".c":
		return plainC
	case ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx":
		return cpp
	case ".cs":
		return csharp
	case ".rb", ".rake":
		return ruby
	case ".php":
		return php
	}
	return nil
}

func extension(file string) string { return strings.ToLower(path.Ext(file)) }

type words map[string]bool

func wordsOf(list string) words { return model.Set(strings.Fields(list)) }

// noise counts the leading items that belong to no declaration.
func (lang *language) noise(s statement) int {
	if s.text(0) == ";" || s.at(0).closes != 0 {
		return 1
	}
	if lang.ignore != nil {
		return lang.ignore(s)
	}
	return 0
}

// decorators counts the leading items that are decorators or attributes.
func (lang *language) decorators(s statement) int {
	n := 0
	for {
		size := lang.decoratorSize(s.from(n))
		if size == 0 {
			return n
		}
		n += size
	}
}

func (lang *language) decoratorSize(s statement) int {
	switch {
	case lang.decorator == "" || s.text(0) != lang.decorator || s.text(1) == "interface":
		return 0
	case lang.decorator == "[":
		return 1
	case s.text(1) == "[":
		return 2
	case lang.decorator == "#":
		return 0
	}
	n := 2
	for s.text(n) == "." || s.text(n) == ":" {
		n += 2
	}
	for (s.text(n) == "(" || s.text(n) == "<" || s.text(n) == "[") && !s.at(n).spaced {
		n++
	}
	if s.text(n) == "(" && (s.at(n+1).first || s.isWord(n+1)) {
		n++
	}
	return min(n, s.len())
}

// keywordIndex passes the modifiers. A word that is both, like "class" in
// "class func", is a modifier only if a keyword follows.
func (lang *language) keywordIndex(s statement) int {
	const maxModifiers = 32
	n, keyword := 0, -1
	for range maxModifiers {
		if size := lang.decoratorSize(s.from(n)); size > 0 {
			n += size
			continue
		}
		if lang.rules[s.text(n)] != nil {
			keyword = n
		}
		if !lang.modifiers[s.text(n)] {
			break
		}
		if n++; s.text(n) == "(" && !s.at(n).spaced && s.isWord(n+1) || s.text(n-1) == "extern" && s.at(n).class == literal {
			n++ // pub(crate), private(set), extern "C"
		}
	}
	if keyword >= 0 {
		return keyword
	}
	return n
}

func (lang *language) startsDeclaration(s statement) bool {
	keyword := s.text(lang.keywordIndex(s))
	return lang.rules[keyword] != nil && keyword != "constructor"
}
