// Package symbols finds the declarations in a source file, and the names that
// it uses, so that a change can be described as "Cart.Total" and not as a range
// of lines.
package symbols

// Symbol is one declaration.
type Symbol struct {
	// Name is qualified for a member: "Cart.Total". An import is named "import <path>".
	Name string
	// Kind is "func", "method", "class", "type", "field", "value", "macro",
	// "module", "extension" (a Rust impl or a Swift extension) or "import".
	Kind string
	// Start and End are lines, counted from 1 and inclusive. Start is at the
	// header or its decorators, not at its doc comment.
	Start, End int
	// Signature is the header without its body, comments or layout, so that it
	// changes only when callers could break.
	Signature string
}

// Use is one occurrence of an identifier.
type Use struct {
	Line int
	// Qualifier is the identifier before a ".", "::" or "->": "?" if another
	// kind of expression stands there, and empty if nothing does.
	Name, Qualifier string
	// Owner is, in Go, the type whose member this is, as far as the file shows
	// it: "T", "pkg.T", "pkg." for anything of that package, or "".
	Owner string
	// Called is set, in Go, for a member that is called.
	Called bool
}

const (
	kindFunc      = "func"
	kindMethod    = "method"
	kindType      = "type"
	kindField     = "field"
	kindValue     = "value"
	kindImport    = "import"
	kindClass     = "class"
	kindMacro     = "macro"
	kindModule    = "module"
	kindExtension = "extension"
)

// Supported reports whether the file's language is known.
func Supported(file string) bool { return languageOf(file) != nil }

// Outline lists the declarations of src in source order, containers before
// their members. It is nil for an unknown language. Damage to one declaration,
// as in a half-edited file, leaves the others as they were.
func Outline(file string, src []byte) []Symbol {
	if !Supported(file) {
		return nil
	}
	if extension(file) != ".go" {
		return scanOutline(builtLanguage(file), string(src))
	}
	if f, ok := parseGo(src, false); ok {
		return f.outline()
	}
	return outlineBrokenGo(string(src))
}

// Uses lists the identifiers outside comments and strings, without keywords.
// Locals and parameters are left out of a Go file that parses.
func Uses(file string, src []byte) []Use {
	if !Supported(file) {
		return nil
	}
	if extension(file) == ".go" {
		if f, ok := parseGo(src, true); ok {
			return f.uses()
		}
	}
	return scanUses(builtLanguage(file), string(src))
}
