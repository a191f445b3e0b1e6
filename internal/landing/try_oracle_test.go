//go:build !windows

package landing_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"agentsync/internal/api"
	"agentsync/internal/landing"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/servicetest"
)

// AGENTSYNC_TEST_SEEDS asks for more seeds.
func TestTakeUndoDiffAndTryAgreeWithGit(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.ParseUint(os.Getenv("AGENTSYNC_TEST_SEEDS"), 10, 32)
	all := []uint64{858} // the taker has a link like the one that the author adds and then withdraws
	for seed := range max(seeds, 16) {
		all = model.Union(all, seed)
	}
	for _, seed := range all {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t, seed)
			w.compareDiff()
			w.compareTry()
			before := w.files(w.mine)
			ours, theirs := w.commitOf(w.mine, "HEAD"), w.commitOf(w.theirs, "HEAD")
			switch written := w.compareTake(ours, theirs); {
			case len(written) == 0:
			case w.random.IntN(3) == 0:
				w.undo(before)
				w.editDuringATake(written)
			default:
				w.takeAgain(ours, theirs)
			}
		})
	}
}

// world is a repository with a random history, and two untidy work trees.
type world struct {
	t                          *testing.T
	random                     *rand.Rand
	host                       *servicetest.Host
	service                    *landing.Trials
	main, mine, theirs, oracle *gittest.Repo
	lines                      int // written so far; each is unique
}

func pick[T any](w *world, options ...T) T { return options[w.random.IntN(len(options))] }

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 1))}
	w.host, w.service = serveTrials(t)
	w.main = gittest.New(t)
	if setting := pick(w, "", "", "merge.directoryRenames true", "merge.directoryRenames false", "merge.renames false",
		"merge.renormalize true", "merge.conflictStyle diff3", "core.autocrlf true", "core.autocrlf input"); setting != "" {
		w.main.Git(append([]string{"config"}, strings.Fields(setting)...)...)
	}
	w.main.Git("config", "core.safecrlf", "false")
	w.main.Write(".gitignore", "deps/\n*.log\n", "logo.bin", "\x00",
		".gitattributes", pick(w, "", "", "a.txt merge=union\n", "b.txt -merge\n", "*.txt text eol=crlf\n", "dir/* text=auto\n"))
	for _, name := range []string{"a.txt", "b.txt", "dir/c.txt", "dir/d é.txt", "dir/sub/e.txt"} {
		w.main.Write(name, w.text(24))
	}
	w.main.Commit("Start")
	w.mine, w.theirs = w.main.Worktree("mine"), w.main.Worktree("theirs")
	w.oracle = w.main.Clone("--shared", "--local")
	w.oracle.Write(".git/config", w.main.Read(".git/config"))

	for range w.random.IntN(6) {
		tree := pick(w, w.main, w.mine, w.theirs, w.theirs)
		w.change(tree)
		tree.Commit("Work")
		switch w.random.IntN(5) {
		case 0: // a criss-cross merge
			mine, theirs := w.mine.Git("rev-parse", "HEAD"), w.theirs.Git("rev-parse", "HEAD")
			w.mergeAnyhow(w.mine, theirs)
			w.mergeAnyhow(w.theirs, mine)
		case 1: // a take leaves out what only the author has of the target, so both catch up
			w.mergeAnyhow(w.mine, "main")
			w.mergeAnyhow(w.theirs, "main")
		}
	}
	for _, tree := range []*gittest.Repo{w.main, w.mine} {
		tree.Write("deps/pad/index", "installed", "dir/debug.log", "ignored")
	}
	if w.random.IntN(2) == 0 {
		servicetest.Check(t, os.Symlink(pick(w, w.main.Path("deps"), "dir"), w.theirs.Path("deps")))
	}
	for range w.random.IntN(3) {
		w.change(w.mine)
	}
	for range 1 + w.random.IntN(3) {
		w.change(w.theirs)
	}
	return w
}

