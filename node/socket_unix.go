//go:build !windows

package node

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"
)

// listenPrivately makes a socket that only the user can open.
func listenPrivately(path string) (net.Listener, error) {
	// On Linux the file takes the socket's mode, which leaves no moment in
	// which others could connect.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = syscall.Fchmod(int(fd), 0o600) })
	}}
	listener, err := config.Listen(context.Background(), "unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
