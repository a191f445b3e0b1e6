package index

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestARootAppearsOneFolderAtATime(t *testing.T) {
	home := t.TempDir()
	missing := awaited{roots: []string{filepath.Join(home, "a/b/c"), filepath.Join(home, "a/other")}}
	for i, dir := range []string{"", "a", "a/b"} {
		long := time.Now().Add(-time.Duration(i+1) * time.Hour)
		_ = os.Mkdir(filepath.Join(home, dir), 0o700)
		for _, aged := range []string{"", "a", "a/b"} {
			_ = os.Chtimes(filepath.Join(home, aged), long, long)
		}
		if missing.appeared() || !missing.unchanged() {
			t.Fatalf("with %q: %+v", dir, missing)
		}
	}
	if _ = os.Mkdir(missing.roots[0], 0o700); !missing.appeared() {
		t.Fatal("the root was missed")
	}
}
