package index

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

// barrier finds out when the watcher has dealt with all that came before, by
// writing to a file of its own and waiting to hear of it. That takes one
// ordered queue for all watches, which Linux alone has.
//
// Without it each command scans the stores. Then `list` takes 3 times as long among 10,000
// transcripts, and 20 times among 100,000.
type barrier struct {
	dir   string
	urged chan struct{} // someone waits, so the watcher must not rest

	made int
	mark atomic.Pointer[mark]
}

// mark serves until a write to it goes unheard, which could be taken for a later one.
type mark struct {
	file  *os.File
	heard chan struct{}
}

// pass reports whether the watcher caught up. Only one may pass at a time.
func (b *barrier) pass(ctx context.Context) bool {
	if b.mark.Load() == nil {
		b.made++
		path := filepath.Join(b.dir, strconv.Itoa(b.made))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return false
		}
		b.mark.Store(&mark{file, make(chan struct{}, 1)})
	}
	m := b.mark.Load()
	if _, err := m.file.WriteAt([]byte{0}, 0); err == nil && b.await(ctx, m) {
		return true
	}
	b.close()
	return false
}

func (b *barrier) await(ctx context.Context, m *mark) bool {
	nudge(b.urged)
	select {
	case <-m.heard:
		return true
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	return false
}

// hear takes an event that the watcher has dealt with.
func (b *barrier) hear(event fsnotify.Event) {
	if m := b.mark.Load(); m != nil && event.Has(fsnotify.Write) && event.Name == m.file.Name() {
		nudge(m.heard)
	}
}

func (b *barrier) close() {
	if m := b.mark.Swap(nil); m != nil {
		_ = m.file.Close() // it holds nothing
		_ = os.Remove(m.file.Name())
	}
}

// nudge leaves a signal in a channel with room for one, unless one waits there already.
func nudge(signals chan<- struct{}) {
	select {
	case signals <- struct{}{}:
	default:
	}
}