func (w *world) mergeAnyhow(tree *gittest.Repo, other string) {
	if _, err := tree.Try("", "merge", "--no-edit", other); err != nil {
		for _, name := range w.textFiles(tree) {
			tree.Write(name, markers.ReplaceAllString(tree.Read(name), ""))
		}
		tree.Commit("Settle")
	}
}

func (w *world) text(lines int) (text string) {
	for range lines {
		w.lines++
		text += fmt.Sprintf("line %d of some length, %x\n", w.lines, w.random.Uint64())
	}
	return text
}

func (w *world) files(tree *gittest.Repo) map[string]string {
	return gittest.State(w.t, tree.Root, ".git")
}

func (w *world) textFiles(tree *gittest.Repo) (names []string) {
	for name, state := range w.files(tree) {
		if strings.HasSuffix(name, ".txt") && state[0] == '-' {
			names = append(names, name[1:])
		}
	}
	slices.Sort(names)
	return names
}

// splice replaces some lines of a file by others.
func (w *world) splice(tree *gittest.Repo, name string, removed int, added string) (cut string) {
	lines := slices.Collect(strings.Lines(tree.Read(name)))
	at := w.random.IntN(len(lines) + 1)
	end := min(at+removed, len(lines))
	if strings.Contains(tree.Read(name), "\r\n") {
		added = strings.ReplaceAll(strings.ReplaceAll(added, "\r", ""), "\n", "\r\n")
	}
	tree.Write(name, strings.Join(lines[:at], "")+added+strings.Join(lines[end:], ""))
	return strings.Join(lines[at:end], "")
}

// change makes one random change in a work tree.
func (w *world) change(tree *gittest.Repo) {
	w.lines++
	fresh := fmt.Sprint(pick(w, "", "dir/", "new/"), "n", w.lines, ".txt")
	names := w.textFiles(tree)
	if len(names) == 0 {
		tree.Write(fresh, w.text(5))
		return
	}
	switch name := pick(w, names...); w.random.IntN(16) {
	case 0:
		tree.Write(fresh, w.text(5))
	case 1:
		tree.Write(fresh, tree.Read(name))
		_ = os.Remove(tree.Path(name))
	case 2:
		_ = os.Remove(tree.Path(name))
	case 3:
		_ = os.Chmod(tree.Path(name), 0o755)
	case 4:
		_ = os.Symlink("a.txt", tree.Path(fmt.Sprint("link", w.lines)))
	case 5:
		tree.Write("logo.bin", "\x00"+w.text(1))
	case 6:
		_ = os.Rename(tree.Path("dir/sub"), tree.Path(fmt.Sprint("moved", w.lines)))
	case 7:
		content := tree.Read(name)
		_ = os.Remove(tree.Path(name))
		tree.Write(name+"/inner.txt", content)
	case 8:
		w.splice(tree, name, 0, w.splice(tree, name, 1, ""))
	case 9:
		w.splice(tree, name, 1, w.text(1))
		tree.Git("add", "--", name)
	default:
		w.splice(tree, name, w.random.IntN(3), w.text(w.random.IntN(3)))
	}
}

// commitOf has git commit a work tree as it stands, but for the link to dependencies, and leaves its index alone.
func (w *world) commitOf(tree *gittest.Repo, parents ...string) string {
	const script = `cp -p "$(git rev-parse --git-path index)" "$0" && export GIT_INDEX_FILE="$0" &&
		git add -A && git rm -q --cached --ignore-unmatch deps && git write-tree`
	cmd := exec.Command("sh", "-c", script, filepath.Join(w.t.TempDir(), "index"))
	cmd.Dir = tree.Root
	args := []string{"commit-tree", "-m", "All", strings.TrimSpace(string(gittest.Must(cmd.Output())))}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return tree.Git(args...)
}

func (w *world) call() *service.Call { return w.host.CallFrom(w.mine.Root, "") }

// reset gives the oracle a fresh checkout of a commit.
func (w *world) reset(commit string) {
	w.oracle.Git("reset", "-q", "--hard")
	w.oracle.Git("checkout", "-qf", "--detach", commit)
	w.oracle.Git("clean", "-fdxq")
}

