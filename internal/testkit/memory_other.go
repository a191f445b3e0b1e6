//go:build !linux

package testkit

func folderInMemory() (dir string, ok bool) { return "", false }
