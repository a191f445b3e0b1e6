package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// runInstead gives the agent this console, and waits for it.
func runInstead(dir, program string, arguments []string) error {
	// cmd.exe would run parts of a quoted conversation as commands.
	isBatch := !strings.EqualFold(filepath.Ext(program), ".exe")
	if isBatch && slices.ContainsFunc(arguments, func(argument string) bool { return strings.ContainsAny(argument, "\n\"%&|<>^!") }) {
		const remedy = "run `agentsync resume` without --in, and paste what it prints"
		return fmt.Errorf("%s is a batch file, which cannot be given a brief safely; %s", program, remedy)
	}
	agent := exec.Command(program, arguments[1:]...)
	agent.Dir, agent.Stdin, agent.Stdout, agent.Stderr = dir, os.Stdin, os.Stdout, os.Stderr
	if err := agent.Run(); err != nil {
		return fmt.Errorf("run %s: %w", program, err)
	}
	return nil
}
