package testkit

import (
	"os"

	"golang.org/x/sys/unix"
)

// folderInMemory makes a folder in /dev/shm, unless that is small or runs no programs, as in most containers.
func folderInMemory() (dir string, ok bool) {
	const memory, needed = "/dev/shm", 4 << 30
	var mount unix.Statfs_t
	if unix.Statfs(memory, &mount) != nil {
		return "", false
	}
	if free := mount.Bavail * uint64(mount.Bsize); free < needed || mount.Flags&unix.ST_NOEXEC != 0 {
		return "", false
	}
	dir, err := os.MkdirTemp(memory, "t") // a socket's path must be short
	return dir, err == nil
}
