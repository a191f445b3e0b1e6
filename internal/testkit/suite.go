package testkit

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"testing"
)

// overlap is the least number of parallel tests that run at once. Go's default, one for each core, suits tests
// that only compute.
const overlap = 6

// Tests are those of a package.
type Tests struct{ *testing.M }

// Run is testing.M's, with other defaults. The flag -parallel and the variable TMPDIR override them,
// and benchmarks keep the real disk.
func (t Tests) Run() int {
	_ = flag.Set("test.parallel", fmt.Sprint(max(overlap, runtime.GOMAXPROCS(0))))
	flag.Parse()
	if os.Getenv("TMPDIR") == "" && flag.Lookup("test.bench").Value.String() == "" {
		// The stores sync each write. A killed process loses no more in memory than on a disk.
		if dir, ok := folderInMemory(); ok {
			defer os.RemoveAll(dir)
			_ = os.Setenv("TMPDIR", dir)
		}
	}
	return t.M.Run()
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
