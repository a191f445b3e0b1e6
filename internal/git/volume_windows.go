package git

// Volume is empty: a container on Windows runs another kernel.
func (Place) Volume() string { return "" }
