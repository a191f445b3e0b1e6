package symbols_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"agentsync/conflicts/symbols"
)

var update = flag.Bool("update", false, "rewrite the golden outlines")

// sample is a file in testdata. Each calls BODY within one function, for tests to damage.
type sample struct {
	name string
	src  []byte
}

func samples(t testing.TB) []sample {
	paths, _ := filepath.Glob("testdata/*")
	var all []sample
	for _, path := range paths {
		if name := strings.TrimSuffix(path, ".txt"); symbols.Supported(name) {
			all = append(all, sample{name, readFile(t, path)})
		}
	}
	if len(all) == 0 {
		t.Fatal("no samples in testdata")
	}
	return all
}

func TestOutlineOfEachLanguage(t *testing.T) {
	for _, s := range samples(t) {
		var got strings.Builder
		for _, symbol := range symbols.Outline(s.name, s.src) {
			line := fmt.Sprintf("%d-%d %s %s | %s", symbol.Start, symbol.End, symbol.Kind, symbol.Name, symbol.Signature)
			fmt.Fprintln(&got, strings.TrimSuffix(line, " | "))
		}
		if *update {
			if err := os.WriteFile(s.name+".golden", []byte(got.String()), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(string(readFile(t, s.name+".golden")), got.String()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", s.name, diff)
		}
	}
}

func TestWindowsLineEndsAndByteOrderMarkChangeNothing(t *testing.T) {
	for _, s := range samples(t) {
		saved := append([]byte("\ufeff"), bytes.ReplaceAll(s.src, []byte("\n"), []byte("\r\n"))...)
		if diff := cmp.Diff(symbols.Outline(s.name, s.src), symbols.Outline(s.name, saved)); diff != "" {
			t.Errorf("%s:\n%s", s.name, diff)
		}
	}
}

func TestHalfEditedFileKeepsItsOutline(t *testing.T) {
	for _, damage := range []string{`call(a, "open`, `call(a, [`, `if (a) {`, `a)`} {
		for _, s := range samples(t) {
			lines := strings.SplitAfter(string(s.src), "\n")
			at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "BODY") })
			indent, _, _ := strings.Cut(lines[at], "BODY")
			with := func(line string) []symbols.Symbol {
				return symbols.Outline(s.name, []byte(strings.Join(slices.Insert(slices.Clone(lines), at, indent+line+"\n"), "")))
			}
			if diff := cmp.Diff(with(""), with(damage)); diff != "" {
				t.Errorf("%s with %s:\n%s", s.name, damage, diff)
			}
		}
	}
}

func TestLostClosingBraceEndsAtTheNextDeclaration(t *testing.T) {
	for file, src := range map[string]string{
		"a.go":    "package a\nfunc a() {\n\tx()\n\nfunc b() {\n}\n",
		"a.ts":    "\nfunction a() {\n  x()\n\nfunction b() {\n}\n",
		"a.rs":    "\nfn a() {\n  x();\n\nfn b() {\n}\n",
		"a.swift": "\nfunc a() {\n  x()\n\nfunc b() {\n}\n",
		"a.c":     "\nint a() {\n  x();\n\nint b() {\n}\n",
		"a.rb":    "\ndef a\n  x\n\ndef b\nend\n",
	} {
		if lost := without([]symbols.Symbol{{Name: "a", Start: 2, End: 3}, {Name: "b", Start: 5, End: 6}}, symbols.Outline(file, []byte(src))); lost != nil {
			t.Errorf("%s lacks %q", file, lost)
		}
	}
}

