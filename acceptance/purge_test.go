package acceptance

import (
	"io/fs"
	"os"
	"slices"
	"testing"

	"agentsync/bus/hub"
	"agentsync/internal/self"
	"agentsync/internal/testkit/adaptertest"
	"agentsync/internal/testkit/testbed"
)

func filesIn(dir string) (files []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if empty, _ := os.ReadDir(dir + "/" + path); err == nil && (!entry.IsDir() || len(empty) == 0) {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// useEverything uses each feature that writes to the state folder.
func useEverything(t *testing.T, ann *testbed.Host) {
	server := &testbed.Hub{Host: ann, Address: "127.0.0.1:0"}
	defer func() {
		testbed.WantText(t, ann.Try("uninstall", "--purge", "--yes").Stderr, "a hub is running")
		server.Kill()
	}()
	withSamples(t, ann, "claude").Run("last", "claude:64ba050f", "--rounds", "4")
	ann.Run("install")
	ann.Run("node", "stop")
	for _, damaged := range []string{"host.key", "team.json", "projects.json", "index.db", "bus/store.json"} {
		ann.Write(ann.State(damaged), "garbled")
	}
	ann.Configure("[node]\nlisten = '" + testbed.FreeAddress(t) + "'\n")
	server.Restart()
	ann.Run("join", server.Invite("ann"))
	ann.Run("share", "--sealed", "--code")
	tax := ann.Worktree("tax")
	tax.Session("claude", "Add tax").Write("tax.go", "package shop\n")
	ann.Run("try", "--run", "true", "--save")
	ann.Run("take", "tax")
	ann.Run("forget", ann.Session("codex", "A private errand").Ref)
	ann.Run("diff", "tax")
	self.NoteMissed(self.HomeAt(ann.State("")))
	link, err := hub.Start(t.Context(), hub.Options{Dir: ann.State("link")})
	mustSucceed(t, err)
	link.Close()
	ann.Write(ann.State(".agentsync-123456"), "an atomic write that was killed")
}

func TestPurgeLeavesNothingOfOursAndAllOfTheUsers(t *testing.T) {
	for name, theirs := range map[string][]string{
		"in a folder of its own": nil,
		"among other files": {
			"bin/tool", "index.db.notes", "node.js", "images/cat.png", "snapshots/monday/a.txt", "watch/list.txt",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed := testbed.New(t)
			ann := bed.Host("ann")
			for _, file := range theirs {
				ann.Write(ann.State(file), "the user's")
			}
			useEverything(t, ann)
			ann.Run("uninstall", "--purge", "--yes")
			adaptertest.Equal(t, "what is left", slices.Sorted(slices.Values(theirs)), filesIn(ann.State("")))
		})
	}
}

func TestPurgeSparesAUsersFolderThatHasOneOfOurNames(t *testing.T) {
	ann := solo(t)
	theirs := []string{"hub/README", "link/README"}
	for _, file := range theirs {
		ann.Write(ann.State(file), "the user's")
	}
	ann.Run("context", "--decision", "a note")
	ann.Run("uninstall", "--purge", "--yes")
	adaptertest.Equal(t, "what is left", theirs, filesIn(ann.State("")))
}
