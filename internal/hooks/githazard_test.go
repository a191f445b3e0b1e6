package hooks_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentsync/internal/hooks"
	"agentsync/internal/testkit/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestHazards(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "src"), 0o755); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"git stash":                             "stash tracked []",
		"git stash -u -m 'a b'":                 "stash tracked untracked []",
		"git stash push -m wip -- src":          "stash tracked [/src]",
		"make && A=1 git -c x=y reset --hard @": "discard tracked []",
		"cd src; git checkout .":                "discard tracked [/src]",
		"git -C src restore a.go":               "discard tracked [/src/a.go]",
		"bash -lc 'git clean -fd'":              "delete untracked []",
		"timeout -k 1 10s git stash":            "stash tracked []",
		"git add *.go":                          "stage tracked untracked [/*.go]",
		"git add -A":                            "stage tracked untracked []",
		"git add src":                           "stage tracked untracked [/src]",
		"git commit -am 'Fix'":                  "commit tracked []",
		"git switch -c topic":                   "move to another branch tracked untracked []",
		"git checkout topic":                    "move to another branch tracked untracked []",

		"git add a.go src/b.go":                            "stage tracked untracked [/a.go /src/b.go]",
		`git commit -m "$words" a.go`:                      "commit tracked [/a.go]",
		"git commit -m '-a'":                               "commit []",
		"git commit -madd":                                 "commit []",
		"git rebase --abort":                               "discard tracked []",
		"git ls-files -m | xargs git add":                  "stage tracked untracked []",
		"git rm -rf src":                                   "delete tracked [/src]",
		"git stash pop":                                    "pop 0 []",
		"git stash pop --index stash@{2}":                  "pop 2 []",
		"git stash drop -q 'refs/stash@{1}'":               "drop 1 []",
		"git stash apply 3":                                "apply 3 []",
		"git stash branch topic":                           "branch 0 []",
		"git stash clear":                                  "clear -1 []",
		"echo 1 0 | xargs -n1 git stash drop":              "drop -1 []",
		"for i in 0 2; do git stash drop stash@{$i}; done": "drop 2 []",
		"trap 'git stash pop' EXIT; make":                  "pop 0 []",
		`for f in a.go; do git add "$(pwd)/$f"; done`:      "stage tracked untracked [/a.go]",
		"git pull --rebase --autostash":                    "stash tracked []",
		"git mv a.go src":                                  "move tracked [/a.go]",

		`x='eval "$x" # git'; eval "$x"`: "", `git stash pop "$entry"`: "", "git stash show -p": "", "git rebase --continue": "", "git rm --cached -f a.go": "", "git add -N .": "",
		"git stash -h": "", "git cherry-pick topic": "", "git worktree remove -f src": "", "git stash list": "", "git reset HEAD~": "", "git restore --staged .": "", "git clean -n": "",
		"git add -p a.go": "", "git status": "", "git -C": "", `echo "git stash"`: "",
		"cat <<END\ngit reset --hard\nEND": "", "git stash 'unclosed": "",
	} {
		for _, goos := range []string{"linux", "darwin", "windows"} {
			wantHazard(t, goos, line, dir, want)
		}
	}
}

func TestOtherWaysToDiscardWork(t *testing.T) {
	dir := t.TempDir()
	for line, want := range map[string]string{
		"git switch -f main":                      "discard tracked []",
		"git switch --discard-changes main":       "discard tracked []",
		"git checkout -f -B main origin/main":     "discard tracked []",
		"yes | git checkout -p":                   "discard tracked []",
		"git diff | git apply -R":                 "discard tracked []",
		"git read-tree -u --reset HEAD":           "discard tracked []",
		"git checkout-index -f a.go":              "discard tracked [/a.go]",
		"git show HEAD:a.go > a.go":               "discard tracked untracked [/a.go]",
		`find . -exec git checkout -- {} \;`:      "discard tracked []",
		"bash -euo pipefail -c 'git stash'":       "stash tracked []",
		"git undo a.go":                           "discard tracked [/a.go]",
		"/opt/tools/Bash.exe -c 'git stash'":      "stash tracked []",
		"tcsh -c 'git stash'":                     "stash tracked []",
		"git nuke":                                "discard tracked []",
		"git status > $(git stash; echo log.txt)": "stash tracked []",

		"yes | git add -p a.go": "stage tracked [/a.go]",

		`printf 'y\nn\n' | git add -p`: "", "git loop": "", "git st": "", "git apply fix.patch": "", "git show HEAD:a.go 2>log": "", "git read-tree HEAD": "",
	} {
		wantHazard(t, "linux", line, dir, want)
	}
}

