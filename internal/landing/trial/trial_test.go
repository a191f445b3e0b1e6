package trial

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// project is a repository with a work tree for each piece of work.
type project struct {
	*gittest.Repo
	t     *testing.T
	home  string
	trees map[string]*gittest.Repo
	names []string
}

func newProject(t *testing.T, files ...string) *project {
	return &project{Repo: gittest.New(t, files...), t: t, home: t.TempDir(), trees: map[string]*gittest.Repo{}}
}

// add makes a work tree, cut from another's HEAD, and writes files in it.
func (p *project) add(name string, from *gittest.Repo, files ...string) *gittest.Repo {
	p.trees[name], p.names = from.Worktree(name), append(p.names, name)
	p.trees[name].Write(files...)
	return p.trees[name]
}

func (p *project) plan() model.TrialPlan {
	plan := model.TrialPlan{
		Store: filepath.Join(p.home, "store"), Scratch: filepath.Join(p.home, "scratch"),
		Root: p.Root, Target: "main", TargetBranch: "main", TargetCommit: p.Git("rev-parse", "main"),
	}
	store := gittest.Must(snapshot.Open(p.t.Context(), plan.Store, p.Place()))
	defer store.Close()
	for _, name := range p.names {
		made := gittest.Must(store.CaptureWork(p.t.Context(), p.trees[name].Place(), plan.TargetCommit))
		plan.Work = append(plan.Work, model.Work{Session: name, Branch: name, Commit: made.Commit, Head: made.Head, LeftOut: made.LeftOut})
		plan.Checkouts = append(plan.Checkouts, p.trees[name].Root)
	}
	return plan
}

func (p *project) try(options Options) model.Trial {
	return gittest.Must(Run(p.t.Context(), p.plan(), options))
}

func wantTrial(t *testing.T, got model.Trial, order string, blocked ...model.Blocked) {
	t.Helper()
	if strings.Join(got.Order, " ") != order || !reflect.DeepEqual(got.Blocked, model.NonNil(blocked)) {
		t.Errorf("got the order %v with %+v\nwant the order [%s] with %+v", got.Order, got.Blocked, order, blocked)
	}
}

func words(s string) []string { return model.NonNil(strings.Fields(s)) }

func TestTheOrderAgreesWithPlainGit(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.ParseUint(os.Getenv("AGENTSYNC_TEST_SEEDS"), 10, 32)
	for seed := range max(seeds, 6) {
		random := rand.New(rand.NewPCG(seed, 0))
		start := "a\nb\nc\nd\ne\nf\ng\nh\n"
		p := newProject(t, "0", start, "1", strings.ToUpper(start))
		edit := func(r *gittest.Repo, by string) {
			name := fmt.Sprint(random.IntN(2))
			lines := strings.SplitAfter(r.Read(name), "\n")
			lines[random.IntN(8)] = by + "\n"
			r.Write(name, strings.Join(lines, ""), by, by)
		}
		for i := range 3 + seed%6 {
			name, from := fmt.Sprint("w", i), p.Repo
			if i > 0 && random.IntN(4) == 0 {
				from = p.trees[p.names[random.IntN(len(p.names))]]
			}
			tree := p.add(name, from)
			for range 1 + random.IntN(2) {
				if edit(tree, name); random.IntN(2) == 0 {
					tree.Commit(name)
				}
			}
		}
		edit(p.Repo, "main")
		p.Commit("Go on")
		got := p.try(Options{})
		if len(got.Order)+len(got.Blocked) != len(p.names) {
			t.Fatalf("seed %d: %+v does not name each of %v once", seed, got, p.names)
		}

		for name, tree := range p.trees {
			tree.Commit("The rest of " + name)
		}
		merges := func(name string) bool {
			_, err := p.Try("", "merge", "--no-edit", name)
			if err != nil {
				p.Git("merge", "--abort")
			}
			return err == nil
		}
		p.Git("switch", "-q", "--detach")
		for _, name := range got.Order {
			if !merges(name) {
				t.Fatalf("seed %d: git stops at %s of %v", seed, name, got.Order)
			}
		}
		for _, blocked := range got.Blocked {
			if merges(blocked.Session) || len(blocked.With) == 0 || len(blocked.Paths) == 0 {
				t.Fatalf("seed %d: git merges %+v after %v, or it lacks a cause", seed, blocked, got.Order)
			}
		}
		if most := mostThatLand(p, "main", p.names, len(got.Order)+1); most != nil {
			t.Fatalf("seed %d: %v would land, and the order is %v", seed, most, got.Order)
		}
	}
}

// mostThatLand searches all subsets for one of some size that git merges onto a commit.
func mostThatLand(p *project, onto string, names []string, size int) []string {
	if size == 0 {
		return []string{}
	}
	for i := 0; i+size <= len(names); i++ {
		tree, err := p.Try("", "merge-tree", "--write-tree", onto, names[i])
		if err != nil {
			continue
		}
		merged := p.Git("commit-tree", "-m", "Merge", "-p", onto, "-p", names[i], tree)
		if rest := mostThatLand(p, merged, names[i+1:], size-1); rest != nil {
			return append(rest, names[i])
		}
	}
	return nil
}

func TestFewestToDropIsTheFewest(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var sets [][]int
		for range random.IntN(16) {
			sets = append(sets, random.Perm(8)[:[]int{1, 2, 2, 2, 2, 2, 3, 3}[random.IntN(8)]])
		}
		fewest := 8
		for mask := range uint(256) {
			items := slices.DeleteFunc([]int{0, 1, 2, 3, 4, 5, 6, 7}, func(item int) bool { return mask&(1<<item) == 0 })
			if len(without(sets, items...)) == 0 {
				fewest = min(fewest, bits.OnesCount(mask))
			}
		}
		if got := fewestToDrop(sets); len(got) != fewest || len(without(sets, got...)) > 0 {
			t.Fatalf("for %v it drops %v, and %d are enough", sets, got, fewest)
		}
	}
}

func TestOneThatCollidesWithThreeDoesNotBlockThem(t *testing.T) {
	t.Parallel()
	p := newProject(t, "x", "1\n", "y", "1\n", "z", "1\n")
	p.add("all", p.Repo).Commit("All", "x", "0\n", "y", "0\n", "z", "0\n")
	for _, name := range []string{"x", "y", "z"} {
		p.add(name, p.Repo, name, "2\n")
	}
	p.add("idle", p.Repo)
	first := p.try(Options{})
	wantTrial(t, first, "x y z", model.Blocked{Session: "all", With: words("x y z"), Paths: words("x y z"), Reason: "merge"})
	if again := p.try(Options{}); first.Merges == 0 || again.Merges != 0 {
		t.Errorf("git merged %d times, and %d times on a repeat", first.Merges, again.Merges)
	}
}

func TestStacksKeepTheirOrderAndLandedWorkIsLeftOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, "x", "1\n")
	p.add("lower", p.Repo).Commit("Lower", "x", "2\n")
	p.add("above", p.trees["lower"]).Commit("Above", "x", "3\n")
	p.add("a-top", p.trees["above"], "x", "4\n")
	p.add("squashed", p.Repo).Commit("Squashed", "y", "1\n")
	p.Commit("Squashed (#1)", "y", "1\n")
	wantTrial(t, p.try(Options{}), "lower above a-top")
}

func TestAdditionsAtOnePlaceAreEasyAndTheUnionLineEndsThem(t *testing.T) {
	t.Parallel()
	const file = "docs/NEWS [1].md"
	p := newProject(t, file, "# News\n- old\n")
	p.add("a", p.Repo, file, "# News\n- a\n- old\n")
	p.add("b", p.Repo, file, "# News\n- b\n- old\n")
	const union = `"/docs/NEWS \\[1].md" merge=union`
	wantTrial(t, p.try(Options{}), "a",
		model.Blocked{Session: "b", With: words("a"), Paths: []string{file}, Reason: "merge", Easy: true, Union: []string{union}})
	p.Commit("Keep both", ".gitattributes", union+"\n")
	wantTrial(t, p.try(Options{}), "a b")
}

