package self_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gopkg.in/natefinch/lumberjack.v2"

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

func TestPurgeTakesTheOlderLogAndLeavesTheUsersFiles(t *testing.T) {
	home := self.HomeAt(t.TempDir())
	log := &lumberjack.Logger{Filename: home.Log()}
	_, err := log.Write([]byte("line\n"))
	mine := filepath.Join(home.State, "node-notes.log")
	if err := errors.Join(err, log.Rotate(), log.Close(), os.WriteFile(mine, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if owned, _ := home.Owned(); len(owned) != 2 || slices.Contains(owned, mine) {
		t.Errorf("owned: %v", owned)
	}
}