func TestSignatureChangesOnlyWhenCallersCouldBreak(t *testing.T) {
	for _, c := range []struct{ file, original, harmless, breaking string }{
		{"a.go", "package a\nfunc F(a, b int) {}", "package a\nfunc F(\nx int, // x\ny int,\n) { x++ }", "package a\nfunc F(a int) {}"},
		{"a.ts", "function f(a: {b: 'x'}) {}", "function f(\n  a: { b: \"x\"; }, // a\n) { go() }", "function f(a: {b: 'y'}) {}"},
		{"a.js", "const f = a => 1", "const f = (a) => {\n  return 2\n}", "const f = (a, b) => 1"},
		{"a.py", "def f(a, b=1): pass", "@cached\ndef f(\n  a,  # a\n  b = 1,\n):\n  return a", "def f(a, b): pass"},
		{"a.rs", "pub fn f(a: u8) {}", "#[inline]\npub fn f(\n  a: u8,\n) { a; }", "fn f(a: u8) {}"},
		{"a.kt", "fun f(a: Int) = 1", "fun f(a: Int) { a }", "fun f(a: Long) = 1"},
		{"a.c", "int f(char *a) {}", "int\nf(char* a /* a */)\n{ a; }", "int f(char a) {}"},
	} {
		signature := func(src string) string { return symbols.Outline(c.file, []byte(src))[0].Signature }
		if a, b := signature(c.original), signature(c.harmless); a != b {
			t.Errorf("%s: %q became %q", c.file, a, b)
		}
		if a := signature(c.original); a == signature(c.breaking) {
			t.Errorf("%s: %q did not change", c.file, a)
		}
	}
}

func TestUses(t *testing.T) {
	for _, c := range []struct{ file, src, want string }{
		{"a.go", "package a\nfunc F(c Cart) { n := c.Total(limit); g().Add(n) }", "2:F 2:Cart 2:c.Total 2:limit 2:g 2:?.Add"},
		{"a.go", "package a\nfunc F( { // no\ntax.Rate(\"no\")", "1:a 2:F 3:tax 3:tax.Rate"},
		{"a.tsx", "f(`no ${a?.b}`, /no/, <Row id={c}>no</Row>, ...d).default", "1:f 1:a 1:a.b 1:Row 1:id 1:c 1:Row 1:d 1:?.default"},
		{"a.py", "if a.b:  # no\n  r'no'; f'{c} no'", "1:a 1:a.b 2:c"},
		{"a.rs", "fn f<'no>() -> T { a::b() }", "1:f 1:T 1:a 1:a.b"},
		{"a.c", "#include <no.h>\n#define A b->c", "2:A 2:b 2:b.c"},
		{"a.php", "<?php $this->total();", "1:this 1:this.total"},
	} {
		var got []string
		for _, use := range symbols.Uses(c.file, []byte(c.src)) {
			got = append(got, fmt.Sprintf("%d:%s", use.Line, strings.TrimPrefix(use.Qualifier+"."+use.Name, ".")))
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.file, got, c.want)
		}
	}
}

func TestUnknownLanguage(t *testing.T) {
	src := []byte("func a() {}")
	if symbols.Supported("notes.md") || symbols.Outline("notes.md", src) != nil || symbols.Uses("notes.md", src) != nil {
		t.Error("Markdown is taken for code")
	}
}

func FuzzOutline(f *testing.F) {
	all := samples(f)
	for i, s := range all {
		f.Add(uint8(i), s.src)
	}
	f.Fuzz(func(t *testing.T, language uint8, src []byte) {
		name := all[int(language)%len(all)].name
		lines, previous := 1+bytes.Count(src, []byte("\n")), 1
		for _, s := range symbols.Outline(name, src) {
			if s.Name == "" || s.Start < previous || s.End < s.Start || s.End > lines {
				t.Errorf("%s: %+v follows line %d of %d", name, s, previous, lines)
			}
			previous = s.Start
		}
		for _, use := range symbols.Uses(name, src) {
			if use.Name == "" || use.Line < 1 || use.Line > lines {
				t.Errorf("%s: %+v in %d lines", name, use, lines)
			}
		}
	})
}

func BenchmarkOutline(b *testing.B) {
	for _, s := range samples(b) {
		src := bytes.Repeat(s.src, 30)
		if strings.HasSuffix(s.name, ".go") {
			_, afterImports, _ := bytes.Cut(s.src, []byte(")\n"))
			src = slices.Concat(s.src, bytes.Repeat(afterImports, 29))
		}
		b.Run(filepath.Base(s.name), func(b *testing.B) {
			b.SetBytes(int64(len(src)))
			for b.Loop() {
				symbols.Outline(s.name, src)
			}
		})
	}
}
