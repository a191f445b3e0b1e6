package proc

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Arguments returns the command line of a process, or nil if it cannot be read.
func Arguments(pid int) []string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return nil
	}
	defer windows.CloseHandle(process)
	line := new(struct {
		windows.NTUnicodeString
		_ [1 << 15]uint16 // room for the longest text
	})
	size := uint32(unsafe.Sizeof(*line))
	if windows.NtQueryInformationProcess(process, windows.ProcessCommandLineInformation, unsafe.Pointer(line), size, nil) != nil {
		return nil
	}
	arguments, _ := windows.DecomposeCommandLine(line.String())
	return arguments
}

// Environ returns nil, since Windows shows a process's variables only to a debugger.
func Environ(int) []string { return nil }

// All lists the processes.
func All() (pids []int) {
	ids, size := make([]uint32, 1<<14), uint32(0)
	if windows.EnumProcesses(ids, &size) != nil {
		return nil
	}
	for _, id := range ids[:size/4] {
		pids = append(pids, int(id))
	}
	return pids
}
