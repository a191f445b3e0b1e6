//go:build !windows

package readonly

import "os"

func open(path string) (*os.File, error) { return os.Open(path) }
