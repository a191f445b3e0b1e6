package self

import "path/filepath"

func join(names ...string) string     { return filepath.Join(names...) }
func isAbs(name string) bool          { return filepath.IsAbs(name) }
func abs(name string) (string, error) { return filepath.Abs(name) }

// CheckOwned has nothing to check: each user has their own temporary folder.
func CheckOwned(string) error { return nil }
