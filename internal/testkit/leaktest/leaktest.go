// Package leaktest fails a package's tests if they leave a goroutine running.
package leaktest

import (
	"testing"

	"go.uber.org/goleak"

	"agentsync/internal/testkit/suite"
)

// Main is the TestMain of a package that starts goroutines.
func Main(m *testing.M) {
	// The log's rotation starts one goroutine, which its Close does not end. A process opens one log.
	rotation := goleak.IgnoreTopFunction("gopkg.in/natefinch/lumberjack%2ev2.(*Logger).millRun")
	goleak.VerifyTestMain(suite.Tests{M: m}, rotation)
}
