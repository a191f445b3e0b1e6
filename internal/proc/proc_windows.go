package proc

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Alive reports whether a process is running.
func Alive(pid int) bool {
	const stillActive = 259
	if pid <= 0 {
		return false
	}
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	defer windows.CloseHandle(process)
	var code uint32
	return windows.GetExitCodeProcess(process, &code) == nil && code == stillActive
}

func parents() func(int) int {
	parentOf := map[int]int{}
	if snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0); err == nil {
		defer windows.CloseHandle(snapshot)
		entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
		for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
			parentOf[int(entry.ProcessID)] = int(entry.ParentProcessID)
		}
	}
	return func(pid int) int { return parentOf[pid] }
}
