package symbols

import (
	"go/ast"
	"go/parser"
	"go/token"
)

func golang() *language {
	return &language{
		slashComments: true,
		quotes:        append(plainQuotes(), quote{open: "`", close: "`", multiline: true, raw: true}),
		keywords: wordsOf(`break case chan const continue default defer else fallthrough for func go goto if
			import interface map package range return select struct switch type var`),
	}
}

// outlineBrokenGo cuts a file that does not parse at each keyword in the first
// column, and parses the pieces one by one. The parser recovers badly across
// declarations; this way the intact ones keep exactly the signatures they had.
func outlineBrokenGo(src string) []Symbol {
	code, _ := structure(golang(), src)
	keywords := wordsOf("func type var const import")
	var found []Symbol
	end := len(code)
	var pieces [][]lexeme
	for i := end - 1; i >= 0; i-- {
		if t := code[i]; t.first && t.indent == 0 && keywords[t.text] {
			pieces, end = append(pieces, code[i:end]), i
		}
	}
	for i := len(pieces) - 1; i >= 0; i-- {
		first, last := pieces[i][0], pieces[i][len(pieces[i])-1]
		text := src[first.offset : last.offset+len(last.text)]
		found = append(found, outlineGoPiece(text, first.line, last.endLine)...)
	}
	return found
}

func outlineGoPiece(text string, start, end int) []Symbol {
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, "", "package p;"+text, parser.AllErrors|parser.SkipObjectResolution)
	if len(tree.Decls) == 0 {
		return nil
	}
	piece := &goFile{tree: &ast.File{Decls: tree.Decls[:1]}, lines: files.File(tree.FileStart)}
	found := piece.outline()
	for i := range found {
		s := &found[i]
		s.Start = max(start, min(s.Start+start-1, end))
		s.End = max(s.Start, min(s.End+start-1, end))
		if err != nil && s.Start == start {
			s.End = end
		}
	}
	return found
}
