package conflicts_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/conflicts"
	"agentsync/internal/checkouts"
	"agentsync/internal/demo"
	"agentsync/internal/git"
	"agentsync/internal/model"
)

// clone is a checkout with the tracker that a node would keep on it.
type clone struct {
	t       *testing.T
	host    *demo.Host
	dir     string
	tracker *checkouts.Tracker
	conflicts.Checkout
}

func (c *clone) try(args ...string) (string, bool) {
	output, err := c.host.Run(c.t.Context(), c.dir, "git", args...)
	return strings.TrimSpace(output), err == nil
}

func (c *clone) git(args ...string) string {
	c.t.Helper()
	output, err := c.host.Run(c.t.Context(), c.dir, "git", args...)
	if err != nil {
		c.t.Fatal(err)
	}
	return strings.TrimSpace(output)
}

func (c *clone) write(name string, lines []string) {
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(strings.Join(lines, "")), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

func (c *clone) refresh() {
	err := c.tracker.Refresh(c.t.Context(), true, func(string) bool { return true }, func(report checkouts.Report) error {
		c.Checkout.Checkout = report.Checkout
		for _, change := range slices.Concat(report.Gone, report.Changed) {
			c.Changes = slices.DeleteFunc(c.Changes, func(known model.Change) bool { return known.Path == change.Path })
		}
		c.Changes = append(c.Changes, report.Changed...)
		return nil
	})
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *clone) commit() { c.git("add", "-A"); c.try("commit", "-m", "Work") }

// snapshot makes a commit of the work tree, and moves no branch.
func (c *clone) snapshot() string {
	c.git("add", "-A")
	return c.git("commit-tree", "-p", "HEAD", "-m", "Snapshot", c.git("write-tree"))
}

// history plays random work in two clones of one repository. No line is ever
// written twice, as in real code few are.
type history struct {
	random *rand.Rand
	clones [2]*clone
	lines  int
	log    []string
}

var files = []string{"a.txt", "b.txt"}

func (h *history) newLine() string { h.lines++; return fmt.Sprintf("line %d\n", h.lines) }

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{random: rand.New(rand.NewPCG(seed, 1))}
	host, err := demo.NewHost(t.TempDir(), "ann", "")
	if err != nil {
		t.Fatal(err)
	}
	first := &clone{t: t, host: host, dir: host.Home}
	first.git("init", "-b", "main", "seed")
	first.dir = filepath.Join(host.Home, "seed")
	for _, name := range files {
		var lines []string
		for range 14 {
			lines = append(lines, h.newLine())
		}
		first.write(name, lines)
	}
	first.commit()
	first.git("clone", "--bare", ".", "../origin")
	for i := range h.clones {
		name := fmt.Sprint("clone", i)
		first.git("clone", "../origin", "../"+name)
		place := git.Locate(filepath.Join(host.Home, name))
		tracker := checkouts.NewShared(t.Context()).New(place, name)
		h.clones[i] = &clone{t: t, host: host, dir: place.Root, tracker: tracker}
		t.Cleanup(h.clones[i].tracker.Close)
	}
	return h
}

func (h *history) edit(c *clone) {
	name := files[h.random.IntN(len(files))]
	content, _ := os.ReadFile(filepath.Join(c.dir, name))
	lines := slices.Collect(strings.Lines(string(content)))
	at := h.random.IntN(len(lines) + 1)
	removed, added := min(h.random.IntN(3), len(lines)-at), []string{h.newLine(), h.newLine()}[:h.random.IntN(3)]
	c.write(name, slices.Replace(lines, at, at+removed, added...))
}

// integrate runs a command that may stop on a conflict, and backs out if it does.
func (c *clone) integrate(args ...string) bool {
	c.commit()
	if _, ok := c.try(args...); ok {
		return true
	}
	c.try("rebase", "--abort")
	c.git("reset", "--hard")
	return false
}

