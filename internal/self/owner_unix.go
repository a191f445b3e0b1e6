//go:build !windows

package self

import (
	"errors"
	"os"
	"syscall"
)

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
