package proc

import (
	"os"
	"strconv"
	"strings"
)

// The fields of /proc/PID/stat, counted from the one after the name.
const (
	fieldState  = 0
	fieldParent = 1
	fieldStart  = 19
)

// Alive reports whether a process is running. A zombie is not.
func Alive(pid int) bool {
	state := statField(pid, fieldState)
	return state != "" && state != "Z" && state != "X"
}

// Start tells a process from others that had the same id: it is the start time
// in clock ticks on Linux, and "" where that is not known.
func Start(pid int) string { return statField(pid, fieldStart) }

// Namespace names the space of process ids that this process sees, such as
// "pid:[4026531836]". It is "" where there is only one.
func Namespace() string {
	name, _ := os.Readlink("/proc/self/ns/pid")
	return name
}

func parents() func(int) int {
	return func(pid int) int {
		parent, _ := strconv.Atoi(statField(pid, fieldParent))
		return parent
	}
}

func statField(pid, index int) string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	stat := string(data)
	// The name is in parentheses, and may itself hold spaces and parentheses.
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); index < len(fields) {
		return fields[index]
	}
	return ""
}
