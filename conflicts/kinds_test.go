package conflicts_test

import (
	"slices"
	"testing"
	"time"

	"agentsync/internal/model"
)

// Lines of the shop's cart.go. The first three are in Cart.Total, and far enough apart to merge.
const (
	startLine    = "sum := 0"
	addLine      = "sum += item.Price"
	returnLine   = "return sum"
	discountLine = "return price - price*percent/100"
	signature    = "func Discount(price, percent int) int"
	newSignature = "func Discount(price, percent, limit int) int"
	usesDiscount = "package shop\n\nfunc Sale() int { return Discount(100, 5) }\n"
)

// A rule is what the sessions of a shop do, and the conflicts that follow, as
// "kind path symbols". Ann and Amy share a checkout, and Bob has another.
type rule struct {
	when string
	play func(s *shop)
	want []string
}

func hold(t *testing.T, rules []rule) {
	for _, r := range rules {
		t.Run(r.when, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			r.play(s)
			if got := s.describe(); !slices.Equal(got, r.want) {
				t.Errorf("got %q, want %q", got, r.want)
			}
		})
	}
}

func gives(conflicts ...string) []string { return conflicts }

func TestFile(t *testing.T) {
	hold(t, []rule{
		{"two checkouts change different functions of one file", func(s *shop) {
			s.ann.change(returnLine)
			s.bob.change(discountLine)
		}, gives("file cart.go")},
		{"two sessions in one checkout do", func(s *shop) {
			s.ann.change(returnLine)
			s.amy.change(discountLine)
		}, gives("file cart.go")},
		{"they change different files", func(s *shop) {
			s.ann.change(returnLine)
			s.bob.write("notes.txt", "hello\n")
		}, nil},
		{"both write a binary file, whose lines cannot be compared", func(s *shop) {
			s.ann.write("logo.png", "\x00one")
			s.bob.write("logo.png", "\x00two")
		}, gives("file logo.png")},
		{"the file is in conflicts.ignore", func(s *shop) {
			s.Ignore = func(path string) bool { return path == "cart.go" }
			s.ann.change(returnLine)
			s.bob.change(discountLine)
		}, nil},
	})
}

func TestSymbol(t *testing.T) {
	hold(t, []rule{
		{"two checkouts change distant lines of one function", func(s *shop) {
			s.ann.change(startLine)
			s.bob.change(returnLine)
		}, gives("symbol cart.go Cart.Total")},
		{"two sessions in one checkout do", func(s *shop) {
			s.ann.change(startLine)
			s.amy.change(returnLine)
		}, gives("symbol cart.go Cart.Total")},
		{"one of two sessions in a checkout has ended", func(s *shop) {
			s.ann.change(startLine)
			s.amy.change(returnLine)
			s.ann.end()
		}, nil},
		{"a session in another checkout has ended, and left its work behind", func(s *shop) {
			s.ann.change(startLine)
			s.bob.change(returnLine)
			s.bob.end()
		}, gives("symbol cart.go Cart.Total")},
		{"one session has taken over the other's work", func(s *shop) {
			s.ann.change(startLine)
			s.Successors[s.ann.ref] = s.bob.ref
			s.bob.change(returnLine)
		}, nil},
		{"a fork goes on with what it inherited", func(s *shop) {
			s.ann.change(startLine)
			s.Sessions[s.amy.ref] = model.Session{State: model.StateWorking, ForkedFrom: s.ann.ref, Started: time.Now()}
			s.amy.change(returnLine)
		}, nil},
	})
}

func TestDependency(t *testing.T) {
	hold(t, []rule{
		{"one changes a signature that the other newly uses", func(s *shop) {
			s.ann.replace(signature, newSignature)
			s.bob.write("sale.go", usesDiscount)
		}, gives("dependency cart.go Discount")},
		{"one changes only the body of what the other uses", func(s *shop) {
			s.ann.change(discountLine)
			s.bob.write("sale.go", usesDiscount)
		}, nil},
		{"the name that the other uses is another package's", func(s *shop) {
			s.ann.replace(signature, newSignature)
			s.bob.write("other/sale.go", usesDiscount)
		}, nil},
		{"one changes a signature that the other has read", func(s *shop) {
			s.amy.read()
			s.ann.replace(signature, newSignature)
		}, gives("dependency cart.go Discount")},
		{"the other reads it only afterwards, in the same checkout", func(s *shop) {
			s.ann.replace(signature, newSignature)
			s.amy.read()
		}, nil},
		{"both add one name to one package", func(s *shop) {
			s.ann.write("a.go", "package shop\n\nfunc Tax() int { return 19 }\n")
			s.bob.write("b.go", "package shop\n\nfunc Tax() int { return 7 }\n")
		}, gives("dependency a.go Tax")},
	})
}