func TestAClashWithoutACommonFileIsFound(t *testing.T) {
	t.Parallel()
	p := newProject(t, "old/a", "moves\n", "x", "1\n")
	p.add("a", p.Repo).Git("mv", "old", "new")
	p.add("b", p.Repo, "other", "1\n")
	p.add("c", p.Repo, "old/b", "2\n")
	p.add("stale", p.Repo, "x", "2\n")
	p.Commit("Go on", "x", "3\n")
	wantTrial(t, p.try(Options{}), "a b",
		model.Blocked{Session: "c", With: words("a"), Paths: words("new/b"), Reason: "merge"},
		model.Blocked{Session: "stale", With: words("branch:main"), Paths: words("x"), Reason: "merge"})
}

func TestBranchKeepsCommitsAndNothingElseIsWritten(t *testing.T) {
	t.Parallel()
	p := newProject(t, "x", "1\n")
	committed := p.add("a", p.Repo).Commit("Real work", "a", "1\n")
	p.trees["a"].Write("a", "2\n")
	p.add("b", p.Repo, "b", "1\n")
	before := gittest.State(t, p.Root)
	p.try(Options{Check: model.CheckSettings{Command: "git commit -qam x; echo > x; test -f b"}})
	gittest.WantState(t, gittest.State(t, p.Root), before)

	p.try(Options{Branch: "all"})
	p.Git("fsck", "--strict", "--no-dangling")
	p.Git("merge-base", "--is-ancestor", committed, "all")
	if got := p.Git("show", "all:a", "all:b"); got != "2\n1" {
		t.Errorf("the branch has %q", got)
	}
	if got := p.Git("log", "--first-parent", "--format=%s", "all"); got != "Merge b\nMerge a\nStart" {
		t.Errorf("its history is %q", got)
	}
	if _, err := Run(t.Context(), p.plan(), Options{Branch: "all"}); err == nil {
		t.Error("an existing branch was moved")
	}
}

func TestMergesFollowTheRepositorysSettings(t *testing.T) {
	t.Parallel()
	const start = "1\n2\n3\n4\n5\n"
	both := func(p *project, ours, theirs string) {
		p.add("w", p.Repo).Commit("Theirs", "f", theirs)
		p.Commit("Ours", "f", ours)
	}
	for name, arrange := range map[string]func(*project){
		"merge.directoryRenames": func(p *project) {
			p.Git("config", "merge.directoryRenames", "true")
			p.add("w", p.Repo).Commit("Add", "old/new", "n\n")
			p.Git("mv", "old", "moved")
			p.Commit("Move")
		},
		"merge.renames": func(p *project) {
			p.Git("config", "merge.renames", "false")
			p.add("w", p.Repo).Commit("Edit", "f", start+"6\n")
			p.Git("mv", "f", "g")
			p.Commit("Move")
		},
		"merge.renormalize": func(p *project) {
			p.Git("config", "merge.renormalize", "true")
			p.Commit("CRLF", "f", "1\r\n2\r\n")
			p.add("w", p.Repo).Commit("Edit", "f", "1\r\n2\r\n3\r\n")
			p.Write(".gitattributes", "* text=auto\n")
			p.Git("add", "--renormalize", ".")
			p.Commit("LF")
		},
		"core.attributesFile": func(p *project) {
			p.Write(".git/mine", "f merge=union\n")
			p.Git("config", "core.attributesFile", p.Path(".git/mine"))
			both(p, start+"a\n", start+"b\n")
		},
		"merge.default": func(p *project) {
			p.Git("config", "merge.default", "binary")
			both(p, "a\n"+start, start+"b\n")
		},
		"the driver true": func(p *project) {
			p.Git("config", "merge.ours.driver", "true")
			p.Write(".git/info/attributes", "f merge=ours\n")
			both(p, start+"a\n", start+"b\n")
		},
		"a rule that other work brings": func(p *project) {
			p.add("a", p.Repo).Commit("Rule", ".gitattributes", "f merge=union\n", "f", start+"a\n")
			p.add("w", p.Repo).Commit("Add", "f", start+"b\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "f", start, "old/a", "moves\n")
			arrange(p)
			got := p.try(Options{})
			var err error
			for _, name := range p.names {
				_, err = p.Try("", "merge", "--no-edit", name)
			}
			if got.Clean() != (err == nil) {
				t.Errorf("git gave %v, and the trial %+v", err, got.Blocked)
			}
		})
	}
}

