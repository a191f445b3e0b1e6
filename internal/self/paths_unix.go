//go:build !windows

package self

import (
	"errors"
	"os"
	"path"
	"syscall"
)

// These stand in for path/filepath, which initialises too late for a hook.

func join(names ...string) string { return path.Join(names...) }
func isAbs(name string) bool      { return path.IsAbs(name) }

func abs(name string) (string, error) {
	if isAbs(name) {
		return path.Clean(name), nil
	}
	dir, err := os.Getwd()
	return join(dir, name), err
}

// CheckOwned refuses a folder that another user made: one in a shared
// temporary folder could hold that user's socket.
func CheckOwned(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Getuid() {
		return errors.New(dir + " belongs to another user")
	}
	return nil
}
