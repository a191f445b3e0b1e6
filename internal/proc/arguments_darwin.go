package proc

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// Arguments returns the command line of a process, or nil if it cannot be read.
func Arguments(pid int) []string {
	arguments, _ := startOf(pid)
	return arguments
}

// Environ returns the variables with which a process started, or nil if they cannot be read.
func Environ(pid int) []string {
	_, variables := startOf(pid)
	return variables
}

func startOf(pid int) (arguments, variables []string) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < 4 {
		return nil, nil
	}
	// After the count come the program's path, padding, the arguments and the environment.
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(data)), len(words))
	return words[:count], words[count:]
}

// All lists the processes.
func All() (pids []int) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, process := range processes {
		pids = append(pids, int(process.Proc.P_pid))
	}
	return pids
}
