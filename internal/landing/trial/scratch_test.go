//go:build !windows

package trial

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/testbed"
)

func link(t *testing.T, target, name string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.Symlink(target, name)); err != nil {
		t.Fatal(err)
	}
}

func wantPass(t *testing.T, got model.Trial) {
	t.Helper()
	if !got.Clean() || got.Check.Flaky || got.Check.Runs == 0 {
		t.Errorf("got %+v, %+v", got.Blocked, got.Check)
	}
}

func TestNothingThatARunLeftReachesTheNextAndTrialsDoNotMix(t *testing.T) {
	t.Parallel()
	p := newProject(t, "x", "1\n", ".gitignore", "dist\n")
	p.add("a", p.Repo, "a", "1\n")
	plan := p.plan()
	const litter = `test "$(cat x)" = 1 && test ! -e stray -a ! -e dist && echo 2 > x && mkdir -p dist/sealed &&
		touch stray dist/sealed/out .git/index.lock && chmod 500 dist/sealed #`
	t.Cleanup(func() { _ = EraseScratch(plan.Scratch) })
	var running sync.WaitGroup
	for i := range 2 {
		running.Go(func() { wantPass(t, gittest.Must(Run(t.Context(), plan, checking(fmt.Sprint(litter, i))))) })
	}
	running.Wait()
}

func TestWhatTheCommandInstallsStaysWhileTheManifestsDo(t *testing.T) {
	t.Parallel()
	p := newProject(t, "package.json", "1", ".gitignore", "node_modules\n")
	a := p.add("a", p.Repo)
	install := checking("mkdir -p node_modules && mkdir node_modules/.cache && echo x >> node_modules/n && wc -l < node_modules/n")
	for i, c := range [][3]string{{"code", "1", "1"}, {"code", "2", "2"}, {"package.json", "2", "1"}} {
		a.Write(c[0], c[1])
		if got := p.try(install).Check; !got.Passed || got.Output != c[2] {
			t.Errorf("run %d gave %+v", i, got)
		}
	}
}

func TestACheckGetsCopiesOfDependenciesAndOfIncludedFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "node_modules/\n.env*\nbuild\n", ".worktreeinclude", ".env\nbuild/\nloose\n", "pkg/index", "main")
	p.Write("node_modules/pad/index", "pad", "node_modules/.cache/old", "x", ".env.other", "x", "loose", "x",
		".env", "DB="+p.Path("dev.db"), "build/out", "stale")
	link(t, "../pkg", p.Path("node_modules/relative"))
	link(t, p.Path("pkg"), p.Path("node_modules/absolute"))
	a := p.add("a", p.Repo, "pkg/index", "work")
	link(t, p.Path("node_modules"), a.Path("node_modules"))
	before := gittest.State(t, p.Root, ".git")
	const check = `test "$(cat node_modules/pad/index node_modules/*tive/index node_modules/*lute/index build/out)" = padworkworkstale &&
		test "$(cat .env)" = "DB=$PWD/dev.db" && test ! -e .env.other -a ! -e loose -a ! -e node_modules/.cache &&
		test .gitignore -nt build/out && rm -rf node_modules/* && echo spoilt > .env`
	wantPass(t, p.try(checking(check)))
	gittest.WantState(t, gittest.State(t, p.Root, ".git"), before)

	// A rebuild in the checkout is a change of environment, and the work's committed link leads nowhere real.
	_ = os.Chtimes(p.Path("build/out"), time.Time{}, time.Now())
	wantPass(t, p.try(checking(check)))
	a.Commit("Everything")
	wantPass(t, p.try(checking(check)))
	gittest.WantState(t, gittest.State(t, p.Root, ".git"), before)
}

func TestAPassBelongsToItsVariables(t *testing.T) {
	t.Parallel()
	p := newProject(t, "x", "1\n")
	p.add("a", p.Repo, "a", "1\n")
	options := checking(`test "$MODE" = on`)
	for _, mode := range []string{"on", "off"} {
		if options.Env = []string{"MODE=" + mode}; p.try(options).Clean() != (mode == "on") {
			t.Errorf("the wrong verdict with MODE=%s", mode)
		}
	}
}

func TestPathsIntoACheckoutLeadToTheScratchCheckout(t *testing.T) {
	t.Parallel()
	p := newProject(t, "bin/tool", "#!/bin/sh\necho main\n")
	_ = os.Chmod(p.Path("bin/tool"), 0o755)
	p.Commit("Make it run")
	p.add("a", p.Repo).Edit("bin/tool", "main", "work")
	global, alias := t.TempDir(), filepath.Join(t.TempDir(), "alias")
	link(t, p.Path("bin/tool"), filepath.Join(global, "linked"))
	link(t, p.Root, alias)
	options := checking(`test "$(echo $(tool) $(linked) $($TOOL) $(${FLAGS#-I}) $(` + p.Path("bin/tool") + `))" = "work work work work work"`)
	options.Env = []string{"PATH=" + alias + "/bin:" + global + ":/usr/bin:/bin", "TOOL=" + alias + "/bin/tool", "FLAGS=-I" + p.Path("bin/tool")}
	wantPass(t, p.try(options))
}

