package rpc

import (
	"errors"
	"net"
	"os"
	"syscall"
)

func connect(socket string) (Conn, error) { return net.Dial("unix", socket) }

const (
	// createNoWindow gives a hidden console, which git inherits. With none, each git would open a window.
	createNoWindow = 0x08000000
	// createBreakawayFromJob leaves the job that an agent ends together with its hook.
	createBreakawayFromJob = 0x01000000
)

func startDetached(command []string, attributes os.ProcAttr) (*os.Process, error) {
	attributes.Sys = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP | createNoWindow | createBreakawayFromJob}
	process, err := os.StartProcess(command[0], command, &attributes)
	if errors.Is(err, syscall.ERROR_ACCESS_DENIED) { // the job lets nobody leave
		attributes.Sys.CreationFlags &^= createBreakawayFromJob
		return os.StartProcess(command[0], command, &attributes)
	}
	return process, err
}
