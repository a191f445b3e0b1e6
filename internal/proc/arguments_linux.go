package proc

import (
	"os"
	"strconv"
	"strings"
)

// Arguments returns the command line of a process, or nil if it cannot be read.
func Arguments(pid int) []string { return wordsOf(pid, "cmdline") }

// Environ returns the variables with which a process started, or nil if they cannot be read.
func Environ(pid int) []string { return wordsOf(pid, "environ") }

func wordsOf(pid int, file string) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// All lists the processes.
func All() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