func TestWorkThatNeedsAMergeDriverIsNotJudged(t *testing.T) {
	t.Parallel()
	p := newProject(t, "lock", "1\n2\n3\n4\n5\n", ".gitattributes", "lock merge=tool\n")
	ran := filepath.Join(t.TempDir(), "ran")
	p.Git("config", "merge.tool.driver", "touch "+ran)
	p.add("a", p.Repo, "lock", "a\n2\n3\n4\n5\n")
	p.add("b", p.Repo, "lock", "1\n2\n3\n4\nb\n")
	wantTrial(t, p.try(Options{}), "a", model.Blocked{
		Session: "b", With: words("a"), Paths: words("lock"), Reason: "unjudged",
		Detail: "lock needs the merge driver \"tool\", which only `git merge` runs",
	})
	if _, err := os.Stat(ran); err == nil {
		t.Error("the driver ran")
	}
}

func TestARememberedMergeIsMadeAgainOnceGitHasPrunedIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "f", "1\n2\n3\n")
	p.add("a", p.Repo).Commit("A", "f", "a\n2\n3\n")
	p.add("b", p.Repo).Commit("B", "f", "1\n2\nb\n")
	p.Git("merge-tree", "--write-tree", "a", "b")
	p.try(Options{})
	p.Git("gc", "-q", "--prune=now")
	p.try(Options{Branch: "all"})
	if got := p.Git("show", "all:f"); got != "a\n2\nb" {
		t.Errorf("the branch has %q", got)
	}
}

func TestNoBranchIsWrittenThatWouldDestroyAnIgnoredFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "data/\n")
	p.Write("data/dev.sqlite", "the only copy")
	a := p.add("a", p.Repo, "real", "work\n")
	if err := os.Symlink(p.Path("data"), a.Path("data")); err != nil {
		t.Skip(err)
	}
	if got := p.try(Options{Branch: "first"}); !got.Clean() || p.Git("ls-tree", "--name-only", "first") != ".gitignore\nreal" {
		t.Errorf("with the link uncommitted: %+v", got)
	}
	a.Commit("Everything")
	if _, err := Run(t.Context(), p.plan(), Options{Branch: "second"}); err == nil || !strings.Contains(err.Error(), "dev.sqlite") {
		t.Errorf("with the link committed: %v", err)
	}
}

func TestAPartialCloneNamesTheCommandThatMendsItOrFetches(t *testing.T) {
	t.Parallel()
	for _, filter := range []string{"blob:none", "tree:0"} {
		for _, mayFetch := range []bool{false, true} {
			forge := gittest.New(t, "dir/f", "1\n2\n3\n")
			forge.Git("config", "uploadpack.allowFilter", "true")
			p := newProject(t)
			p.Repo = forge.Clone("--filter=" + filter)
			p.add("a", p.Repo, "dir/f", "a\n2\n3\n")
			plan := p.plan()
			plan.TargetCommit, plan.MayFetch = forge.Commit("Go on", "dir/f", "1\n2\nmain\n", "g", "new\n"), mayFetch
			p.Git("fetch", "-q")
			options := Options{Check: model.CheckSettings{Command: "git grep -q main"}}
			got, err := Run(t.Context(), plan, options)
			if !mayFetch {
				remedy := strings.Split(fmt.Sprint(err), "`")
				if len(remedy) != 3 {
					t.Fatalf("%s: got %+v, %v", filter, got, err)
				}
				for command := range strings.SplitSeq(remedy[1], " && ") {
					p.Git(strings.Fields(command)[1:]...)
				}
				got, err = Run(t.Context(), plan, options)
			}
			if err != nil || !got.Clean() || len(got.Order) != 1 {
				t.Errorf("%s: got %+v, %v", filter, got, err)
			}
		}
	}
}
