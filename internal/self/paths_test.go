package self_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"agentsync/internal/self"
)

func newUser(t *testing.T) string {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	for _, name := range []string{"AGENTSYNC_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "LOCALAPPDATA"} {
		t.Setenv(name, "")
	}
	return user
}

func TestEachSystemHasItsFolders(t *testing.T) {
	user := newUser(t)
	for goos, want := range map[string][2]string{
		"linux":   {".local/state/agentsync", ".config/agentsync"},
		"darwin":  {"Library/Application Support/agentsync", "Library/Application Support/agentsync"},
		"windows": {".agentsync", ".agentsync"},
	} {
		home, err := self.FindHomeOn(goos)
		if err != nil || home.State != filepath.Join(user, want[0]) || home.Config != filepath.Join(user, want[1], "config.toml") {
			t.Errorf("%s: got %+v, %v", goos, home, err)
		}
	}
}

func TestWindowsMovesItsFolderOutOfAppData(t *testing.T) {
	user := newUser(t)
	old := filepath.Join(user, "AppData", "Local", "agentsync")
	if err := errors.Join(os.MkdirAll(old, 0o700), os.WriteFile(filepath.Join(old, "config.toml"), []byte("# mine"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		home, _ := self.FindHomeOn("windows")
		if content, err := os.ReadFile(home.Config); string(content) != "# mine" || home.State != filepath.Join(user, ".agentsync") {
			t.Errorf("%+v holds %q, %v", home, content, err)
		}
	}
}
