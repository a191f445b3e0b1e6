package self_test

import (
	"testing"

	"agentsync/internal/self"
)

func TestAFileThatPurgeWouldMissCannotBeNamed(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a name that is not declared was accepted")
		}
	}()
	self.HomeAt(t.TempDir()).File("novel.json")
}