func (h *history) step() {
	side := h.random.IntN(2)
	c, other := h.clones[side], h.clones[1-side]
	actions := []string{"edit", "edit", "edit", "edit", "edit", "commit", "commit", "push", "pull", "rebase", "merge", "squash", "revert", "discard"}
	action := actions[h.random.IntN(len(actions))]
	h.log = append(h.log, fmt.Sprint(side, ":", action))
	switch action {
	case "edit":
		h.edit(c)
	case "commit":
		c.commit()
	case "push":
		c.try("push", "origin", "main")
	case "pull":
		c.integrate("pull", "--no-rebase", "--no-edit", "origin", "main")
	case "rebase":
		c.integrate("pull", "--rebase", "origin", "main")
	case "merge":
		c.integrate("pull", "--no-rebase", "--no-edit", other.dir, "main")
	case "squash":
		// As after a pull request: the squashed branch starts again from the result.
		if other.commit(); c.integrate("pull", "--no-rebase", "--squash", other.dir, "main") {
			c.commit()
			other.git("fetch", c.dir, "main")
			other.git("reset", "--hard", "FETCH_HEAD")
		}
	case "revert":
		if c.commit(); c.git("rev-list", "--count", "HEAD") != "1" {
			c.integrate("revert", "--no-edit", "HEAD")
		}
	case "discard":
		c.git("reset", "--hard")
	}
}

// truth asks git on which files a merge of the two work trees would stop.
func (h *history) truth() []string {
	a, b := h.clones[0], h.clones[1]
	ours, theirs := a.snapshot(), b.snapshot()
	a.git("fetch", b.dir, theirs)
	b.git("fetch", a.dir, ours)
	output, _ := a.try("merge-tree", "--write-tree", "--name-only", "--no-messages", ours, theirs)
	return slices.DeleteFunc(strings.Fields(output)[1:], func(path string) bool {
		return a.wentFurther(ours, theirs, path) || a.wentFurther(theirs, ours, path)
	})
}

// wentFurther is the one case in which git stops and the rules are meant to be
// silent: a rebase or a squash copied work across, and only one side went on from it.
func (c *clone) wentFurther(ahead, behind, path string) bool {
	copied := c.git("rev-parse", behind+":"+path)
	return c.git("log", "--format=%h", "--diff-merges=first-parent", "--no-patch", "--find-object="+copied, ahead, "--not", behind) != ""
}

func (h *history) conflictsSeenBy(node int) []model.Conflict {
	var objects *checkouts.Objects
	objects = objects.For([]*checkouts.Tracker{h.clones[node].tracker})
	pair := []conflicts.Checkout{h.clones[node].Checkout, h.clones[1-node].Checkout}
	pair[0].Target, pair[1].Target = nil, nil // as nodes of format 1 publish them; target_test.go has the target
	return findAll(h.clones[node].t, conflicts.World{Checkouts: pair, Objects: objects})
}

func (h *history) describe() (text string) {
	for _, c := range h.clones {
		text += c.git("log", "--graph", "--format=%h", "--patch", "--unified=0", c.snapshot(), "--not", c.git("rev-list", "--max-parents=0", "HEAD")) + "\n"
		text += fmt.Sprintf("%+v\n", c.Changes)
	}
	return text
}

func TestMergeAgreesWithGit(t *testing.T) {
	t.Parallel()
	seeds := 12
	_, _ = fmt.Sscan(os.Getenv("AGENTSYNC_TEST_SEEDS"), &seeds)
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, uint64(seed))
			for range 25 {
				h.step()
				want := h.truth()
				h.clones[0].refresh()
				h.clones[1].refresh()
				found := h.conflictsSeenBy(0)
				if other := h.conflictsSeenBy(1); fmt.Sprint(found) != fmt.Sprint(other) {
					t.Fatalf("after %v the nodes differ:\n%+v\n%+v", h.log, found, other)
				}
				got := []string{}
				for _, conflict := range found {
					if conflict.Kind == model.ConflictMerge {
						got = append(got, conflict.Path)
					}
				}
				if !slices.Equal(got, want) {
					t.Fatalf("after %v: got merge on %v, and git stops on %v\n%s", h.log, got, want, h.describe())
				}
			}
		})
	}
}
