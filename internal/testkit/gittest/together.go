package gittest

import (
	"runtime/debug"
	"sync"
	"testing"
	"time"
)

// Together runs functions at once, and waits for them. If they deadlock it ends the
// test program with every goroutine's stack, since the test's cleanup would hang too.
func Together(t testing.TB, all ...func()) {
	watchdog := time.AfterFunc(time.Minute, func() {
		debug.SetTraceback("all")
		panic(t.Name() + " is deadlocked")
	})
	defer watchdog.Stop()
	var running sync.WaitGroup
	for _, run := range all {
		running.Go(run)
	}
	running.Wait()
}