func (w *world) merges(commit string) bool {
	_, err := w.oracle.Try("", "merge", "--no-edit", commit)
	return err == nil
}

func (w *world) compareDiff() {
	diff := servicetest.Must(w.host.Landing.Diff(w.call(), api.WorkArgs{Ref: "theirs"}))
	servicetest.Want(w.t, diff.Base, w.main.Git("merge-base", "theirs", "main"))
	w.reset(diff.Base)
	if output, err := w.oracle.Try(diff.Patch, "apply", "--cached", "--allow-empty"); err != nil {
		w.t.Fatalf("git refuses the patch: %s", output)
	}
	servicetest.Want(w.t, w.oracle.Git("write-tree"), w.main.Git("rev-parse", w.commitOf(w.theirs, "HEAD")+"^{tree}"))
	_, err := os.Lstat(w.theirs.Path("deps"))
	servicetest.Want(w.t, len(diff.LeftOut) == 1, err == nil)
}

func (w *world) compareTry() {
	commits := map[string]string{"mine": w.commitOf(w.mine, "HEAD"), "theirs": w.commitOf(w.theirs, "HEAD")}
	states := func() []map[string]string {
		return []map[string]string{gittest.State(w.t, w.main.Root), w.files(w.mine), w.files(w.theirs)}
	}
	before := states()
	got := servicetest.Must(w.service.Try(w.call(), api.TrialArgs{}))
	servicetest.Want(w.t, states(), before)
	w.reset(got.TargetCommit)
	for _, ref := range got.Order {
		if !w.merges(commits[got.WorkOf(ref).Branch]) {
			w.t.Fatalf("git stops at %s of %+v", ref, got)
		}
		delete(commits, got.WorkOf(ref).Branch)
	}
	landed := w.oracle.Git("rev-parse", "HEAD")
	for _, blocked := range got.Blocked {
		if w.reset(landed); blocked.Reason != model.BlockedMerge || w.merges(commits[got.WorkOf(blocked.Session).Branch]) {
			w.t.Fatalf("git merges %+v", blocked)
		}
		delete(commits, got.WorkOf(blocked.Session).Branch)
	}
	for name, commit := range commits {
		if w.reset(got.TargetCommit); !w.merges(commit) || w.oracle.Git("diff", "--name-only", got.TargetCommit, "HEAD") != "" {
			w.t.Fatalf("%s has work, and is not in %+v", name, got)
		}
	}
}

var (
	markers = regexp.MustCompile(`(?m)^(<{7,}|\|{7,}|={7,}|>{7,}).*\n`)
	label   = regexp.MustCompile(`~.*`) // in the name of a file that gave way to a folder
)

func (w *world) take(markers bool) (model.Taken, error) {
	return w.host.Landing.Take(w.call(), api.TakeArgs{WorkArgs: api.WorkArgs{Ref: "theirs"}, Markers: markers})
}

func (w *world) undo(want map[string]string) {
	servicetest.Must(w.host.Landing.Undo(w.call(), api.None{}))
	gittest.WantState(w.t, withoutFolders(w.files(w.mine)), withoutFolders(want))
}

func withoutFolders(files map[string]string) map[string]string {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(_, state string) bool { return state[0] == 'd' })
	return files
}

// compareTake takes, and wants what git gets by merging two commits. It returns the files that were written.
func (w *world) compareTake(ours, theirs string) (written []string) {
	w.reset(ours)
	clean := w.merges(theirs)
	want, others := withoutFolders(w.files(w.mine)), []map[string]string{gittest.State(w.t, w.main.Root), w.files(w.theirs)}
	taken, err := w.take(false)
	servicetest.Want(w.t, []map[string]string{gittest.State(w.t, w.main.Root), w.files(w.theirs)}, others)
	if !clean {
		gittest.WantState(w.t, withoutFolders(w.files(w.mine)), want)
		w.compareConflicts(taken, err, want)
		return nil
	}
	if err != nil || len(taken.Conflicts) > 0 {
		w.t.Fatalf("git merges, and the take gave %+v, %v", taken, err)
	}
	merged := withoutFolders(w.files(w.oracle))
	written = strings.FieldsFunc(w.oracle.Git("diff", "--name-only", "--no-renames", "-z", ours, "HEAD"), func(r rune) bool { return r == 0 })
	for _, name := range written {
		if want["/"+name] = merged["/"+name]; merged["/"+name] == "" {
			delete(want, "/"+name)
		}
	}
	gittest.WantState(w.t, withoutFolders(w.files(w.mine)), want)
	servicetest.Want(w.t, taken.Applied, len(written) > 0)
	return written
}

