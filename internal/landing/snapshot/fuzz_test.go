package snapshot

import (
	"encoding/hex"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
)

// FuzzUnpack sends a sound pack of a tree that may hold anything. What is accepted has only paths that are safe to write.
func FuzzUnpack(f *testing.F) {
	from := gittest.New(f, "a", "1\n")
	base := from.Git("rev-parse", "HEAD")
	f.Add("100644", "b", "text")
	f.Add("120000", "link", "../outside")
	f.Add("100644", ".GIT", "text")
	f.Add("120000", "link", "")
	f.Fuzz(func(t *testing.T, mode, name, content string) {
		sender, receiver := open(t, from), open(t, from)
		blob := gittest.Must(sender.WriteBlob([]byte(content)))
		tree := gittest.Must(sender.write("tree", gittest.Must(hex.AppendDecode([]byte(mode+" "+name+"\x00"), []byte(blob)))))
		commit := gittest.Must(sender.Commit(tree, base))
		pack := gittest.Must(sender.git().With(strings.Join([]string{blob, tree, commit, ""}, "\n")).Output(t.Context(), "pack-objects", "--stdout"))
		if _, err := receiver.Unpack(t.Context(), model.Bundle{Commit: commit, Head: base, Base: base, Pack: []byte(pack)}); err != nil {
			return
		}
		for _, change := range gittest.Must(receiver.Changes(t.Context(), base, commit)) {
			leadsOut := change.After.Mode == ModeLink && !filepath.IsLocal(content)
			if !filepath.IsLocal(change.Path) || strings.EqualFold(change.Path, ".git") || leadsOut {
				t.Errorf("accepted %+v with %q", change, content)
			}
		}
	})
}
