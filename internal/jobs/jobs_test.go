package jobs

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func ignore(error) {}

func TestRequestsDuringARunShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, runs := NewPool(ignore), 0
		defer pool.Close()
		job := pool.NewJob(func() error { runs++; time.Sleep(time.Second); return nil })
		first, second, third := job.Request(), job.Request(), job.Request()
		if err := pool.Await(t.Context(), first, second, third); err != nil || runs != 2 {
			t.Fatalf("got %d runs and %v, want 2", runs, err)
		}
	})
}

func TestAWaiterWithADeadlineFindsRoomBesideSlowWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(ignore)
		defer pool.Close()
		var running atomic.Int32
		var slow []*Run
		want := int32(slots[background])
		for range 20 {
			slow = append(slow, pool.NewJob(func() error { running.Add(1); time.Sleep(time.Hour); return nil }).Request())
		}
		synctest.Wait()
		if got := running.Load(); got != want {
			t.Fatalf("%d background jobs run, want %d", got, want)
		}
		go func() { _ = pool.Await(t.Context(), slow...) }()
		synctest.Wait()
		if got := running.Load(); got != 4 {
			t.Fatalf("%d awaited jobs run, want 4", got)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if got, inTime := Do(ctx, pool, func() int { return 7 }); !inTime || got != 7 {
			t.Fatalf("got %d, %v", got, inTime)
		}
		if _, inTime := Do(ctx, pool, func() int { time.Sleep(time.Minute); return 7 }); inTime {
			t.Fatal("a late result counted")
		}
	})
}

func TestAPanicIsReportedAndFreesItsWaiter(t *testing.T) {
	reported := make(chan error, 1)
	pool := NewPool(func(err error) { reported <- err })
	defer pool.Close()
	if _, inTime := Do(t.Context(), pool, func() int { panic("boom") }); inTime {
		t.Fatal("a panic gave a result")
	}
	if err := <-reported; !strings.Contains(err.Error(), "boom") {
		t.Fatal(err)
	}
}
