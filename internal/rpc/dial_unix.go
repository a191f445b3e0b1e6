//go:build !windows

package rpc

import (
	"os"
	"syscall"
)

// connect does without package net, which Go initialises after most of the program's modules: too late for a hook.
func connect(socket string) (Conn, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	// Without blocking, a node that is too far behind counts as none.
	if err = syscall.SetNonblock(fd, true); err == nil {
		err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket})
	}
	if err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), socket), nil
}

func startDetached(command []string, attributes os.ProcAttr) (*os.Process, error) {
	attributes.Sys = &syscall.SysProcAttr{Setsid: true}
	return os.StartProcess(command[0], command, &attributes)
}
