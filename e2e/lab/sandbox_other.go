//go:build !linux

package lab

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("the lab needs Linux namespaces")

func startConfined(*exec.Cmd) error { return errNotLinux }

func furnish(_, _ string) error { return errNotLinux }
