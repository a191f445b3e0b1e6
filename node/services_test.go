package node_test

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/service"
	"agentsync/internal/testkit/servicetest"
	"agentsync/node"
)

// A function or an interface could lead to a higher feature without an import, and so past the test of the layers.
func TestAServiceIsHandedOnlyServicesThatWereMadeBeforeIt(t *testing.T) {
	ofTheGround := []reflect.Type{
		reflect.TypeFor[context.CancelCauseFunc](), reflect.TypeFor[service.Eraser](),
		reflect.TypeFor[jetstream.JetStream](),
	}
	services, checked := reflect.ValueOf(*servicetest.NewOnNATS(t, "ann").Services), 0
	for made, value := range services.Fields() {
		deps := reflect.Indirect(value).FieldByName("deps")
		if !deps.IsValid() {
			continue
		}
		for field, handed := range deps.Fields() {
			switch kind := handed.Kind(); {
			case kind == reflect.Pointer && handed.IsNil():
				t.Errorf("%s is handed its %s before that is made, or not at all", made.Name, field.Name)
			case (kind == reflect.Func || kind == reflect.Interface) && !slices.Contains(ofTheGround, field.Type):
				t.Errorf("%s is handed its %s as a %s, which hides where that comes from", made.Name, field.Name, kind)
			}
			checked++
		}
	}
	if checked == 0 {
		t.Fatal("no service has a field called deps")
	}
}

// Wire may only make each service, from those that it has made so far. To call a method of one,
// to pass one on, or to set its field would join services in a way that no Deps shows.
func TestTheWiringOnlyMakesEachServiceInTurn(t *testing.T) {
	files := token.NewFileSet()
	file := servicetest.Must(parser.ParseFile(files, "services.go", nil, parser.SkipObjectResolution))
	wire := file.Decls[slices.IndexFunc(file.Decls, func(decl ast.Decl) bool {
		function, ok := decl.(*ast.FuncDecl)
		return ok && function.Name.Name == "Wire"
	})]
	all, made := reflect.TypeFor[node.Services](), map[string]bool{}
	var check func(ast.Node) bool
	check = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			t.Errorf("%s: a closure", files.Position(n.Pos()))
		case *ast.AssignStmt:
			for _, value := range n.Rhs {
				ast.Inspect(value, check)
			}
			for _, target := range n.Lhs {
				if name := serviceIn(target); name != "" && !made[name] {
					made[name] = true
				} else if _, isVariable := target.(*ast.Ident); !isVariable {
					t.Errorf("%s: something is set late", files.Position(target.Pos()))
				}
			}
			return false
		case *ast.SelectorExpr:
			if name := serviceIn(n); name != "" && !made[name] {
				t.Errorf("%s: %s is used before it is made", files.Position(n.Pos()), name)
			} else if owner, isService := all.FieldByName(serviceIn(n.X)); isService {
				if _, isMethod := owner.Type.MethodByName(n.Sel.Name); isMethod {
					t.Errorf("%s: a method of %s is used", files.Position(n.Pos()), owner.Name)
				}
			}
		}
		return true
	}
	ast.Inspect(wire, check)
	servicetest.Want(t, len(made), all.NumField())
}

// serviceIn returns X for the expression s.X, and otherwise "".
func serviceIn(expression ast.Expr) string {
	if selector, ok := expression.(*ast.SelectorExpr); ok && types.ExprString(selector.X) == "s" {
		return selector.Sel.Name
	}
	return ""
}
