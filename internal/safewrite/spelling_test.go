package safewrite

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestOneFolderHasOneSpelling(t *testing.T) {
	dir := Resolve(t.TempDir())
	stored, typed := filepath.Join(dir, "Code", "Café"), filepath.Join(dir, "code", "CAFÉ")
	if err := os.MkdirAll(stored, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{stored, typed, filepath.Join(dir, "Code", "Cafe\u0301")} {
		if got := asStored("darwin", path); got != stored {
			t.Errorf("on macOS, %s is %s", path, got)
		}
	}
	if got := asStored("linux", typed); got != typed {
		t.Errorf("on Linux, %s is %s", typed, got)
	}
	if got := Resolve(filepath.Join(typed, "New")); runtime.GOOS != "linux" && got != filepath.Join(stored, "New") {
		t.Errorf("here, a new file in %s is %s", typed, got)
	}
}