func TestHazardsInPowerShell(t *testing.T) {
	dir := t.TempDir()
	for line, want := range map[string]string{
		`git status; if ($?) { git reset --hard }`:           "discard tracked []",
		`& "C:\Program Files\Git\cmd\git.exe" stash 2>$null`: "stash tracked []",
		`Set-Location -Path .\src; Git restore lib\a.go`:     "discard tracked [/src/lib/a.go]",
		`$said = git stash 2>&1 | Out-String`:                "stash tracked []",
		`$env:A = 'it''s'; git clean -fd`:                    "delete untracked []",
		"git reset `\r\n  --hard":                            "discard tracked []",
		"git reset \\\n  --hard":                             "discard tracked []",
		`powershell.exe -NoProfile -Command "git stash"`:     "stash tracked []",
		`cmd /c git stash`:                                   "stash tracked []",
		`if true; then git stash; fi`:                        "stash tracked []",

		`Write-Host "git stash"`: "", `# git stash`: "", `<# git stash #> ls`: "", "Write-Host @'\nit's\ngit stash\n'@": "",
	} {
		wantHazard(t, "windows", line, dir, want)
	}
	wantHazard(t, "darwin", `if ($?) { git stash }`, dir, "stash tracked []")
}

var aliases = map[string]string{"co": "checkout", "undo": "co --", "nuke": "!git status && git reset --hard", "loop": "loop", "st": "status"}

func wantHazard(t *testing.T, goos, line, dir, want string) {
	t.Helper()
	got := ""
	for _, h := range hooks.Hazards(goos, line, dir, func(_, name string) string { return aliases[name] }) {
		if h.Stash != nil && h.Stash.Verb != "push" {
			h.Effect += fmt.Sprint(" ", h.Stash.Entry)
		}
		got = h.Effect + map[bool]string{true: " tracked"}[h.Tracked] + map[bool]string{true: " untracked"}[h.Untracked] +
			" " + filepath.ToSlash(strings.ReplaceAll(fmt.Sprint(h.Paths), dir, ""))
	}
	if got != want {
		t.Errorf("%s on %s: got %q, want %q", line, goos, got, want)
	}
}

func TestWhereACommandRuns(t *testing.T) {
	for line, want := range map[string]string{
		"(cd /w && git status); git stash":           "/here",
		"x=$(cd /w && pwd); git stash":               "/here",
		"pushd /w && ls && popd && git stash":        "/here",
		"cd /w && cd - && git stash":                 "/here",
		"bash -c 'cd /w'; git stash":                 "/here",
		"cd /w && (cd a && git stash)":               "/w/a",
		`W=/w; git -C "$W" stash`:                    "/w",
		"export W=/w && cd $W/a && git stash":        "/w/a",
		`cd /w && cd "$(pwd)/a" && git stash`:        "/w/a",
		"env -C /w git stash":                        "/w",
		"git --git-dir=/w/.git --work-tree=/w stash": "/w",
	} {
		if got := hooks.Hazards("linux", line, "/here", nil); len(got) != 1 || filepath.ToSlash(got[0].Dir) != want {
			t.Errorf("%s: got %+v, want it in %s", line, got, want)
		}
	}
}

func TestPathspecsCoverWhatGitStages(t *testing.T) {
	r, files := gittest.New(t, "first", ""), []string{"a.py", "README.md", "src/b.py", "src/c.py", "src/deep/d.py"}
	for _, name := range files {
		r.Write(name, "new\n")
	}
	for _, line := range []string{
		"git add '*.py'", "git add *.py", "git add src/{b,c}.py", "git add 'src/*.py'", "git add src/*.py", "cd src && git add :/a.py",
		"git add -A -- ':!README.md'", "git add . ':(exclude)src/deep'", "(cd src && ls) && git add .", "cd src && git add . ':^b.py'",
	} {
		hazard := hooks.Hazards("linux", line, r.Root, nil)[0]
		shell := exec.Command("bash", "-c", "git reset -q && "+line)
		shell.Dir = r.Root
		gittest.Must(shell.Output())
		staged := strings.Fields(r.Git("diff", "--cached", "--name-only"))
		for _, name := range files {
			if hazard.Covers(r.Path(name)) != slices.Contains(staged, name) {
				t.Errorf("%s: git stages %q, which disagrees about %s", line, staged, name)
			}
		}
	}
}