func TestRelocationMovesWholePathsOnly(t *testing.T) {
	t.Parallel()
	moves := relocation{}.with("/app", "/s").with("/app/.state", "/app/.state")
	for text, want := range map[string]string{
		"/app":                             "/s",
		"/app/a:/app/b -L/app x='/app'":    "/s/a:/s/b -L/s x='/s'",
		"file:///app/x sqlite:////app/db":  "file:///s/x sqlite:////s/db",
		"/usr/src/app /apple /app/.state/": "/usr/src/app /apple /app/.state/",
		"postgres://db/app http://app/x":   "postgres://db/app http://app/x",
	} {
		if got := moves.text(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestACheckWhoseTasksComposeARealCheckoutsPathIsNotRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, "x", "main")
	above, name := filepath.Split(p.Root)
	for command, files := range map[string][]string{
		"make":                  {"Makefile", "ROOT = $(ALL)" + name + "\nALL := " + above + "\ntest:\n\t@cd $(ROOT) && \\\n\t  cat x\n"},
		"make -f ci.mk":         {"ci.mk", "test:\n\t$(MAKE) -C $(abspath $(ABOVE)/$(NAME))\n"},
		"just test":             {"justfile", "all := '" + above + "'\ntest:\n    cat {{ all }}" + name + "/x\n"},
		"task test":             {"Taskfile.yml", "vars:\n  ALL: " + above + "\ntasks:\n  test:\n    cmds:\n      - cat {{.ALL}}" + name + "/x\n"},
		"npm test":              {"package.json", "{\n \"scripts\": {\n  \"test\": \"jest --rootDir=\\\"$ABOVE/$NAME\\\"\"\n }\n}\n"},
		"cd $ABOVE/$NAME && ls": {"x", "changed"},
	} {
		p.Commit("Add tasks", files...)
		options := checking(command)
		options.Env = []string{"ABOVE=" + filepath.Clean(above), "NAME=" + name, "PATH=/usr/bin:/bin"}
		if got := p.try(options); got.Clean() || got.Check.Runs > 0 || !strings.Contains(got.Check.NotRun, p.Root) {
			t.Errorf("%s: got %+v", command, got.Check)
		}
	}
}

func TestAPathWithASpaceIsMovedOrTheCheckIsNotRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, "x", "main")
	spaced := p.Worktree("other").Root + " tree"
	p.Git("worktree", "move", strings.TrimSuffix(spaced, " tree"), spaced)
	p.add("a", p.Repo, "x", "work")
	plan, name := p.plan(), filepath.Base(spaced)
	plan.Checkouts = append(plan.Checkouts, spaced)
	for enter, isMoved := range map[string]bool{
		"cd ~/" + strings.ReplaceAll(name, " ", `\ `): true, `cd "$HOME/` + name + `"`: true,
		`cd ~/"` + name + `"`: false, `ALL=$HOME; cd "$ALL/` + name + `"`: false,
	} {
		options := checking(enter + " && grep work x")
		options.Env = []string{"HOME=" + filepath.Dir(spaced), "PATH=/usr/bin:/bin"}
		if got := gittest.Must(Run(t.Context(), plan, options)).Check; got.Passed != isMoved || strings.Contains(got.NotRun, spaced) == isMoved {
			t.Errorf("%s: got %+v", enter, got)
		}
	}
}

func TestAScriptThatEntersACheckoutEntersTheScratchCheckout(t *testing.T) {
	t.Parallel()
	p := newProject(t, "x", "main")
	script := "cd " + p.Root + " && cat x\n"
	p.Commit("Add a script", "test.sh", script, "data.txt", p.Root)
	p.add("a", p.Repo, "x", "work")
	wantPass(t, p.try(checking(`test "$(sh test.sh)" = work && test "$(cat data.txt)" != "$PWD"`)))
	// A later check, which does not lead to the script, finds it as it was committed.
	wantPass(t, p.try(checking(`test "$(git hash-object te*)" = `+p.Git("rev-parse", "HEAD:test.sh"))))
}

func TestACopyGoesWithItsOriginal(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "node_modules\n")
	p.Write("node_modules/x/index.js", "")
	wantPass(t, p.try(checking("test -d node_modules/x")))
	_ = os.RemoveAll(p.Path("node_modules"))
	if got := p.try(checking("test -d node_modules/x")); got.Check.Passed {
		t.Errorf("got %+v", got.Check)
	}
}

func TestSecretsAreMaskedInTheOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", ".env\n", ".worktreeinclude", ".env\n")
	p.Write(".env", "export MAIL_PASS='plain-words'\nDB=postgres://shop:h4rd2guess@db/shop\nNAME=storefront\n")
	options := checking(`. ./.env; echo $NAME $MAIL_PASS $SVC_TOKEN $DB; false`)
	options.Env = []string{"SVC_TOKEN=other-words", "PATH=/usr/bin:/bin"}
	if got := p.try(options).Check.Output; got != "storefront"+strings.Repeat(" "+model.Mask, 3) {
		t.Errorf("got %q", got)
	}
}

func TestFailingLinesAreNotTitlesOfPassingTests(t *testing.T) {
	const output = "  errors\n    ✔ should handle errors\n    1) adds\n\n  1 passing\n  1 failing\n\n" +
		"  1) cart\n     AssertionError [ERR_ASSERTION]: 1 == 2\n      at Context.<anonymous> (test/cart.js:4:1)\n"
	if got := failingLines(output, nil); got != "1) adds\n1 failing\n1) cart\nAssertionError [ERR_ASSERTION]: 1 == 2" {
		t.Errorf("got %q", got)
	}
}

func TestTheScratchCheckoutHasRefsAndSubmodules(t *testing.T) {
	t.Parallel()
	library, p := gittest.New(t, "v", "1"), newProject(t, "x", "1\n")
	first, second, third := library.Git("rev-parse", "HEAD"), library.Commit("Two", "v", "2"), library.Commit("Three", "v", "3")
	p.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Root, "lib")
	point := func(r *gittest.Repo, commit string) {
		r.Git("update-index", "--cacheinfo", "160000,"+commit+",lib")
		r.Git("commit", "-qm", "Move")
	}
	point(p.Repo, first)
	p.Git("tag", "-a", "v1.0.0", "-m", "One")
	a := p.add("a", p.Repo)
	point(a, third)
	point(p.Repo, second) // git fast-forwards from here
	const check = `git describe | grep ^v1.0.0- && git diff --quiet main -- x && test "$(cat lib/v)" != 1 &&
		git -c protocol.file.allow=never submodule update --init && test -z "$(git status -s)" && touch lib/litter #`
	for i := range 2 {
		wantPass(t, p.try(checking(fmt.Sprint(check, i))))
	}

	unknown := library.Commit("Four", "v", "4")
	point(a, unknown)
	if got := p.try(Options{}); len(got.Blocked) != 1 || got.Blocked[0].Reason != model.BlockedUnjudged {
		t.Errorf("with a commit that is not here: %+v", got.Blocked)
	}
	a.Git("reset", "-q", "main")
	point(a, unknown)
	if got := p.try(checking("test -e lib/v")); len(got.Blocked) > 0 || !strings.Contains(got.Check.Unproven, "submodule lib") || got.Clean() {
		t.Errorf("with a submodule that cannot be filled: %+v, %+v", got.Blocked, got.Check)
	}
}

func TestFilesInLFSHaveTheirContentOrAreNamed(t *testing.T) {
	t.Parallel()
	_, missing := exec.LookPath("git-lfs")
	testbed.Require(t, missing)
	p := newProject(t, ".gitattributes", "*.bin filter=lfs -text\n")
	p.Git("lfs", "install", "--local", "--skip-repo")
	p.Commit("Add a fixture", "fixture.bin", "sound")
	p.add("a", p.Repo).Commit("Spoil it", "fixture.bin", "spoilt")
	p.add("b", p.Repo, "notes", "innocent\n")
	check := checking(`test "$(cat fixture.bin)" = sound && test -z "$(git status -s)"`)
	objects := p.Path(".git/lfs/objects")
	_ = errors.Join(os.Rename(objects, objects+".away"), os.Mkdir(objects, 0o700))
	if got := p.try(check); len(got.Blocked) > 0 || !strings.Contains(fmt.Sprint(got.Check.Caveats), "pointers for fixture.bin") {
		t.Errorf("without the content: %+v, %+v", got.Blocked, got.Check)
	}
	_ = errors.Join(os.Remove(objects), os.Rename(objects+".away", objects))
	before := gittest.State(t, p.Root)
	if got := p.try(check); len(got.Blocked) != 1 || got.Blocked[0].Session != "a" || len(got.Check.Caveats) > 0 {
		t.Errorf("with it: %+v, %+v", got.Blocked, got.Check)
	}
	gittest.WantState(t, gittest.State(t, p.Root), before)
}
