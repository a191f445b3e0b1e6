package symbols

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
)

// goFile is a Go file that parsed without error.
type goFile struct {
	tree  *ast.File
	lines *token.File
	found []Symbol
}

func parseGo(src []byte, resolveNames bool) (*goFile, bool) {
	mode := parser.SkipObjectResolution
	if resolveNames {
		mode = 0
	}
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, "", src, mode)
	if err != nil {
		return nil, false
	}
	return &goFile{tree: tree, lines: files.File(tree.FileStart)}, true
}

// line ignores //line directives, which describe some other file.
func (f *goFile) line(pos token.Pos) int { return f.lines.PositionFor(pos, false).Line }

func (f *goFile) add(name, kind string, span ast.Node, signature string) {
	if name == "_" || strings.HasSuffix(name, "._") {
		return
	}
	f.found = append(f.found, Symbol{name, kind, f.line(span.Pos()), f.line(span.End()), signature})
}

func (f *goFile) outline() []Symbol {
	for _, decl := range f.tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			f.addFunc(decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				f.addSpec(decl.Tok, spec)
			}
		}
	}
	return f.found
}

func (f *goFile) addFunc(decl *ast.FuncDecl) {
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		f.add(decl.Name.Name, kindFunc, decl, "func "+decl.Name.Name+goFuncType(decl.Type))
		return
	}
	receiver := decl.Recv.List[0].Type
	f.add(goTypeName(receiver)+"."+decl.Name.Name, kindMethod, decl,
		"func ("+goType(receiver)+") "+decl.Name.Name+goFuncType(decl.Type))
}

func (f *goFile) addSpec(keyword token.Token, spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.ImportSpec:
		f.add("import "+strings.Trim(spec.Path.Value, "\"`"), kindImport, spec, "")
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			signature := keyword.String() + " " + name.Name
			if spec.Type != nil {
				signature += " " + goType(spec.Type)
			}
			f.add(name.Name, kindValue, spec, signature)
		}
	case *ast.TypeSpec:
		f.addType(spec)
	}
}

func (f *goFile) addType(spec *ast.TypeSpec) {
	name := spec.Name.Name
	header := "type " + name + goTypeParams(spec.TypeParams) + " "
	if spec.Assign.IsValid() {
		header += "= "
	}
	switch body := spec.Type.(type) {
	case *ast.StructType:
		f.add(name, kindType, spec, header+"struct")
		f.addMembers(name, body.Fields, false)
	case *ast.InterfaceType:
		f.add(name, kindType, spec, header+"interface")
		f.addMembers(name, body.Methods, true)
	default:
		f.add(name, kindType, spec, header+goType(body))
	}
}

func (f *goFile) addMembers(owner string, members *ast.FieldList, ofInterface bool) {
	for _, member := range members.List {
		if embedded := goTypeName(member.Type); len(member.Names) == 0 && embedded != "" {
			f.add(owner+"."+embedded, kindField, member, goType(member.Type))
		}
		for _, name := range member.Names {
			if method, ok := member.Type.(*ast.FuncType); ok && ofInterface {
				f.add(owner+"."+name.Name, kindMethod, member, name.Name+goFuncType(method))
			} else {
				f.add(owner+"."+name.Name, kindField, member, name.Name+" "+goType(member.Type))
			}
		}
	}
}

// goTypeName is the bare name of a receiver or of an embedded type.
func goTypeName(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.SelectorExpr:
		return expr.Sel.Name
	case *ast.StarExpr:
		return goTypeName(expr.X)
	case *ast.ParenExpr:
		return goTypeName(expr.X)
	case *ast.IndexExpr:
		return goTypeName(expr.X)
	case *ast.IndexListExpr:
		return goTypeName(expr.X)
	}
	return ""
}

func goType(expr ast.Expr) string {
	if function, ok := expr.(*ast.FuncType); ok {
		return "func" + goFuncType(function)
	}
	return types.ExprString(expr)
}

// goFuncType leaves out the names of parameters and results, which callers never see.
func goFuncType(function *ast.FuncType) string {
	text := goTypeParams(function.TypeParams) + "(" + strings.Join(goTypes(function.Params), ", ") + ")"
	switch results := goTypes(function.Results); len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	default:
		return text + " (" + strings.Join(results, ", ") + ")"
	}
}

func goTypes(fields *ast.FieldList) []string {
	if fields == nil {
		return nil
	}
	var list []string
	for _, field := range fields.List {
		text := goType(field.Type)
		for range max(1, len(field.Names)) {
			list = append(list, text)
		}
	}
	return list
}

func goTypeParams(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var list []string
	for _, field := range fields.List {
		for _, name := range field.Names {
			list = append(list, name.Name+" "+goType(field.Type))
		}
	}
	return "[" + strings.Join(list, ", ") + "]"
}
