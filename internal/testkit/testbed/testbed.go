// Package testbed runs the real program in tests: hosts with their own nodes,
// clones of one repository, scripted sessions and a stock NATS server.
package testbed

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"agentsync/internal/demo"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit"
)

// Bed is one test's hosts, and the repository that they clone.
type Bed struct {
	t      testing.TB
	Dir    string
	Origin string // a bare repository with demo.Cart as cart.go
	// Program is the binary that new hosts run, if it is not the one under test.
	Program string
}

// New makes a bed, which is taken down with the test.
func New(t testing.TB) *Bed {
	t.Helper()
	b := &Bed{t: t, Dir: safewrite.Resolve(t.TempDir())}
	// A node that a last hook started may still be writing.
	t.Cleanup(func() { Eventually(t, "the bed to be removed", func() bool { return os.RemoveAll(b.Dir) == nil }) })
	b.Origin = filepath.Join(b.Dir, "shop.git")
	founder, err := demo.NewHost(b.Dir, "founder", "")
	check(t, err)
	check(t, founder.MakeShop(t.Context(), filepath.Join(founder.Home, "shop")))
	_, err = founder.Run(t.Context(), founder.Home, "git", "clone", "--bare", "shop", b.Origin)
	check(t, err)
	return b
}

// NATS is StockNATS for a bed.
func (b *Bed) NATS() string { return StockNATS(b.t) }

// StockNATS starts a stock server with JetStream on loopback, and returns its URL.
func StockNATS(t testing.TB) string {
	t.Helper()
	stock, err := server.NewServer(
		&server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, SyncAlways: true, StoreDir: t.TempDir(), NoSigs: true},
	)
	check(t, err)
	stock.Start()
	t.Cleanup(func() { stock.Shutdown(); stock.WaitForShutdown() })
	if !stock.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	return stock.ClientURL()
}

// FreeAddress returns a loopback address on which nothing listens just now.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Eventually waits for a state of other processes that nothing announces.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	// Most looks start a process, which takes the processor from those that are awaited. So they become rarer.
	const shortest, longest = 10 * time.Millisecond, 200 * time.Millisecond
	for began := time.Now(); !holds(); time.Sleep(min(shortest+time.Since(began)/4, longest)) {
		if time.Since(began) > time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// WantText fails the test unless the text holds every part.
func WantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("missing %q in:\n%s", part, got)
		}
	}
}

var check = testkit.Check

// OnDisk returns the contents of all files below a folder.
func OnDisk(dir string) string {
	var all strings.Builder
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // it may just have been removed
			all.Write(content)
		}
		return nil
	})
	return all.String()
}
