//go:build !windows

package git

import (
	"fmt"
	"os"
	"syscall"

	"agentsync/internal/text"
)

// Volume is equal for one folder however it is mounted, among the containers
// of one running kernel. It is empty where that cannot be told.
func (p Place) Volume() string {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	var stat syscall.Stat_t
	if err != nil || syscall.Stat(p.Root, &stat) != nil {
		return ""
	}
	return text.Hash(string(boot), fmt.Sprint(stat.Dev, stat.Ino))
}
