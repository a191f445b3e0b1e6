//go:build !windows

package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// runInstead replaces this process, so that the agent has the terminal and its
// signals to itself.
func runInstead(dir, program string, arguments []string) error {
	if err := errors.Join(os.Chdir(dir), os.Setenv("PWD", dir)); err != nil {
		return err
	}
	err := syscall.Exec(program, arguments, os.Environ())
	if errors.Is(err, syscall.E2BIG) {
		return errors.New("the brief is too long for a command line; give a smaller --budget")
	}
	return fmt.Errorf("start %s: %w", program, err)
}
