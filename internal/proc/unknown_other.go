//go:build !linux

package proc

// Start tells a process from others that had the same id: it is the start time
// in clock ticks on Linux, and "" where that is not known.
func Start(int) string { return "" }

// Namespace names the space of process ids that this process sees. It is ""
// here, where there is only one.
func Namespace() string { return "" }

// Locked returns those of the files on which some process holds a lock. Only
// Linux shows that without the lock being taken, so here it returns none.
func Locked([]string) map[string]int { return nil }
