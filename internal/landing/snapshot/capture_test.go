package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/testkit/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func open(t *testing.T, repos ...*gittest.Repo) *Store {
	t.Helper()
	var places []git.Place
	for _, r := range repos {
		places = append(places, r.Place())
	}
	store := gittest.Must(Open(t.Context(), filepath.Join(t.TempDir(), "odd: name"), places...))
	t.Cleanup(store.Close)
	return store
}

// fileIn returns a file's content, or "" if a commit has none.
func fileIn(store *Store, commit, path string) string {
	return string(gittest.Must(store.objects.Read(commit + ":" + path)).Content)
}

// wantAsGitAdds compares a snapshot with what `git add -A` makes of the work tree.
func wantAsGitAdds(t *testing.T, store *Store, r *gittest.Repo) {
	t.Helper()
	made := gittest.Must(store.Capture(t.Context(), r.Place()))
	status := r.Git("status", "--short")
	r.Git("-c", "core.safecrlf=false", "add", "-A")
	if got, want := gittest.Must(store.Tree(made.Commit)), r.Git("write-tree"); got != want {
		t.Fatalf("the snapshot's tree is %s, and git's is %s, for\n%s", got, want, status)
	}
}

func TestASnapshotIsWhatGitWouldAdd(t *testing.T) {
	t.Parallel()
	names := []string{"a", "a.b", "a/b", "a/b/c", "a-", "d/é f", "d/\"q\"\n", "dos.txt", "x.log", "-n"}
	random := rand.New(rand.NewPCG(1, 2))
	r := gittest.New(t, "dos.txt", "kept\r\n", "a-", "converted\r\n", ".gitignore", "*.log\n")
	r.Write(".gitattributes", "a- text\n")
	r.Git("config", "core.autocrlf", "input")
	store := open(t, r)
	for round := range 25 {
		for range 4 {
			name := names[random.IntN(len(names))]
			for way := name; way != "."; way = filepath.Dir(way) {
				if info, err := os.Lstat(r.Path(way)); err == nil && (way == name || !info.IsDir()) {
					_ = os.RemoveAll(r.Path(way))
				}
			}
			switch random.IntN(7) {
			case 0: // it stays removed
			case 1:
				_ = os.Symlink("elsewhere", r.Path(name))
			case 2:
				r.Write(name, "#!/bin/sh\n")
				_ = os.Chmod(r.Path(name), 0o755)
			case 3:
				r.Write(name, fmt.Sprint("\x00\r\n", round))
			case 4:
				r.Write(name, fmt.Sprint(round, "\r\n"))
			case 5:
				r.Write(name, fmt.Sprintln("staged", round))
				_, _ = r.Try("", "add", "--", name)
			default:
				r.Write(name, fmt.Sprintln(round))
				_, _ = r.Try("", "rm", "--cached", "-f", "--", name)
			}
		}
		wantAsGitAdds(t, store, r)
		if round%3 == 0 {
			r.Commit("Go on")
		}
	}
}

func TestUnbornAndSHA256Repositories(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	_ = os.RemoveAll(r.Path(".git"))
	r.Git("init", "-q", "--object-format=sha256")
	r.Write("src/a", "1\n")
	wantAsGitAdds(t, open(t, r), r)
}

func TestCaptureLeavesTheRepositoryAlone(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a", "1\n", "b", "2\n", ".gitattributes", "*.bin filter=big\n")
	r.Git("config", "filter.big.clean", "touch .git/filtered; cat")
	r.Write("a", "2\n", "new.bin", "data") // a's content is now an object that the repository has
	old := time.Now().Add(-time.Hour)
	each := func(visit func(path string)) {
		_ = filepath.WalkDir(r.Path(".git"), func(path string, _ fs.DirEntry, _ error) error { visit(path); return nil })
	}
	each(func(path string) { _ = os.Chtimes(path, old, old) })
	store := open(t, r)
	made := gittest.Must(store.Capture(t.Context(), r.Place()))
	each(func(path string) {
		if info, _ := os.Stat(path); info.ModTime().After(old.Add(time.Minute)) {
			t.Errorf("%s was written", path)
		}
	})
	if len(made.LeftOut) != 1 || made.LeftOut[0].Path != "new.bin" {
		t.Errorf("left out %v", made.LeftOut)
	}
	if again := gittest.Must(store.Capture(t.Context(), r.Place())); again.Commit != made.Commit {
		t.Errorf("the same work gave %s, then %s", made.Commit, again.Commit)
	}
}

