package checkouts_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/testkit/gittest"
)

func TestAPartialCloneNamesACommandThatLetsItFindTheConflicts(t *testing.T) {
	command := regexp.MustCompile("`git (diff [^`]*)`")
	for _, filter := range []string{"blob:none", "tree:0"} {
		for _, madeElsewhere := range []bool{false, true} {
			t.Run(fmt.Sprint(filter, " ", madeElsewhere), func(t *testing.T) {
				long := strings.Repeat(lines, 5)
				forge := gittest.New(t, "dir/meets", lines, "moves", long, "tax.go", tax)
				forge.Git("config", "uploadpack.allowFilter", "true")
				work := []string{"dir/meets", "B" + lines, "moves", long + "last\n", "due.go", caller}
				want := []string{"dependency tax.go", "merge dir/meets"}
				forge.Git("switch", "-qc", "fix")
				if madeElsewhere { // so that the clone lacks the versions that the work starts from
					forge.Commit("Work", work...)
					want = want[1:]
				}
				r := forge.Clone("--filter=" + filter)
				r.Write(work...)
				forge.Git("switch", "-q", "main")
				forge.Git("mv", "moves", "moved")
				forge.Commit("Move", "moved", "first\n"+long)
				forge.Commit("Meet", "dir/meets", "A"+lines, "tax.go", strings.Replace(tax, "TaxRate", "VatRate", 1))
				r.Git("config", "agentsync.target", "main")
				r.Git("fetch", "-q")

				packs := gittest.State(t, r.Path(".git/objects"))
				o := observe(t, r).mustRefresh(true)
				gittest.WantState(t, gittest.State(t, r.Path(".git/objects")), packs)
				for _, found := range o.conflicts() {
					if !strings.HasPrefix(found, "file ") {
						t.Errorf("without the files it found %s", found)
					}
				}
				remedies := command.FindAllStringSubmatch(o.last.Notice, -1)
				if len(remedies) == 0 || !madeElsewhere && len(o.changes) != 3 {
					t.Fatalf("it has %d changes, and the notice %q", len(o.changes), o.last.Notice)
				}
				for _, remedy := range remedies {
					r.Git(strings.Fields(remedy[1])...)
				}
				if got := o.mustRefresh(false).conflicts(); !slices.Equal(got, want) || o.last.Notice != "" {
					t.Errorf("after %q: %v, with the notice %q", remedies, got, o.last.Notice)
				}
			})
		}
	}
}
