package adaptertest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/testkit"
)

// Constructor is an adapter package's New.
type Constructor = func(adapters.Env) adapters.Adapter

// Env describes a Linux user with the given home folder.
func Env(home string) adapters.Env { return adapters.Env{Home: home, GOOS: "linux"} }

// Sample returns the folder testdata/stores/<name>, which holds a recorded
// home folder and its expected.json.
func Sample(name string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..", "testdata", "stores", filepath.FromSlash(name))
}

// CopyHome returns a copy of a home folder that the test may change.
func CopyHome(t testing.TB, home string) string {
	t.Helper()
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(home)))
	return copied
}

// Home returns a new folder with the given files, named with forward slashes.
func Home(t testing.TB, files map[string]string) string {
	t.Helper()
	home := t.TempDir()
	for name, content := range files {
		Write(t, filepath.Join(home, filepath.FromSlash(name)), content)
	}
	return home
}

// Write replaces a file, making its folder if need be.
func Write(t testing.TB, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// Append adds to the end of a file.
func Append(t testing.TB, path, content string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteString(content)
	must(t, err)
	must(t, file.Close())
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

var must = testkit.Check
