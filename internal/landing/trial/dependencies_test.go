//go:build !windows

package trial

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/testbed"
)

func TestAnIncludedSettingLeadsToNoRealCheckout(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", ".env\n", ".worktreeinclude", ".env\n", "x", "main")
	p.add("a", p.Repo, "x", "work")
	home, name := filepath.Split(p.Root)
	alias := filepath.Join(t.TempDir(), "alias")
	link(t, p.Root, alias)
	for setting, isMoved := range map[string]bool{
		"ROOT=${HOME}/" + name: true, "ROOT=~/" + name: true, "ROOT=" + alias: true, "eval ROOT=$TILDE": true, "ROOT=${FLAG#-I}": true,
		"ALL=$HOME\nROOT=$ALL/" + name: false,
	} {
		p.Write(".env", setting+"\n")
		options := checking(`. ./.env && grep work "$ROOT/x"`)
		options.Env = []string{"HOME=" + filepath.Clean(home), "PATH=/usr/bin:/bin", "TILDE=~/" + name, "FLAG=-I" + alias}
		if got := p.try(options).Check; got.Passed != isMoved || strings.Contains(got.NotRun, "real checkout") == isMoved {
			t.Errorf("%s: got %+v", setting, got)
		}
	}
}

func TestACopyOfALocalPackageHasTheMergedFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "node_modules\n", "package.json", `{"dependencies":{"lib":"file:./lib","pad":"1.0.0"}}`,
		"lib/package.json", `{"name":"@shop/lib"}`, "lib/index.js", "main")
	const stored = "node_modules/.pnpm/@shop+lib@file+lib/node_modules/@shop/lib"
	for _, dir := range []string{"node_modules/lib", stored, "node_modules/pad"} {
		p.Write(dir+"/index.js", "old", dir+"/gone.js", "", dir+"/node_modules/own/index.js", "own")
	}
	p.add("a", p.Repo, "lib/index.js", "work")
	wantPass(t, p.try(checking(`grep old node_modules/pad/index.js && for dir in node_modules/lib `+stored+
		`; do grep work $dir/index.js && test ! -e $dir/gone.js -a -e $dir/node_modules/own || exit 1; done`)))
}

func TestAVendoredCopyOfALocalModuleHasTheMergedFiles(t *testing.T) {
	t.Parallel()
	_, missing := exec.LookPath("go")
	testbed.Require(t, missing)
	p := newProject(t, ".gitignore", "vendor\n", "go.mod", "module shop\ngo 1.22\nrequire lib v0.0.0\nreplace lib => ./lib\n",
		"shop.go", "package shop\nimport \"lib\"\nconst Tax = lib.Tax\n", "lib/go.mod", "module lib\ngo 1.22\n", "lib/lib.go", "package lib\nconst Tax = 1\n")
	if output, err := exec.Command("go", "-C", p.Root, "mod", "vendor").CombinedOutput(); err != nil {
		t.Fatal(string(output))
	}
	p.add("a", p.Repo).Edit("lib/lib.go", "Tax", "VAT")
	if got := p.try(checking("go build ./...")); len(got.Blocked) != 1 || !strings.Contains(got.Blocked[0].Detail, "lib.Tax") {
		t.Errorf("got %+v, %+v", got.Blocked, got.Check)
	}
}

func TestNodeModulesThatACheckoutBorrowsAreCopied(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "node_modules\n.trees\n")
	p.Write("node_modules/pad/package.json", "main", "node_modules/own/package.json", "main", "node_modules/own/old.js", "")
	linked, nested := p.add("a", p.Repo, "a", "1"), &gittest.Repo{}
	*nested = *p.Repo
	nested.Root = p.Path(".trees/nested")
	p.Git("worktree", "add", "--detach", nested.Root)
	link(t, p.Path("node_modules/pad"), linked.Path("node_modules/pad"))
	before := gittest.State(t, p.Path("node_modules"))
	for _, caller := range []*gittest.Repo{linked, nested} {
		caller.Write("node_modules/own/package.json", "own")
		plan := p.plan()
		plan.Root, plan.Checkouts = caller.Root, append(plan.Checkouts, p.Root)
		wantPass(t, gittest.Must(Run(t.Context(), plan,
			checking("cd node_modules && grep main pad/package.json && grep own own/package.json && test ! -e own/old.js && rm pad/*"))))
	}
	gittest.WantState(t, gittest.State(t, p.Path("node_modules")), before)
}
