//go:build !linux

package proc

// Start tells a process from others that had the same id: it is the start time
// in clock ticks on Linux, and "" where that is not known.
func Start(int) string { return "" }

// Locked returns those of the files on which some process holds a lock. Only
// Linux shows that without the lock being taken, so known is false here.
func Locked([]string) (locked []string, known bool) { return nil, false }
