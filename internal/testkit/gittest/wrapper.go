package gittest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agentsync/internal/testkit"
)

// Wrapper stands in front of git on PATH. It records each call, and fails or hangs on demand.
type Wrapper struct {
	// Path is a value of PATH that leads to it.
	Path string
	dir  string
	t    testing.TB
}

// The file "fault" is shell code that runs before git, with the subcommand in $command.
const wrapperScript = `#!/bin/sh
dir='%s' git='%s'
for command; do case $command in -c|*=*) ;; *) break ;; esac; done
echo "$command" >> "$dir/calls"
fail() { echo "fatal: %s" >&2; exit 128; }
. "$dir/fault"
exec "$git" "$@"
`

// Failure is what the wrapper says when it fails.
const Failure = "the disk is on fire"

// NewWrapper makes one that passes every call on. It skips the test where there is no shell.
func NewWrapper(t testing.TB) *Wrapper {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the wrapper around git is a shell script")
	}
	dir := t.TempDir()
	w := &Wrapper{Path: dir + string(os.PathListSeparator) + os.Getenv("PATH"), dir: dir, t: t}
	script := fmt.Sprintf(wrapperScript, dir, Must(exec.LookPath("git")), Failure)
	// A child that another test forks meanwhile would hold the script open for writing, so that it could not run.
	write := exec.Command("sh", "-c", `cat > git && chmod +x git`)
	write.Dir, write.Stdin = dir, strings.NewReader(script)
	Must(write.Output())
	w.Mend()
	return w
}

// Wrap puts a new wrapper on this process's PATH.
func Wrap(t testing.TB) *Wrapper {
	t.Helper()
	w := NewWrapper(t)
	t.Setenv("PATH", w.Path)
	return w
}

func (w *Wrapper) set(format string, args ...any) {
	next := filepath.Join(w.dir, "next")
	err := errors.Join(
		os.WriteFile(next, fmt.Appendf(nil, format+"\n", args...), 0o600),
		os.Rename(next, filepath.Join(w.dir, "fault")),
		os.WriteFile(filepath.Join(w.dir, "calls"), nil, 0o600),
	)
	testkit.Check(w.t, err)
}

// Mend lets git work. Like each fault, it also clears the record of calls.
func (w *Wrapper) Mend() { w.set(":") }

// Fail fails each call of a subcommand, which may be a shell pattern.
func (w *Wrapper) Fail(command string) { w.set(`case $command in %s) fail ;; esac`, command) }

// FailCall fails only the nth call from now, counted from 1.
func (w *Wrapper) FailCall(n int) { w.set(`[ $(wc -l < "$dir/calls") -ne %d ] || fail`, n) }

// FailAfterObjects has the next `git cat-file` end after some objects, and later ones fail.
func (w *Wrapper) FailAfterObjects(count int) {
	w.set(`if [ $command = cat-file ]; then
	[ $(grep -c cat-file "$dir/calls") -eq 1 ] || fail
	n=0; while [ $((n += 1)) -le %d ] && read -r name; do echo "$name"; done | "$git" "$@"; fail
fi`, count)
}

// Before runs a shell line, in which $git is the real git, ahead of each call of a subcommand.
func (w *Wrapper) Before(command, line string) { w.set(`[ $command != %s ] || { %s; }`, command, line) }

// Hang has each call of a subcommand wait for ten minutes.
func (w *Wrapper) Hang(command string) { w.set(`[ $command != %s ] || exec sleep 600`, command) }

// Calls lists the subcommands that have run since the last fault was set.
func (w *Wrapper) Calls() []string {
	return strings.Fields(string(Must(os.ReadFile(filepath.Join(w.dir, "calls")))))
}

// EachRefFormat runs a test with the flags that make git store refs as files, and as a reftable.
func EachRefFormat(t *testing.T, test func(t *testing.T, flags ...string)) {
	t.Run("files", func(t *testing.T) { test(t) })
	t.Run("reftable", func(t *testing.T) {
		const flag = "--ref-format=reftable"
		if exec.Command("git", "init", "-q", flag, t.TempDir()).Run() != nil {
			t.Skip("reftable needs git 2.45 or later")
		}
		test(t, flag)
	})
}
