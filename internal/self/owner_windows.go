package self

// CheckOwned has nothing to check: each user has their own temporary folder.
func CheckOwned(string) error { return nil }