func TestCaptureNamesWhatItCannotTake(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "a", "1\n")
	store := open(t, r)
	r.Write("huge", "")
	_ = os.Truncate(r.Path("huge"), MaxFileSize+1)
	made := gittest.Must(store.Capture(t.Context(), r.Place()))
	if fmt.Sprint(made.LeftOut) != "[huge (it is over 32 MiB)]" || made.Commit != made.Head {
		t.Errorf("got %+v", made)
	}
	r.Write(".git/MERGE_HEAD", made.Head)
	if _, err := store.Capture(t.Context(), r.Place()); err == nil || !strings.Contains(err.Error(), "under way") {
		t.Errorf("during a merge: %v", err)
	}
}

func TestAPatchAppliesWithGit(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("line\n", 20)
	r := gittest.New(t, "old", long, "gone", "x\n", "run", "y\n", "latin", "caf\xe9\n")
	other := r.Clone()
	r.Git("switch", "-qc", "fix")
	r.Git("mv", "old", "new é")
	r.Commit("Rename")
	r.Write("image", "\x00\x01", "latin", "th\xe9\n")
	_ = errors.Join(os.Remove(r.Path("gone")), os.Chmod(r.Path("run"), 0o755))
	store := open(t, r)
	made := gittest.Must(store.Capture(t.Context(), r.Place()))
	base := gittest.Must(store.Base(t.Context(), made.Head, r.Git("rev-parse", "main")))
	files, patch, err := store.Patch(t.Context(), base, made.Commit, true)
	want := []model.ChangedFile{
		{Path: "gone", Op: "delete", Removed: 1}, {Path: "image", Op: "create", Binary: true},
		{Path: "latin", Op: "modify", Added: 1, Removed: 1}, {Path: "new é", Op: "rename", From: "old"}, {Path: "run", Op: "modify"},
	}
	if err != nil || !slices.Equal(files, want) {
		t.Fatalf("got %+v, %v", files, err)
	}
	if output, err := other.Try(patch, "apply"); err != nil {
		t.Fatal(output)
	}
	gittest.WantState(t, gittest.State(t, other.Root, ".git"), gittest.State(t, r.Root, ".git"))
}

func TestSelectKeepsChosenFilesAndHunks(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "both", "1\n2\n3\n4\n5\n", "theirs", "1\n")
	r.Write("both", "one\n2\n3\n4\nfive\n", "theirs", "2\n", "mine", "new\n")
	store := open(t, r)
	made := gittest.Must(store.Capture(t.Context(), r.Place()))
	part := gittest.Must(store.Select(t.Context(), made.Head, made.Commit, func(file model.ChangedFile) Selection {
		return map[string]Selection{"mine": {Whole: true}, "both": {Lines: []model.Range{{Start: 5, Count: 1}}}}[file.Path]
	}))
	for path, want := range map[string]string{"both": "1\n2\n3\n4\nfive\n", "theirs": "1\n", "mine": "new\n"} {
		if got := fileIn(store, part, path); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestAStoreIsBoundedInAgeAndSize(t *testing.T) {
	t.Parallel()
	r, dir := gittest.New(t, "a", "1\n"), filepath.Join(t.TempDir(), "store")
	survives := func(now time.Time) bool { return Trim(t.Context(), dir, now) == nil && readonly.Exists(dir) }
	later := time.Now().Add(MaxStoreAge + time.Hour)
	store := gittest.Must(Open(t.Context(), dir, r.Place()))
	if !survives(later) {
		t.Fatal("a store was erased while in use")
	}
	store.Close()
	if !survives(time.Now()) || survives(later) {
		t.Fatal("age does not decide")
	}
	gittest.Must(Open(t.Context(), dir, r.Place())).Close()
	large := filepath.Join(dir, "large")
	if err := errors.Join(os.WriteFile(large, nil, 0o600), os.Truncate(large, MaxStoreSize)); err != nil || survives(time.Now()) {
		t.Fatalf("size does not decide (%v)", err)
	}
}
