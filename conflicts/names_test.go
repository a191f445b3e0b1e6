package conflicts_test

import (
	"testing"

	"agentsync/conflicts"
	"agentsync/conflicts/symbols"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

func file(path, content string) conflicts.SourceFile {
	return conflicts.SourceFile{
		Lines:   text.SplitLines(content),
		Outline: func() []symbols.Symbol { return symbols.Outline(path, []byte(content)) },
		Uses:    func() []symbols.Use { return symbols.Uses(path, []byte(content)) },
	}
}

// edit returns all that a change to a file breaks, adds and uses.
func edit(path, before, after string) (part model.Part) {
	older, newer := file(path, before), file(path, after)
	changes := conflicts.CompareNames(path, older, newer)
	for i := range older.Lines {
		changes.CreditOld(&part, i+1)
	}
	for i := range newer.Lines {
		changes.CreditNew(&part, i+1)
	}
	return part
}

func TestAUseMeetsADeclarationOnlyInItsPackageOrThroughAnImport(t *testing.T) {
	inGo := edit("cart/cart.go", "package cart\n\nfunc Total() {}\n", "package cart\n\nfunc Total(tax int) {}\n")
	inPython := edit("cart.py", "def total():\n    pass\n", "def total(tax):\n    pass\n")
	for _, test := range []struct {
		name         string
		declaring    model.Part
		path, source string
		meets        bool
	}{
		{"the same Go package", inGo, "cart/pay.go", "package cart\n\nfunc pay() { Total() }\n", true},
		{"another Go package", inGo, "web/pay.go", "package web\n\nfunc pay() { Total() }\n", false},
		{"a Go import", inGo, "web/pay.go", "package web\n\nimport \"shop/cart\"\n\nfunc pay() { cart.Total() }\n", true},
		{"another Go import", inGo, "web/pay.go", "package web\n\nimport \"shop/tax\"\n\nfunc pay() { tax.Total() }\n", false},
		{"a Python import", inPython, "pay.py", "from cart import total\n\ntotal()\n", true},
		{"another Python module", inPython, "pay.py", "from tax import total\n\ntotal()\n", false},
		{"a Python file beside it", inPython, "pay.py", "total()\n", false},
	} {
		if len(test.declaring.Breaks) != 1 {
			t.Fatalf("%s: broke %v", test.name, test.declaring.Breaks)
		}
		uses := edit(test.path, "", test.source).Uses
		if got := model.Intersects(uses, test.declaring.Breaks[0].Keys); got != test.meets {
			t.Errorf("%s: meets is %v", test.name, got)
		}
	}
}

func TestWhatAnEditBreaks(t *testing.T) {
	const before = "package cart\n\nfunc Total(n int) {}\n"
	for after, want := range map[string]string{
		"func Total(n int) { n++ }":              "",
		"func Total(n, tax int) {}":              "Total>",
		"func Sum(n int) {}":                     "Total>Sum",
		"func Sum(n int) {}\nfunc All(n int) {}": "Total>", // either may be its new name
	} {
		got := ""
		for _, broken := range edit("cart.go", before, "package cart\n\n"+after+"\n").Breaks {
			got += broken.Name + ">" + broken.Now
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", after, got, want)
		}
	}
}
