package snapshot

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"agentsync/internal/model"
	"agentsync/internal/team/privacy"
	"agentsync/internal/testkit/gittest"
)

const token = "gh" + "p_q7Zr4Xk9Wm2Vb8Nc3Lp6Ht5Jd1Fg0SyAb123"

func redact(s string) string { return privacy.Redact(s, nil) }

func TestAPackHoldsNoSecretAndNoIgnoredFile(t *testing.T) {
	t.Parallel()
	var wide []byte
	for _, unit := range utf16.Encode([]rune(token)) {
		wide = append(wide, byte(unit), 0)
	}
	for name, c := range map[string]struct {
		plant   func(*gittest.Repo)
		leftOut string
	}{
		"nothing":     {func(*gittest.Repo) {}, ""},
		"ignored":     {func(r *gittest.Repo) { r.Write(".env", "PRIVATE") }, ""},
		"uncommitted": {func(r *gittest.Repo) { r.Write("a", "PRIVATE "+token) }, "a"},
		"in UTF-16":   {func(r *gittest.Repo) { r.Write("wide", "PRIVATE "+string(wide)) }, "wide"},
		"in a name":   {func(r *gittest.Repo) { r.Write(token, "PRIVATE") }, model.Mask},
		"in a committed rename": {func(r *gittest.Repo) {
			r.Commit("Add", "c", "PRIVATE")
			r.Git("mv", "c", token)
			r.Commit("Move")
			r.Git("mv", token, "c")
			r.Commit("Move back")
			r.Git("rm", "c")
		}, "(commits)"},
		"committed":          {func(r *gittest.Repo) { r.Commit("Oops", "key", "PRIVATE "+token) }, "(commits) key"},
		"in a message":       {func(r *gittest.Repo) { r.Commit("PRIVATE " + token) }, "(commits)"},
		"committed, removed": {func(r *gittest.Repo) { r.Commit("Oops", "a", "PRIVATE "+token); r.Commit("Mend", "a", "2\n") }, "(commits)"},
		"ignored but added":  {func(r *gittest.Repo) { r.Write(".env", "PRIVATE"); r.Git("add", "-f", ".env") }, ".env"},
		"ignored, beside a folder that became a link": {func(r *gittest.Repo) {
			r.Commit("Add", "lib/a.go", "x\n")
			r.Git("mv", "lib", "real")
			_ = os.Symlink("real", r.Path("lib"))
			r.Commit("Move", "real/a.go", "y\n")
			r.Write(".env", "PRIVATE")
			r.Git("add", "-f", ".env")
		}, ".env"},
		"a link to outside": {func(r *gittest.Repo) { _ = os.Symlink("/PRIVATE", r.Path("link")) }, "link"},
	} {
		t.Run(name, func(t *testing.T) {
			from := gittest.New(t, "a", "1\n", ".gitignore", ".env\n")
			to, base := from.Clone(), from.Git("rev-parse", "HEAD")
			from.Commit("Work", "a", "2\n")
			c.plant(from)
			from.Write("b", "new\n")
			sender, receiver := open(t, from), open(t, to)
			made := gittest.Must(sender.Capture(t.Context(), from.Place()))
			bundle := gittest.Must(sender.Pack(t.Context(), from.Place(), made, base, Screening{Redact: redact}))
			got := gittest.Must(receiver.Unpack(t.Context(), bundle))

			everything := gittest.Must(receiver.git().Output(t.Context(), "cat-file", "--batch-all-objects", "--batch")) + fmt.Sprint(got)
			if strings.Contains(everything, "PRIVATE") || strings.Contains(everything, token) {
				t.Error("the secret arrived")
			}
			var left []string
			for _, file := range got.LeftOut {
				left = append(left, file.Path)
			}
			if strings.Join(left, " ") != c.leftOut || (got.Head == made.Head) == slices.Contains(left, model.HistoryPath) {
				t.Errorf("left out %v, with head %s of %s", got.LeftOut, got.Head, made.Head)
			}
			if a, b := fileIn(receiver, got.Commit, "a"), fileIn(receiver, got.Commit, "b"); a+b != "2\nnew\n" {
				t.Errorf("the rest arrived as %q and %q", a, b)
			}
		})
	}
}

func TestABadPackIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	from := gittest.New(t, "a", "1\n")
	to, base := from.Clone(), from.Git("rev-parse", "HEAD")
	sender, receiver := open(t, from), open(t, to)
	blob := func(content string) string { return gittest.Must(sender.WriteBlob([]byte(content))) }
	// tree takes pairs of "mode name" and an id, and neither sorts nor checks them.
	tree := func(entries ...string) string {
		var content []byte
		for pair := range slices.Chunk(entries, 2) {
			content = gittest.Must(hex.AppendDecode(append(content, pair[0]+"\x00"...), []byte(pair[1])))
		}
		return gittest.Must(sender.write("tree", content))
	}
	bundleOf := func(tree string) model.Bundle {
		commit := gittest.Must(sender.Commit(tree, base))
		objects := gittest.Must(sender.git().Output(t.Context(), "cat-file", "--batch-all-objects", "--batch-check=%(objectname)"))
		pack := gittest.Must(sender.git().With(objects).Output(t.Context(), "pack-objects", "--stdout", "--window=0"))
		sender = open(t, from) // so that the next pack holds none of this one's objects
		return model.Bundle{Commit: commit, Head: base, Base: base, Pack: []byte(pack)}
	}
	altered := func(change func(*model.Bundle)) model.Bundle {
		bundle := bundleOf(tree("100644 b", blob(t.TempDir())))
		change(&bundle)
		return bundle
	}
	folder := func() string { return tree("100644 config", blob("x")) }
	bomb := func() string {
		id := folder()
		for range 30 {
			id = tree("40000 a", id, "40000 b", id)
		}
		return id
	}
	before := gittest.State(t, to.Root)
	for _, c := range []struct {
		cause  string
		bundle model.Bundle
	}{
		{"'..'", bundleOf(tree("40000 ..", folder()))},
		{"'.git'", bundleOf(tree("40000 .git", folder()))},
		{"'.git'", bundleOf(tree("40000 .GiT", folder()))},
		{"'.git'", bundleOf(tree("40000 git~1", folder()))},
		{"full pathnames", bundleOf(tree("100644 x/../../y", blob("x")))},
		{"duplicate", bundleOf(tree("120000 x", blob("a"), "40000 x", folder()))},
		{"through the link", bundleOf(tree("120000 X", blob("a"), "40000 x", folder()))},
		{"leads out", bundleOf(tree("120000 x", blob("../..")))},
		{"leads out", bundleOf(tree("120000 x", blob("."), "120000 y", blob("x/a/../..")))},
		{"into .git", bundleOf(tree("120000 x", blob(".git/hooks")))},
		{"more than 200000 files", bundleOf(bomb())},
		{"over limit", bundleOf(tree("100644 b", blob(strings.Repeat("0", MaxFileSize+1))))},
		{"did not receive expected object", bundleOf(tree("100644 b", strings.Repeat("1", 40)))},
		{"early EOF", altered(func(b *model.Bundle) { b.Pack = b.Pack[:len(b.Pack)/2] })},
		{"corrupted", altered(func(b *model.Bundle) { b.Pack[len(b.Pack)-1]++ })},
		{"over the limit", altered(func(b *model.Bundle) { b.Pack = make([]byte, MaxPackSize+1) })},
		{"no commit id", altered(func(b *model.Bundle) { b.Head = "--output=x" })},
		{"does not rest on", altered(func(b *model.Bundle) { b.Head = strings.Repeat("2", 40) })},
		{"git fetch", altered(func(b *model.Bundle) { b.Base = strings.Repeat("2", 40) })},
	} {
		if _, err := receiver.Unpack(t.Context(), c.bundle); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("want a refusal with %q, got %v", c.cause, err)
		}
	}
	gittest.WantState(t, gittest.State(t, to.Root), before)
}

func TestAShallowCloneNamesTheCause(t *testing.T) {
	t.Parallel()
	forge := gittest.New(t, "a", "1\n")
	forge.Worktree("fix").Commit("Fix", "b", "1\n")
	forge.Commit("Go on", "a", "2\n")
	clone := forge.Clone("--depth=1", "--no-single-branch", "--branch=fix")
	for store, unrelated := range map[*Store]bool{open(t, clone): true, open(t, clone, forge): false} {
		made := gittest.Must(store.Capture(t.Context(), clone.Place()))
		_, err := store.Base(t.Context(), made.Head, forge.Git("rev-parse", "main"))
		if errors.Is(err, ErrUnrelated) != unrelated || err != nil && !strings.Contains(err.Error(), "--unshallow") {
			t.Errorf("unrelated is %v, and the error %v", unrelated, err)
		}
	}
}
