package projects_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentsync/internal/demo"
	"agentsync/internal/git"
	"agentsync/internal/projects"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/gittest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestADamagedListIsNewsHoweverOldTheFile(t *testing.T) {
	path, lastWeek := filepath.Join(t.TempDir(), "projects.json"), time.Now().AddDate(0, 0, -7)
	if err := errors.Join(os.WriteFile(path, []byte("{"), 0o600), os.Chtimes(path, lastWeek, lastWeek)); err != nil {
		t.Fatal(err)
	}
	must(projects.Open(path, &safewrite.Guard{}))
	if found := safewrite.FindDamage(filepath.Dir(path)); len(found) != 1 || !found[0].Recent {
		t.Errorf("got %+v", found)
	}
}

func TestClonesSeenWhileGitFailedJoinOnceItWorks(t *testing.T) {
	host := must(demo.NewHost(t.TempDir(), "ann", ""))
	if err := host.MakeShop(t.Context(), filepath.Join(host.Home, "shop")); err != nil {
		t.Fatal(err)
	}
	must(host.Run(t.Context(), host.Home, "git", "clone", "shop", "clone"))
	shop, clone := git.Locate(filepath.Join(host.Home, "shop")), git.Locate(filepath.Join(host.Home, "clone"))
	for _, restart := range []bool{false, true} {
		file := filepath.Join(t.TempDir(), "projects.json")
		registry := must(projects.Open(file, &safewrite.Guard{}))
		t.Setenv("PATH", "")
		if must(registry.Of(t.Context(), shop)).ID == must(registry.Of(t.Context(), clone)).ID {
			t.Fatal("git did not fail")
		}
		t.Setenv("PATH", host.Vars["PATH"])
		if restart {
			registry = must(projects.Open(file, &safewrite.Guard{}))
		} else {
			must(registry.Of(t.Context(), clone))
		}
		if project, _ := registry.Known(shop.Root); len(project.Dirs) != 2 {
			t.Errorf("with restart %v the project is %+v", restart, project)
		}
	}
}

func TestADotfilesRepositoryHoldsOnlyTheFoldersThatItTracks(t *testing.T) {
	host := must(demo.NewHost(safewrite.Resolve(t.TempDir()), "ann", ""))
	t.Setenv("HOME", host.Home)
	t.Setenv("USERPROFILE", host.Home)
	editor, shop := filepath.Join(host.Home, ".config", "editor"), filepath.Join(host.Home, "src", "shop")
	for _, dir := range []string{editor, shop} {
		must(0, os.MkdirAll(dir, 0o755))
		must(0, os.WriteFile(filepath.Join(dir, "file"), nil, 0o644))
	}
	must(host.Run(t.Context(), host.Home, "git", "init"))
	must(host.Run(t.Context(), host.Home, "git", "add", ".config"))
	if place := git.Locate(editor); place.Root != host.Home {
		t.Errorf("the settings are in %+v", place)
	}
	if place := git.Locate(shop); place != (git.Place{Root: shop}) {
		t.Errorf("the shop is in %+v", place)
	}
	must(host.Run(t.Context(), host.Home, "git", "add", "src"))
	if place := git.Locate(shop); place.Root != host.Home {
		t.Errorf("once tracked, the shop is in %+v", place)
	}
}

func TestARemoteThatChangesWhileGitIsAskedIsNoticed(t *testing.T) {
	r := gittest.New(t, "a", "")
	r.Git("remote", "add", "origin", "https://git.example/old.git")
	registry := must(projects.Open(filepath.Join(t.TempDir(), "projects.json"), &safewrite.Guard{}))
	wrapper := gittest.Wrap(t)
	wrapper.Before("worktree", `"$git" remote set-url origin https://git.example/newer.git`)
	must(registry.Of(t.Context(), r.Place()))
	wrapper.Mend()
	_, now, err := r.Place().Identity(t.Context(), nil)
	if _, tenant, _ := registry.TenantOf(t.Context(), r.Root); err != nil || !slices.Equal(tenant.Origins, now.Origins) {
		t.Errorf("the origins are %v, and git has %v: %v", tenant.Origins, now.Origins, err)
	}
}

func TestMain(m *testing.M) { gittest.Main(m) }
