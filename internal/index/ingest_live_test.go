package index

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/adaptertest"
)

func TestEachSystemCountsItsOwnCostOfWatching(t *testing.T) {
	all := []folder{{path: "big", entries: 3000}, {path: "too big", entries: 3000}, {path: "small", entries: 5}, {path: "big", entries: 3000}}
	for goos, want := range map[string]map[string]bool{
		"linux":   {"big": true, "too big": true, "small": true},
		"windows": {"big": true, "too big": true, "small": true},
		"darwin":  {"big": true, "small": true},
	} {
		watched, beyond := limitsOf(goos).afford(all)
		adaptertest.Equal(t, goos, want, watched)
		adaptertest.Equal(t, goos+", beyond the budget", 3-len(want), beyond)
	}
}

// The reader does not run here, so no watcher helps it.
func TestWithoutABarrierAHookReadsWhatIsLiveOrNew(t *testing.T) {
	for _, goos := range []string{"darwin", "windows"} {
		root := t.TempDir()
		write := func(name string) { adaptertest.Write(t, filepath.Join(root, name), "") }
		write("live/1.txt")
		write("old/1.txt")
		old, lastYear := filepath.Join(root, "old", "1.txt"), time.Now().AddDate(-1, 0, 0)
		must(t, os.Chtimes(old, lastYear, lastYear))
		must(t, os.Chtimes(filepath.Dir(old), lastYear, lastYear))
		x, _, err := Open(t.Context(), filepath.Join(t.TempDir(), "index.db"), keepAll{})
		must(t, err)
		defer x.Close()
		reader, err := NewReader(t.Context(), ReaderOptions{
			Index: x, Guard: &safewrite.Guard{}, Log: slog.Default(), Scratch: t.TempDir(), GOOS: goos, Updated: func(Update) {},
		})
		must(t, err)
		defer reader.watcher.notify.Close()
		read := make(chan string, 100)
		reader.Add([]registry.Agent{{Name: "a", Adapter: folders{root, func(source string, sink adapters.Sink) error {
			read <- filepath.Base(source)
			return readParts(source, sink)
		}}}})
		readBy := func(settle func() error) map[string]bool {
			must(t, settle())
			names := map[string]bool{}
			for len(read) > 0 {
				names[<-read] = true
			}
			return names
		}
		hook := func() error { return reader.SettleLive(t.Context()) }
		adaptertest.Equal(t, "at first", map[string]bool{"live": true, "old": true}, readBy(hook))

		adaptertest.Append(t, filepath.Join(root, "live", "1.txt"), "more")
		adaptertest.Append(t, old, "more")
		write("new/1.txt")
		adaptertest.Equal(t, "by a hook", map[string]bool{"live": true, "new": true}, readBy(hook))
		adaptertest.Equal(t, "by a command", true, readBy(func() error { return reader.Settle(t.Context(), DepthHistory) })["old"])
	}
}
