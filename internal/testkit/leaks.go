package testkit

import (
	"testing"

	"go.uber.org/goleak"
)

// Main is the TestMain of a package that starts goroutines.
func Main(m *testing.M) {
	// The log's rotation starts one goroutine, which its Close does not end. A process opens one log.
	rotation := goleak.IgnoreTopFunction("gopkg.in/natefinch/lumberjack%2ev2.(*Logger).millRun")
	goleak.VerifyTestMain(Tests{M: m}, rotation)
}
