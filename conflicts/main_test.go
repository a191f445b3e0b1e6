package conflicts_test

import (
	"testing"

	"agentsync/internal/testkit/leaktest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }
