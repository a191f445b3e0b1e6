package proc

import "golang.org/x/sys/unix"

// Alive reports whether a process is running. A zombie is not.
func Alive(pid int) bool {
	const zombie = 5 // SZOMB in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return pid > 0 && err == nil && int(info.Proc.P_pid) == pid && info.Proc.P_stat != zombie
}

func parents() func(int) int {
	return func(pid int) int {
		info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
		if err != nil {
			return 0
		}
		return int(info.Eproc.Ppid)
	}
}
