//go:build !windows

package rpc

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentsync/internal/self"
	"agentsync/internal/testkit"
)

// TestMain also stands in for the node that DialOrStart starts. The first $KILLS of those are killed.
func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, "--on-demand") {
		testkit.Main(m)
		return
	}
	home := self.HomeAt(os.Getenv("AGENTSYNC_HOME"))
	starts, _ := os.ReadFile("starts")
	_ = os.WriteFile("starts", append(starts, '.'), 0o600)
	if kills, _ := strconv.Atoi(os.Getenv("KILLS")); len(starts) < kills {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	_ = os.MkdirAll(home.SocketDir(), 0o700)
	if listener, err := net.Listen("unix", home.Socket()); err == nil {
		_, _ = listener.Accept()
		_ = listener.Close()
	}
}

func TestANodeThatIsKilledBeforeItIsReachedIsStartedOnceMore(t *testing.T) {
	for kills, wantStarted := range map[string]bool{"1": true, "9": false} {
		home := self.HomeAt(t.TempDir())
		t.Setenv("AGENTSYNC_HOME", home.State)
		t.Setenv("KILLS", kills)
		t.Setenv("GORACE", "atexit_sleep_ms=0") // or the stand-in outlives the check for leaked goroutines
		conn, err := DialOrStart(home, time.Now().Add(time.Minute))
		if err == nil {
			_, _ = conn.Read(make([]byte, 1)) // returns as the stand-in exits
			_ = conn.Close()
		}
		if wantStarted != (err == nil) || err != nil && !strings.Contains(err.Error(), "could not start") {
			t.Errorf("with %s killed: %v", kills, err)
		}
		if starts, _ := os.ReadFile(filepath.Join(home.State, "starts")); len(starts) != 2 {
			t.Errorf("with %s killed, %d were started", kills, len(starts))
		}
	}
}