func TestClaim(t *testing.T) {
	hold(t, []rule{
		{"one edits a file that the other has claimed", func(s *shop) {
			s.ann.claim("*.go")
			s.bob.change(returnLine)
		}, gives("claim cart.go Cart.Total")},
		{"one edits a claimed symbol", func(s *shop) {
			s.ann.claim("cart.go:Total")
			s.amy.change(returnLine)
		}, gives("claim cart.go Cart.Total")},
		{"one edits beside a claimed symbol", func(s *shop) {
			s.ann.claim("cart.go:Total")
			s.bob.change(discountLine)
		}, nil},
		{"the holder edits what it has claimed", func(s *shop) {
			s.ann.claim("cart.go")
			s.ann.change(returnLine)
		}, nil},
		{"the session that edited has ended", func(s *shop) {
			s.bob.change(returnLine)
			s.bob.end()
			s.ann.claim("cart.go")
		}, nil},
	})
}

func TestMerge(t *testing.T) {
	hold(t, []rule{
		{"two checkouts change one line", func(s *shop) {
			s.ann.change(addLine)
			s.bob.change(addLine)
		}, gives("merge cart.go Cart.Total")},
		{"they change adjacent lines", func(s *shop) {
			s.ann.change("range c.Items {")
			s.bob.change(addLine)
		}, gives("merge cart.go Cart.Total")},
		{"both have committed", func(s *shop) {
			s.ann.change(addLine)
			s.ann.commit()
			s.bob.change(addLine)
			s.bob.commit()
		}, gives("merge cart.go Cart.Total")},
		{"they make the same change", func(s *shop) {
			s.ann.replace(addLine, "sum++")
			s.bob.replace(addLine, "sum++")
		}, nil},
		{"one has merged the other before it changes the line", func(s *shop) {
			s.ann.change(addLine)
			s.ann.commit()
			s.bob.git("merge", "main")
			s.bob.change(addLine)
		}, nil},
		{"one deletes the file that the other changes", func(s *shop) {
			s.ann.git("rm", "cart.go")
			s.bob.change(addLine)
		}, gives("merge cart.go Cart.Total")},
		{"both add a file of one name", func(s *shop) {
			s.ann.write("notes.txt", "one\n")
			s.bob.write("notes.txt", "two\n")
		}, gives("merge notes.txt")},
		{"it was resolved", func(s *shop) {
			s.ann.change(addLine)
			s.bob.change(addLine)
			s.resolve()
		}, nil},
		{"one changes the line again after it was resolved", func(s *shop) {
			s.ann.change(addLine)
			s.bob.change(addLine)
			s.resolve()
			s.bob.change(addLine)
		}, gives("merge cart.go Cart.Total")},
	})
}

func TestOverwrite(t *testing.T) {
	const work = "return sum + shippingFor(c.Items)"
	hold(t, []rule{
		{"one writes the file back from a stale copy", func(s *shop) {
			stale := s.amy.content("cart.go")
			s.ann.replace(returnLine, work)
			s.amy.write("cart.go", stale)
		}, gives("overwrite cart.go Cart.Total")},
		{"a session undoes its own work", func(s *shop) {
			s.ann.replace(returnLine, work)
			s.ann.replace(work, returnLine)
		}, nil},
		{"the session whose work is undone has ended", func(s *shop) {
			s.ann.replace(returnLine, work)
			s.ann.end()
			s.amy.replace(work, returnLine)
		}, nil},
		{"the lines were written more than two hours ago", func(s *shop) {
			s.ann.ago = 3 * time.Hour
			s.ann.replace(returnLine, work)
			s.amy.replace(work, returnLine)
		}, nil},
	})
}
