package recorded_test

import (
	"testing"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/testkit/adaptertest"
)

const diff = "--- a/f\n+++ b/f\n@@ -3,3 +3,3 @@ func f()\n a\n--- rule\n+b\n\n" +
	"@@ -9,0 +10 @@\n+new\n@@ -20 +21 @@\n-end\n\\ No newline at end of file\n+end\n"

const envelope = `apply_patch <<'END'
*** Begin Patch
*** Add File: new file.txt
+one
*** Update File: ../old.go
*** Move to: /abs/moved.go
@@ func f()
 keep
-a
+b
@@
+c
*** End of File
*** Delete File: gone.go
*** End Patch
END`

func TestUnified(t *testing.T) {
	adaptertest.Equal(t, "patches", []model.Patch{
		{Line: 3, Old: "a\n-- rule\n\n", New: "a\nb\n\n"},
		{Line: 10, New: "new\n"},
		{Line: 20, Old: "end", New: "end\n"},
	}, recorded.UnifiedDiff(diff))
}

func TestEnvelopeReadsEveryHeader(t *testing.T) {
	adaptertest.Equal(t, "edits", []model.Edit{
		{Path: "/repo/web/new file.txt", Op: model.OpCreate, After: new("one\n")},
		{Path: "/abs/moved.go", From: "/repo/old.go", Op: model.OpRename, Patches: []model.Patch{{Old: "keep\na\n", New: "keep\nb\n"}, {New: "c\n"}}},
		{Path: "/repo/web/gone.go", Op: model.OpDelete},
	}, recorded.PatchEnvelope(envelope, "/repo/web"))
}

func FuzzPatches(f *testing.F) {
	f.Add(diff)
	f.Add(envelope)
	f.Fuzz(func(t *testing.T, text string) {
		for _, p := range recorded.UnifiedDiff(text) {
			if p.Old == p.New || p.Line < 0 {
				t.Errorf("bad patch %+v", p)
			}
		}
		for _, edit := range recorded.PatchEnvelope(text, "/repo") {
			if edit.Path == "" || (edit.Op == model.OpRename) != (edit.From != "") {
				t.Errorf("bad edit %+v", edit)
			}
		}
	})
}
