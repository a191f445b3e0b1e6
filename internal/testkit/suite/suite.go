// Package suite is the TestMain of packages whose tests spend their time on processes, timers and the disk.
package suite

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

// Main runs a package's tests. The flag -parallel and the variable TMPDIR override its choices,
// and benchmarks keep the real disk.
func Main(m *testing.M) {
	_ = flag.Set("test.parallel", fmt.Sprint(max(overlap, runtime.GOMAXPROCS(0))))
	flag.Parse()
	if os.Getenv("TMPDIR") == "" && flag.Lookup("test.bench").Value.String() == "" {
		// The stores sync each write. A killed process loses no more in memory than on a disk.
		if dir, ok := folderInMemory(); ok {
			defer os.RemoveAll(dir)
			_ = os.Setenv("TMPDIR", dir)
		}
	}
	m.Run()
}
