package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/git"
	"agentsync/internal/install"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/adaptertest"
)

func find(t *testing.T, hooksPath string, files map[string]string) install.PreCommit {
	t.Helper()
	root := adaptertest.Home(t, files)
	for _, args := range [][]string{{"init"}, {"config", "core.hooksPath", hooksPath}} {
		must(t, exec.Command("git", append([]string{"-C", root}, args...)...).Run())
	}
	hook, err := install.FindPreCommit(t.Context(), git.Locate(root), &safewrite.Guard{})
	must(t, err)
	return hook
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func TestUnderHuskyTheGuardGoesIntoTheTeamsFile(t *testing.T) {
	const generated = "#!/usr/bin/env sh\n. \"$(dirname \"$0\")/h\""
	released := strings.Replace(generated, "\n", "\n/old guard check # agentsync guard; `agentsync guard uninstall` removes this line\n", 1)
	for _, own := range []string{"", "npm test", "npm test\r\n", "#!/bin/sh\nnpm test\n", "#!/bin/sh\n"} {
		files := map[string]string{".husky/_/h": "", ".husky/_/pre-commit": released}
		if own != "" {
			files[".husky/pre-commit"] = own
		}
		hook := find(t, ".husky/_", files)
		must(t, hook.Install("linux", "/opt/agentsync"))
		must(t, hook.Install("linux", "/opt/agentsync"))
		if got := read(hook.Path); strings.Count(got, "guard check") != 1 || strings.Contains(got, "/opt") {
			t.Errorf("%q became %q", own, got)
		}
		adaptertest.Equal(t, "husky's own file", generated, read(filepath.Join(filepath.Dir(hook.Path), "_", "pre-commit")))
		_, err := hook.Uninstall()
		must(t, err)
		adaptertest.Equal(t, "after uninstall", own, read(hook.Path))
		adaptertest.Equal(t, "the file exists", own != "", git.Exists(hook.Path))
	}
}

func TestOnWindowsAScriptKeepsItsName(t *testing.T) {
	hook := find(t, "hooks", map[string]string{"hooks/pre-commit": "#!/bin/sh\nrun \"$(basename \"$0\")\"\n"})
	must(t, hook.Install("windows", "C:/agentsync.exe"))
	if got := read(hook.Path); !strings.Contains(got, "guard check") || !strings.Contains(got, "basename") {
		t.Errorf("got %q", got)
	}
}
