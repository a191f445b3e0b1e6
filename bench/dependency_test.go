package bench

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"

	"agentsync/conflicts"
	"agentsync/internal/checkouts"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/testkit/testbed"
)

// insertion puts text at an offset of a file.
type insertion struct {
	file   string
	offset int
	text   string
}

// seeded is a change that compiles by itself, with the records that it gives.
type seeded struct {
	insertions []insertion
	objects    []types.Object // the one that it renames, or those that it uses
	checkout   conflicts.Checkout
}

// BenchmarkDependencyPrecision seeds two kinds of change in a Go module: the
// renaming of a function, method or type with all its uses, and a copy of a
// function under a new name. It pairs each of one kind with each of the other,
// and builds the merge of every pair that raises a dependency. For recall it
// counts the pairs in which the copy uses what was renamed.
func BenchmarkDependencyPrecision(b *testing.B) {
	const each = 90
	ann := testbed.New(b).Host("ann")
	ann.Git("clone", "--quiet", repository(b), "../module")
	ann = ann.In("module")
	renames, copies := seed(b, ann.Dir)
	renames, copies = record(b, ann, "renames", renames, each), record(b, ann, "copies", copies, each)
	var objects *checkouts.Objects
	objects = objects.For(nil)
	var alerts, broken, uses, usesFound int
	for _, rename := range renames {
		for _, duplicate := range copies {
			found := conflicts.Find(conflicts.World{Checkouts: []conflicts.Checkout{rename.checkout, duplicate.checkout}, Objects: objects})
			alert := slices.ContainsFunc(found, func(c model.Conflict) bool { return c.Kind == model.ConflictDependency })
			if slices.Contains(duplicate.objects, rename.objects[0]) {
				if uses++; alert || slices.ContainsFunc(found, func(c model.Conflict) bool { return c.Kind == model.ConflictMerge }) {
					usesFound++
				}
			}
			if !alert {
				continue
			}
			alerts++
			if apply(ann, slices.Concat(rename.insertions, duplicate.insertions)); compiles(ann) {
				fmt.Println("false alert on", rename.objects[0].Name(), "in", filepath.Base(duplicate.insertions[0].file), found[0].Symbols)
			} else {
				broken++
			}
		}
	}
	b.ReportMetric(float64(len(renames)*len(copies)), "pairs")
	b.ReportMetric(float64(alerts), "alerts")
	b.ReportMetric(100*float64(broken)/float64(max(alerts, 1)), "precision-%")
	b.ReportMetric(100*float64(usesFound)/float64(max(uses, 1)), "recall-%")
}

func seed(b *testing.B, dir string) (renames, copies []seeded) {
	files := token.NewFileSet()
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Dir: dir, Fset: files}, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		b.Fatal("the module does not build: ", err)
	}
	after := func(node ast.Node, text string) insertion {
		end := files.Position(node.End())
		return insertion{end.Filename, end.Offset, text}
	}
	mentions := map[types.Object][]insertion{}
	for _, pkg := range loaded {
		for name, object := range pkg.TypesInfo.Uses {
			mentions[object] = append(mentions[object], after(name, "Renamed"))
		}
	}
	for _, pkg := range loaded {
		for _, file := range pkg.Syntax {
			source, _ := os.ReadFile(files.Position(file.Pos()).Filename)
			for node := range ast.Preorder(file) {
				var name *ast.Ident
				switch node := node.(type) {
				case *ast.TypeSpec:
					name = node.Name
				case *ast.FuncDecl:
					name = node.Name
					offset := func(p token.Pos) int { return files.Position(p).Offset }
					text := fmt.Sprintf("\n\n%sCopy%s", source[offset(node.Pos()):offset(name.End())], source[offset(name.End()):offset(node.End())])
					copies = append(copies, seeded{insertions: []insertion{after(node, text)}, objects: usedIn(node, pkg.TypesInfo)})
				default:
					continue
				}
				object := pkg.TypesInfo.Defs[name]
				renames = append(renames, seeded{insertions: append(mentions[object], after(name, "Renamed")), objects: []types.Object{object}})
			}
		}
	}
	return renames, copies
}

func usedIn(function ast.Node, info *types.Info) (objects []types.Object) {
	for node := range ast.Preorder(function) {
		if name, isName := node.(*ast.Ident); isName && info.Uses[name] != nil {
			objects = append(objects, info.Uses[name])
		}
	}
	return objects
}

// record draws changes at random, and keeps those that compile.
func record(b *testing.B, h *testbed.Host, id string, all []seeded, wanted int) (kept []seeded) {
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(all)) {
		change := all[i]
		if apply(h, change.insertions); !compiles(h) {
			continue
		}
		tracker := checkouts.NewShared(b.Context()).New(git.Locate(h.Dir), id)
		err := tracker.Refresh(b.Context(), true, func(string) bool { return false }, func(report checkouts.Report) error {
			change.checkout = conflicts.Checkout{Checkout: model.Checkout{ID: id}, Changes: report.Changed}
			return nil
		})
		if tracker.Close(); err != nil {
			b.Fatal(err)
		}
		if kept = append(kept, change); len(kept) == wanted {
			break
		}
	}
	return kept
}

// apply makes the work tree HEAD with the insertions.
func apply(h *testbed.Host, insertions []insertion) {
	h.Git("checkout", "--quiet", ".")
	for _, in := range slices.SortedFunc(slices.Values(insertions), func(a, b insertion) int { return cmp.Compare(b.offset, a.offset) }) {
		content := h.Read(in.file)
		h.Write(in.file, content[:in.offset]+in.text+content[in.offset:])
	}
}

func compiles(h *testbed.Host) bool {
	build := exec.Command("go", "build", "-trimpath", "./...")
	build.Dir = h.Dir
	return build.Run() == nil
}