func TestAPullMergeOrRebaseIsAHazardExactlyIfGitStashes(t *testing.T) {
	origin := gittest.New(t, "mine", "old\n")
	r := origin.Clone()
	origin.Commit("Go on", "other", "new\n")
	r.Git("fetch")
	for _, settings := range [][]string{
		{}, {"rebase.autoStash"}, {"merge.autoStash"}, {"rebase.autoStash", "pull.rebase"}, {"rebase.autoStash", "branch.main.rebase"},
	} {
		for _, key := range settings {
			r.Git("config", key, "true")
		}
		for _, command := range []string{
			"pull", "pull -r", "pull --no-rebase", "pull --autostash", "pull --no-autostash", "merge @{u}", "rebase", "rebase --no-autostash",
		} {
			r.Write("mine", "edited\n")
			applies := false
			for _, hazard := range hooks.Hazards("linux", "git "+command, r.Root, nil) {
				applies = gittest.Must(hazard.Applies(t.Context(), r.Place().Runner()))
			}
			shell := exec.Command("sh", "-c", "git "+command+"; git reset -q --hard @{u}~")
			shell.Dir = r.Root
			if said := string(gittest.Must(shell.CombinedOutput())); applies != strings.Contains(said, "Created autostash") {
				t.Errorf("%s under %q: hazard is %v, but git said %s", command, settings, applies, said)
			}
		}
		for _, key := range settings {
			r.Git("config", "--unset", key)
		}
	}
}

func TestACommandIsAHazardToTheWorkThatGitDiscards(t *testing.T) {
	for begin, lines := range map[string][]string{
		"merge topic":       {"git merge --abort", "git reset --merge", "git reset --hard"},
		"cherry-pick topic": {"git cherry-pick --abort", "git cherry-pick --skip"},
		"revert topic":      {"git revert --abort"},
		"rebase topic":      {"git rebase --abort"},
		"status":            {"git stash --staged", "git worktree remove --force .", "git worktree remove ."},
	} {
		for _, line := range lines {
			origin := gittest.New(t, "both", "old\n", "staged", "old\n", "unstaged", "old\n")
			origin.Worktree("topic").Commit("Theirs", "both", "theirs\n")
			r := origin.Worktree("work")
			r.Commit("Ours", "both", "ours\n")
			_, _ = r.Try("", strings.Fields(begin)...) // it stops at the conflict
			r.Write("staged", "new\n", "unstaged", "new\n")
			r.Git("add", "staged")
			var hazard hooks.Hazard
			if found := hooks.Hazards("linux", line, r.Root, nil); len(found) > 0 {
				hazard = found[0]
			}
			_, _ = r.Try("", strings.Fields(line)[1:]...) // it may refuse
			for name, atRisk := range map[string]bool{"staged": hazard.Tracked || hazard.Staged, "unstaged": hazard.Tracked} {
				if content, _ := os.ReadFile(r.Path(name)); atRisk == (string(content) == "new\n") {
					t.Errorf("%s: the %s file is at risk: %v, and git left %q", line, name, atRisk, content)
				}
			}
		}
	}
}

func TestTheWorkTreeAtRiskIsTheOneThatGitRemoves(t *testing.T) {
	for _, operand := range []string{"cart", "art", "api", "two/api", "one/api", "./one/api", "gone"} {
		r := gittest.New(t, "file", "old\n")
		trees := []string{r.Path("trees/cart"), r.Path("trees/two/api"), r.Path("one/api")}
		for _, tree := range trees {
			r.Git("worktree", "add", "--detach", tree)
		}
		hazards := hooks.Hazards("linux", "git worktree remove --force "+operand, r.Root, nil)
		_, _ = r.Try("", "worktree", "remove", "--force", operand) // it may refuse
		for _, tree := range trees {
			_, err := os.Stat(tree)
			if atRisk := len(hazards) == 1 && hazards[0].Dir == tree; atRisk != os.IsNotExist(err) {
				t.Errorf("%s: %s is at risk: %v, and after git: %v", operand, tree, atRisk, err)
			}
		}
	}
}
