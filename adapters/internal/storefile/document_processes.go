package storefile

import (
	"strconv"
	"strings"

	"agentsync/internal/readonly"
)

// Processes returns the ids of the processes that have a file PID.json in a folder.
func Processes(dir string) (pids []int) {
	files, _ := readonly.ReadDir(dir)
	for _, file := range files {
		if pid, err := strconv.Atoi(strings.TrimSuffix(file.Name(), ".json")); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
