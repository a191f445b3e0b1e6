package transfer

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestADiffCannotLeaveTheCheckout(t *testing.T) {
	dir := t.TempDir()
	root := filepath.Join(dir, "shop")
	if output, err := exec.Command("git", "init", root).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if err := os.Symlink(dir, filepath.Join(root, "out")); err != nil {
		t.Skip(err)
	}
	create := func(path, mode string) string {
		return "diff --git a/" + path + " b/" + path + "\nnew file mode " + mode + "\n--- /dev/null\n+++ b/" + path + "\n@@ -0,0 +1 @@\n+text\n"
	}
	for path, mode := range map[string]string{"../escaped": "100644", "out/escaped": "100644", ".git/hooks/pre-commit": "100755", "link": "120000"} {
		err := Apply(t.Context(), root, Changes{Diff: create("fine", "100644") + create(path, mode)})
		for _, written := range []string{path, "fine"} {
			if _, missing := os.Lstat(filepath.Join(root, written)); err == nil || missing == nil {
				t.Errorf("a diff with %s wrote %s (%v)", path, written, err)
			}
		}
	}
	if err := Apply(t.Context(), root, Changes{Diff: create("fine", "100644")}); err != nil {
		t.Fatal(err)
	}
}
