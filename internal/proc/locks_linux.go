package proc

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Locked returns those of the files on which some process holds a lock, with its id or else 0.
// It takes none itself, which could get in that process's way.
func Locked(paths []string) map[string]int {
	if len(paths) == 0 {
		return nil
	}
	data, _ := os.ReadFile("/proc/locks")
	locked := map[string]int{}
	for _, path := range paths {
		// A line holds "major:minor:inode". The device is not compared, since
		// on overlayfs and btrfs it differs from the one that stat gives.
		var stat syscall.Stat_t
		if syscall.Stat(path, &stat) != nil {
			continue
		}
		if before, _, found := strings.Cut(string(data), ":"+strconv.FormatUint(stat.Ino, 10)+" "); found {
			before = before[:max(0, strings.LastIndex(before, " "))] // the holder's id is the field before
			pid, _ := strconv.Atoi(before[strings.LastIndex(before, " ")+1:])
			locked[path] = max(pid, 0)
		}
	}
	return locked
}
