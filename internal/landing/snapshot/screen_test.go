package snapshot

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
)

// Each secret of the base has 0LD in it, and each that the work adds has N3W.
const (
	oldLine  = "SECRET_KEY = \"0LD-secret\"\n"
	newLine  = "API_TOKEN = \"N3W-secret-42\"\n"
	settings = oldLine + "rate = 1\nlimit = 2\nname = 3\n"
	pod      = "- name: DB_PASSWORD\n  value: 0LD-secret\n- name: MODE\n  value: fast\n"
	keyFile  = "# key\n-----BEGIN " + "PRIVATE KEY-----\n0LDa\n0LDb\n-----END PRIVATE KEY-----\n"
)

func withOldSecrets(t *testing.T) *gittest.Repo {
	return gittest.New(t,
		"app.py", settings, "pod.yaml", pod, "key.pem", keyFile, token, "1\n", "wide", utf16LE(settings))
}

func utf16LE(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }

// inflate returns all that can be read from a pack without its base.
func inflate(pack []byte) string {
	var all strings.Builder
	for at := range pack {
		if stream, err := zlib.NewReader(bytes.NewReader(pack[at:])); err == nil {
			_, _ = io.Copy(&all, stream) // some are no streams, and only begin like one
		}
	}
	return withoutZeros(all.String())
}

// send packs a checkout's work, checks that the pack has no secret, and unpacks it in another.
func send(t *testing.T, from, to *gittest.Repo, base string) (made, got Snapshot) {
	t.Helper()
	sender := open(t, from)
	made = gittest.Must(sender.Capture(t.Context(), from.Place()))
	bundle := gittest.Must(sender.Pack(t.Context(), from.Place(), made, base, Screening{Redact: redact}))
	if read := inflate(bundle.Pack); strings.Contains(read, "0LD") || strings.Contains(read, "N3W") {
		t.Errorf("the pack has a secret: %q", read)
	} else if len(bundle.Pack) > 0 && !strings.Contains(read, "tree ") {
		t.Errorf("the pack could not be read: %q", read)
	}
	return made, gittest.Must(open(t, to).Unpack(t.Context(), bundle))
}

func TestOnlyLinesThatTheBaseLacksAreScreened(t *testing.T) {
	t.Parallel()
	write := func(files ...string) func(*gittest.Repo) { return func(r *gittest.Repo) { r.Write(files...) } }
	edit := func(name, old, replacement string) func(*gittest.Repo) {
		return func(r *gittest.Repo) { r.Edit(name, old, replacement) }
	}
	move := func(content string) func(*gittest.Repo) {
		return func(r *gittest.Repo) { r.Git("mv", "app.py", "new.py"); r.Write("new.py", content) }
	}
	for name, c := range map[string]struct {
		change  func(*gittest.Repo)
		leftOut string
	}{
		"an edit beside it":       {edit("app.py", "rate = 1", "rate = 2"), ""},
		"all else rewritten":      {write("app.py", strings.Repeat("x", 999)+"\n"+oldLine), ""},
		"moved and repeated":      {write("app.py", "rate = 1\n"+oldLine+strings.TrimSpace(oldLine)), ""},
		"other line endings":      {write("app.py", strings.ReplaceAll(settings, "\n", "\r\n")), ""},
		"in UTF-16":               {write("wide", utf16LE(settings+"more = 4\n")), ""},
		"renamed":                 {move(settings), ""},
		"renamed and edited":      {move(settings + "more = 4\n"), ""},
		"after a key":             {write("key.pem", keyFile+"# end\n"), ""},
		"under a name with one":   {write(token, "2\n"), ""},
		"a new one":               {write("app.py", settings+newLine), "app.py"},
		"a new one in UTF-16":     {write("wide", utf16LE(settings+newLine)), "wide"},
		"changed":                 {edit("app.py", "0LD", "N3W"), "app.py"},
		"renamed, with a new one": {move(settings + newLine), "new.py app.py"},
		"copied":                  {write("copy.py", oldLine), "copy.py"},
		"under an old name":       {edit("pod.yaml", "0LD", "N3W"), "pod.yaml"},
		"inside an old key":       {edit("key.pem", "0LDb", "N3W\n0LDb"), "key.pem"},
		"in a key and outside it": {write("key.pem", "N3W\n"+strings.Replace(keyFile, "0LDb", "N3W", 1)), "key.pem"},
		"over the size limit":     {write("app.py", settings+strings.Repeat("\n", git.MaxText)), "app.py"},
	} {
		t.Run(name, func(t *testing.T) {
			from := withOldSecrets(t)
			to, base := from.Clone(), from.Git("rev-parse", "HEAD")
			c.change(from)
			from.Write("b", "new\n")
			for _, committed := range []bool{false, true} {
				want := c.leftOut
				if committed {
					from.Git("add", "-A")
					if from.Commit("Work"); want != "" {
						want = model.HistoryPath + " " + want
					}
				}
				made, got := send(t, from, to, base)
				var left []string
				for _, file := range got.LeftOut {
					left = append(left, file.Path)
				}
				if strings.Join(left, " ") != want || (got.Commit == made.Commit) != (want == "") {
					t.Errorf("committed is %v: left out %v, want %q", committed, got.LeftOut, want)
				}
			}
		})
	}
}

