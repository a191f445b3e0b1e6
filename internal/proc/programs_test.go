//go:build !windows

package proc_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"agentsync/internal/proc"
)

func program(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAShimGivesWayToItsProgram(t *testing.T) {
	dir := t.TempDir()
	const prompt = "two\nlines & \"more\""
	for content, want := range map[string][]string{
		`IF EXIST "%dp0%\node.exe" (SET "_prog=%dp0%\node.exe")` + "\r\n" + `"%_prog%"  "%dp0%\node_modules\a\cli.js" %*`: {"node", dir + "/node_modules/a/cli.js"},
		`"%~dp0\node.exe"  "%~dp0\..\a\cli.js" %*`: {"node", filepath.Dir(dir) + "/a/cli.js"},
		`"%dp0%\node_modules\a\bin\a.exe"   %*`:    {dir + "/node_modules/a/bin/a.exe"},
		`python "%~dp0\a.py" %*`:                   {dir + "/a.cmd"},
		`echo mine`:                                {dir + "/a.cmd"},
	} {
		command := []string{program(t, filepath.Join(dir, "a.cmd"), content), prompt}
		if got := proc.WithoutShim("windows", command); !slices.Equal(got, append(want, prompt)) {
			t.Errorf("%s: got %q", content, got)
		}
		if got := proc.WithoutShim("darwin", command); !slices.Equal(got, command) {
			t.Errorf("on macOS: got %q", got)
		}
	}
}

func TestCleanEnvironment(t *testing.T) {
	project := t.TempDir()
	settings := program(t, filepath.Join(project, ".git"), "")
	bin := filepath.Dir(program(t, filepath.Join(project, "node_modules", ".bin", "git"), ""))
	vars := map[string][2]string{ // before and after
		"PATH": {bin + ":.:/usr/bin", "/usr/bin"}, "GIT_DIR": {"/shop/.git", ""}, "GIT_CONFIG_PARAMETERS": {"'a.b=c'", ""},
		"GIT_CONFIG_GLOBAL": {settings, settings}, "GIT_CONFIG_SYSTEM": {os.DevNull, ""}, "GIT_CONFIG_COUNT": {"2", "1"},
		"GIT_CONFIG_KEY_0": {"agentsync.project", "safe.directory"}, "GIT_CONFIG_VALUE_0": {"mine", "*"},
		"GIT_CONFIG_KEY_1": {"safe.directory", ""}, "GIT_CONFIG_VALUE_1": {"*", ""},
	}
	for name, values := range vars {
		t.Setenv(name, values[0])
	}
	proc.CleanEnvironment()
	for name, values := range vars {
		if got := os.Getenv(name); got != values[1] {
			t.Errorf("%s = %q, want %q", name, got, values[1])
		}
	}
}

func TestAMissingProgramIsBorrowedFromAnotherPath(t *testing.T) {
	working := filepath.Dir(program(t, filepath.Join(t.TempDir(), "tool"), "#!/bin/sh\n"))
	t.Setenv("PATH", t.TempDir())
	proc.BorrowFromPath("tool", "/nowhere:"+working)
	if err := exec.Command("tool").Run(); err != nil {
		t.Errorf("after borrowing: %v", err)
	}
}
