package symbols

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

func (f *goFile) uses() []Use {
	var found []Use
	members, called := map[*ast.Ident]Use{}, map[ast.Expr]bool{}
	ast.Inspect(f.tree, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			called[node.Fun] = true
		case *ast.SelectorExpr:
			use := Use{Qualifier: goQualifier(node.X), Owner: f.typeOf(node.X, 0), Called: called[node]}
			if slices.ContainsFunc(f.fieldsOf(use.Owner), func(field *ast.Field) bool { return field.Names == nil }) {
				use.Owner = "" // the member may be an embedded type's
			}
			members[node.Sel] = use
		case *ast.CompositeLit:
			for _, element := range node.Elts {
				if pair, ok := element.(*ast.KeyValueExpr); ok && namedType(node.Type) != "" {
					if field, ok := pair.Key.(*ast.Ident); ok {
						members[field] = Use{Qualifier: "?", Owner: namedType(node.Type)}
					}
				}
			}
		case *ast.FuncDecl:
			if node.Recv != nil {
				members[node.Name] = Use{} // a method's own name refers to nothing
			}
		case *ast.Ident:
			use, isMember := members[node]
			if use.Qualifier != "" || !isMember && node != f.tree.Name && node.Name != "_" && node.Name != "." && !f.isLocal(node) {
				use.Line, use.Name = f.line(node.Pos()), node.Name
				found = append(found, use)
			}
		}
		return true
	})
	return found
}

// isLocal relies on the parser's own resolution, which is exact for locals
// and needs neither the rest of the package nor a type check.
func (f *goFile) isLocal(name *ast.Ident) bool {
	return name.Obj != nil && f.tree.Scope.Lookup(name.Name) != name.Obj
}

func goQualifier(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.SelectorExpr:
		return expr.Sel.Name
	}
	return "?"
}

// namedType gives "T" or "pkg.T" for a type that has a name, and "" for others.
func namedType(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		if expr.Obj != nil {
			if _, isParameter := expr.Obj.Decl.(*ast.Field); isParameter {
				return ""
			}
		}
		return expr.Name
	case *ast.SelectorExpr:
		return goQualifier(expr.X) + "." + expr.Sel.Name
	case *ast.StarExpr:
		return namedType(expr.X)
	case *ast.IndexExpr:
		return namedType(expr.X)
	}
	return ""
}

// typeOf works out as much of a value's type as this one file shows, in the form of Use.Owner.
func (f *goFile) typeOf(expr ast.Expr, depth int) string {
	const deepest = 12 // also ends a cycle of declarations
	if depth++; depth > deepest {
		return ""
	}
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return f.typeOfName(expr, depth)
	case *ast.CompositeLit:
		return namedType(expr.Type)
	case *ast.TypeAssertExpr:
		return namedType(expr.Type)
	case *ast.StarExpr:
		return f.typeOf(expr.X, depth)
	case *ast.UnaryExpr:
		return f.typeOf(expr.X, depth)
	case *ast.SelectorExpr:
		owner := f.typeOf(expr.X, depth)
		if pkg, _, isForeign := strings.Cut(owner, "."); isForeign {
			return pkg + "."
		}
		return f.typeOfField(owner, expr.Sel.Name)
	case *ast.CallExpr:
		if name, ok := expr.Fun.(*ast.Ident); ok && name.Obj != nil {
			if function, ok := name.Obj.Decl.(*ast.FuncDecl); ok && function.Type.Results.NumFields() > 0 {
				return namedType(function.Type.Results.List[0].Type)
			}
		} else if owner := f.typeOf(expr.Fun, depth); strings.HasSuffix(owner, ".") {
			return owner
		}
	}
	return ""
}

func (f *goFile) typeOfName(name *ast.Ident, depth int) string {
	if name.Obj == nil {
		for _, spec := range f.tree.Imports {
			if spec.Name != nil && spec.Name.Name == name.Name || strings.HasSuffix("/"+strings.Trim(spec.Path.Value, `"`), "/"+name.Name) {
				return name.Name + "."
			}
		}
		return ""
	}
	switch decl := name.Obj.Decl.(type) {
	case *ast.Field:
		return namedType(decl.Type)
	case *ast.ValueSpec:
		if decl.Type != nil {
			return namedType(decl.Type)
		} else if len(decl.Values) == 1 && decl.Names[0].Name == name.Name {
			return f.typeOf(decl.Values[0], depth)
		}
	case *ast.AssignStmt:
		// The parser records a range clause as the assignment of a unary expression.
		ranged, isUnary := decl.Rhs[0].(*ast.UnaryExpr)
		if goQualifier(decl.Lhs[0]) == name.Name && (!isUnary || ranged.Op == token.AND) {
			return f.typeOf(decl.Rhs[0], depth)
		}
	}
	return ""
}

func (f *goFile) typeOfField(owner, name string) string {
	for _, field := range f.fieldsOf(owner) {
		if slices.ContainsFunc(field.Names, func(n *ast.Ident) bool { return n.Name == name }) {
			return namedType(field.Type)
		}
	}
	return ""
}

// fieldsOf returns the fields of a struct that this file declares.
func (f *goFile) fieldsOf(name string) []*ast.Field {
	if declared := f.tree.Scope.Lookup(name); declared != nil {
		if spec, ok := declared.Decl.(*ast.TypeSpec); ok {
			if body, ok := spec.Type.(*ast.StructType); ok {
				return body.Fields.List
			}
		}
	}
	return nil
}
