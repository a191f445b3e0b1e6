package team_test

import (
	"testing"

	"agentsync/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
