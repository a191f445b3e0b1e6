package adaptertest

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/model"
)

// discard is a sink that drops the entries, so that only reading is measured.
type discard struct{ Recorder }

func (*discard) Add(model.ThreadID, model.Entry) {}

// FirstRead measures reading 200 MB, made by repeating the log in a home folder
// whose name contains match.
func FirstRead(b *testing.B, construct Constructor, home, match string) {
	adapter := construct(Env(CopyHome(b, home)))
	for _, source := range logs(adapter) {
		if !strings.Contains(filepath.Base(source), match) {
			continue
		}
		content := contentOf(b, source)
		content = strings.Repeat(content, 200<<20/len(content))
		Write(b, source, content)
		b.SetBytes(int64(len(content)))
		for b.Loop() {
			for progress := (adapters.Progress{More: true}); progress.More; {
				var err error
				progress, err = adapter.Read(context.Background(), source, progress.Cursor, &discard{})
				must(b, err)
			}
		}
		return
	}
	b.Fatalf("no log matches %q", match)
}