// compareConflicts wants git's conflicts, its text between the markers, and an undo of those.
func (w *world) compareConflicts(taken model.Taken, err error, before map[string]string) {
	unmerged := strings.FieldsFunc(w.oracle.Git("diff", "--name-only", "-z", "--diff-filter=U"), func(r rune) bool { return r == 0 })
	if len(unmerged) == 0 {
		servicetest.WantError(w.t, err, "renamed folder")
		return
	}
	servicetest.Check(w.t, err)
	normal := func(paths []string) string {
		return strings.Join(slices.Sorted(strings.Lines(label.ReplaceAllString(strings.Join(paths, "\n")+"\n", ""))), "")
	}
	servicetest.Want(w.t, normal(taken.Conflicts), normal(unmerged))
	marked, err := w.take(true)
	if err != nil && strings.Contains(err.Error(), "would replace a folder that holds") { // git would delete the ignored file in it
		return
	}
	servicetest.Check(w.t, err)
	for _, name := range unmerged {
		if text := w.oracle.Read(name); markers.MatchString(text) && !strings.Contains(text, "|||||||") && !label.MatchString(name) {
			servicetest.Want(w.t, markers.ReplaceAllString(w.mine.Read(name), "-\n"), markers.ReplaceAllString(text, "-\n"))
		}
	}
	if marked.Applied {
		w.undo(before)
	}
}

// takeAgain lets both go on, and wants what git gets if the first take was a merge.
func (w *world) takeAgain(ours, theirs string) {
	first := w.commitOf(w.mine, ours, theirs)
	if w.random.IntN(2) == 0 {
		w.mine.Write("own.txt", w.text(3))
	}
	if w.random.IntN(3) == 0 {
		w.mine.Git("add", "-A")
		w.mine.Git("commit", "-q", "--allow-empty", "-m", "Keep it")
	}
	if w.random.IntN(4) == 0 { // the author withdraws all that was not committed
		w.theirs.Git("reset", "-q", "--hard")
		w.theirs.Git("clean", "-fdq")
	}
	for range w.random.IntN(4) {
		w.change(w.theirs)
	}
	w.compareTake(w.commitOf(w.mine, first), w.commitOf(w.theirs, theirs))
}

// editDuringATake appends to one of the files as soon as the take shows on disk. Either both happen, or the take does not.
func (w *world) editDuringATake(written []string) {
	written = slices.DeleteFunc(written, func(name string) bool { return !slices.Contains(w.textFiles(w.mine), name) })
	if len(written) == 0 {
		return
	}
	name, sign := pick(w, written...), pick(w, ".agentsync-take", ".agentsync-take/files")
	const edit = "saved meanwhile\n"
	want := withoutFolders(w.files(w.mine))
	var ended atomic.Bool
	saved := make(chan bool)
	go func() {
		for _, err := os.Stat(w.mine.Path(sign)); err != nil && !ended.Load(); _, err = os.Stat(w.mine.Path(sign)) {
			runtime.Gosched()
		}
		file, err := os.OpenFile(w.mine.Path(name), os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			_, _ = file.WriteString(edit)
			_ = file.Close()
		}
		saved <- err == nil
	}()
	_, err := w.take(false)
	if ended.Store(true); <-saved && !strings.HasSuffix(w.mine.Read(name), edit) {
		w.t.Fatalf("the edit of %s is lost after %v", name, err)
	}
	if err != nil {
		want["/"+name] += edit
		gittest.WantState(w.t, withoutFolders(w.files(w.mine)), want)
	}
}