func TestASecretOfAnUnsentCommitIsNotOld(t *testing.T) {
	t.Parallel()
	from := withOldSecrets(t)
	to, base := from.Clone(), from.Git("rev-parse", "HEAD")
	from.Commit("Edit", "app.py", settings+"more = 4\n")
	from.Commit("Oops", "app.py", settings+newLine)
	from.Commit("Edit", "app.py", settings+newLine+"more = 5\n", "b", "new\n")
	if _, got := send(t, from, to, base); got.Head != base || len(got.LeftOut) != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestOldSecretsFollowAFileThroughItsRenames(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		from := gittest.New(t)
		if err := os.RemoveAll(from.Path(".git")); err != nil {
			t.Fatal(err)
		}
		from.Git("init", "--object-format="+format)
		base := from.Commit("Begin", "0.py", settings)
		to, random, lines := from.Clone(), rand.New(rand.NewPCG(1, 2)), strings.SplitAfter(settings, "\n")
		for i := range 6 {
			from.Git("mv", fmt.Sprint(i, ".py"), fmt.Sprint(i+1, ".py"))
			lines = append(lines, fmt.Sprint("n = ", i, "\n"))
			random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
			from.Commit("Move", fmt.Sprint(i+1, ".py"), strings.Join(lines, ""))
		}
		if made, got := send(t, from, to, base); got.Commit != made.Commit || len(got.LeftOut) > 0 {
			t.Errorf("with %s, left out %v", format, got.LeftOut)
		}
	}
}

func TestAFailureOfGitFailsThePack(t *testing.T) {
	from := withOldSecrets(t)
	base := from.Git("rev-parse", "HEAD")
	from.Git("mv", "app.py", "new.py")
	from.Commit("Move", "new.py", settings+"more = 4\n", token, "2\n")
	from.Edit("pod.yaml", "0LD", "N3W")
	wrapper := gittest.Wrap(t)
	for name, fail := range map[string]func(int){"call": wrapper.FailCall, "object": wrapper.FailAfterObjects} {
		failures := 0
		for n := 1; n < 40; n++ {
			wrapper.Mend()
			store := open(t, from)
			made := gittest.Must(store.Capture(t.Context(), from.Place()))
			store.objects.Close()
			fail(n)
			bundle, err := store.Pack(t.Context(), from.Place(), made, base, Screening{Redact: redact})
			if read := inflate(bundle.Pack); err != nil {
				failures++
			} else if len(bundle.LeftOut) != 1 || strings.Contains(read, "0LD") || strings.Contains(read, "N3W") {
				t.Errorf("a failure at %s %d left out %v, and sent %q", name, n, bundle.LeftOut, read)
			} else if n > failures+3 {
				break
			}
		}
		if failures == 0 {
			t.Errorf("no %s failed", name)
		}
	}
}

// TestFewRealCommitsAreHeldBack packs each of a repository's last commits for a host that has its parent.
func TestFewRealCommitsAreHeldBack(t *testing.T) {
	source := os.Getenv("AGENTSYNC_TEST_REPOSITORY")
	if source == "" {
		t.Skip("set AGENTSYNC_TEST_REPOSITORY to the path of a repository")
	}
	dir := filepath.Join(t.TempDir(), "clone")
	gittest.New(t).Git("clone", "--quiet", "--shared", source, dir)
	place := git.Locate(dir)
	store := gittest.Must(Open(t.Context(), filepath.Join(t.TempDir(), "store"), place))
	defer store.Close()
	commits, held := 0, 0
	list := gittest.Must(place.Git(t.Context(),
		"rev-list", "--parents", "--no-merges", "--min-parents=1", "-500", "HEAD"))
	for line := range strings.Lines(list) {
		commit, parent, _ := strings.Cut(strings.TrimSpace(line), " ")
		made := Snapshot{Commit: commit, Head: commit, target: parent}
		bundle := gittest.Must(store.Pack(t.Context(), place, made, parent, Screening{Redact: redact}))
		if commits++; len(bundle.LeftOut) > 0 {
			held++
			t.Logf("%s: %v", model.ShortCommit(commit), bundle.LeftOut)
		}
	}
	if t.Logf("%d of %d commits were held back", held, commits); held*100 >= commits {
		t.Error("want under 1%")
	}
}
