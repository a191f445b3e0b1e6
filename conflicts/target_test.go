package conflicts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/conflicts"
	"agentsync/internal/checkouts"
	"agentsync/internal/model"
)

// landing plays two clones with a feature branch each, and an outsider who pushes to main.
type landing struct {
	*history
	outsider *clone
}

func newLanding(t *testing.T, seed uint64) landing {
	l := landing{history: newHistory(t, seed)}
	l.clones[0].git("clone", "../origin", "../outsider")
	l.outsider = &clone{t: t, host: l.clones[0].host, dir: filepath.Join(l.clones[0].host.Home, "outsider")}
	for i, c := range l.clones {
		c.git("checkout", "-b", fmt.Sprint("feature", i))
	}
	return l
}

// forge lands a clone's commits, as a pull request is merged.
func (l landing) forge(c *clone, how ...string) {
	c.commit()
	l.outsider.git("fetch", c.dir, "HEAD")
	if l.outsider.integrate(how...) {
		l.outsider.commit()
		l.outsider.git("push", "origin", "main")
	}
}

func (l landing) step() {
	side := l.random.IntN(2)
	c := l.clones[side]
	actions := []string{"edit", "edit", "edit", "edit", "commit", "outside", "outside", "fetch", "fetch", "fetch", "rebase", "merge", "land", "squash"}
	action := actions[l.random.IntN(len(actions))]
	l.log = append(l.log, fmt.Sprint(side, ":", action))
	switch action {
	case "edit":
		l.edit(c)
	case "commit":
		c.commit()
	case "outside":
		l.edit(l.outsider)
		l.outsider.commit()
		l.outsider.git("push", "origin", "main")
	case "fetch":
		c.git("fetch", "origin")
	case "rebase":
		c.integrate("pull", "--rebase", "origin", "main")
	case "merge":
		c.integrate("pull", "--no-rebase", "--no-edit", "origin", "main")
	case "land":
		l.forge(c, "merge", "--no-edit", "FETCH_HEAD")
	case "squash":
		l.forge(c, "merge", "--squash", "FETCH_HEAD")
	}
}

// stops asks git on which files a merge of a clone's work tree with a commit of another would stop.
func (l landing) stops(c *clone, from *clone, commit string) []string {
	l.outsider.git("fetch", c.dir, c.snapshot())
	ours := l.outsider.git("rev-parse", "FETCH_HEAD")
	l.outsider.git("fetch", from.dir, commit)
	output, _ := l.outsider.try("merge-tree", "--write-tree", "--name-only", "--no-messages", ours, "FETCH_HEAD")
	return strings.Fields(output)[1:]
}

func (l landing) conflicts() []model.Conflict {
	world := conflicts.World{Sessions: map[string]model.Session{}}
	for _, c := range l.clones {
		c.refresh()
		world.Checkouts = append(world.Checkouts, c.Checkout)
		world.Sessions[model.CheckoutPrefix+c.ID] = model.Session{State: model.StateIdle}
	}
	world.Objects = (*checkouts.Objects)(nil).For([]*checkouts.Tracker{l.clones[0].tracker, l.clones[1].tracker})
	return model.Filter(findAll(l.clones[0].t, world), func(c model.Conflict) bool { return c.Kind == model.ConflictMerge })
}

// check holds each clone's conflicts to git's own merges: with the target exactly, and with anything else at least truly.
func (l landing) check(t *testing.T) {
	found := l.conflicts()
	for i, c := range l.clones {
		other, got := l.clones[1-i], []string{}
		for _, conflict := range found {
			at := slices.IndexFunc(conflict.Sides[:], func(side model.Side) bool { return side.Checkout == c.ID })
			if at < 0 {
				continue
			}
			theirs := other.snapshot()
			if conflict.Sides[1-at].IsTarget() {
				theirs = other.git("rev-parse", "origin/main")
			}
			ownTest := slices.ContainsFunc(c.Target.Conflicts, func(own model.TargetConflict) bool {
				return own.Path == conflict.Path && own.Kind == model.ConflictMerge
			})
			switch {
			case conflict.Sides[1-at].IsTarget() && ownTest:
				got = append(got, conflict.Path)
			case !slices.Contains(l.stops(c, other, theirs), conflict.Path):
				t.Fatalf("after %v git does not stop on %+v\n%s", l.log, conflict, l.describe())
			}
		}
		if want := l.stops(c, c, c.git("rev-parse", "origin/main")); !slices.Equal(got, want) {
			t.Fatalf("after %v: clone %d has merge with its target on %v, and git stops on %v\n%s", l.log, i, got, want, l.describe())
		}
	}
}

func TestConflictsWithTheTargetAgreeWithGit(t *testing.T) {
	t.Parallel()
	seeds := 4
	_, _ = fmt.Sscan(os.Getenv("AGENTSYNC_TEST_SEEDS"), &seeds)
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			l := newLanding(t, uint64(seed))
			for range 24 {
				l.step()
				l.check(t)
			}
		})
	}
}
