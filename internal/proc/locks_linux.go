package proc

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Locked returns those of the files on which some process holds a lock. It
// takes none itself, which could get in that process's way. known is false
// where the system does not show its locks.
func Locked(paths []string) (locked []string, known bool) {
	table, err := os.ReadFile("/proc/locks")
	if err != nil {
		return nil, false
	}
	for _, path := range paths {
		// A line holds "major:minor:inode". The device is not compared, since
		// on overlayfs and btrfs it differs from the one that stat gives.
		var stat syscall.Stat_t
		if syscall.Stat(path, &stat) == nil && strings.Contains(string(table), ":"+strconv.FormatUint(stat.Ino, 10)+" ") {
			locked = append(locked, path)
		}
	}
	return locked, true
}
