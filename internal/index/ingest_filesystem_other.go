//go:build !linux

package index

// silentFileSystem knows none here: the periodic scan finds what a watch misses.
func silentFileSystem(string) string { return "" }
