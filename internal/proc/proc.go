// Package proc looks at other processes, and finds the programs that this one starts.
package proc

import (
	"os"
	"slices"
)

// Ancestors lists the processes that led to this one, the parent first.
func Ancestors() []int { return Lineage(os.Getppid()) }

// Lineage lists a process and then those that led to it.
func Lineage(first int) []int {
	const deepest = 32
	var ancestors []int
	parentOf := parents()
	// Windows keeps the ids of parents that are gone, so a chain can loop.
	for pid := first; pid > 0 && len(ancestors) < deepest && !slices.Contains(ancestors, pid); pid = parentOf(pid) {
		ancestors = append(ancestors, pid)
	}
	return ancestors
}
