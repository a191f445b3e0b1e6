//go:build !linux

package suite

func folderInMemory() (dir string, ok bool) { return "", false }
