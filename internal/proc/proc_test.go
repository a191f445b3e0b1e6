package proc_test

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"agentsync/internal/proc"
)

func TestAlive(t *testing.T) {
	ended := exec.Command(os.Args[0], "-test.run=^$")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	for pid, want := range map[int]bool{os.Getpid(): true, ended.Process.Pid: false, 0: false, -1: false} {
		if got := proc.Alive(pid); got != want {
			t.Errorf("Alive(%d) = %t, want %t", pid, got, want)
		}
	}
}

func TestAncestorsStartWithTheParent(t *testing.T) {
	if got := proc.Ancestors(); len(got) == 0 || got[0] != os.Getppid() {
		t.Errorf("Ancestors() = %v, want %d first", got, os.Getppid())
	}
}

func TestAProcessIsAChildOfItsParentAndShowsItsArguments(t *testing.T) {
	if !slices.Contains(proc.Children(os.Getppid()), os.Getpid()) || slices.Contains(proc.Children(os.Getpid()), os.Getppid()) {
		t.Error("the children are not those of the process")
	}
	if got := proc.Arguments(os.Getpid()); !slices.Equal(got, os.Args) {
		t.Errorf("got %q, want %q", got, os.Args)
	}
}
