//go:build linux || darwin

package landing

import (
	"errors"
	"path"

	"golang.org/x/sys/unix"
)

// renameWith renames with a flag, or returns errors.ErrUnsupported if the file system lacks it.
func (t workTree) renameWith(flag uint32, from, to string) error {
	fromDir, err := t.Open(path.Dir(from))
	if err != nil {
		return err
	}
	defer fromDir.Close()
	toDir, err := t.Open(path.Dir(to))
	if err != nil {
		return err
	}
	defer toDir.Close()
	err = renameAt(int(fromDir.Fd()), path.Base(from), int(toDir.Fd()), path.Base(to), flag)
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}
