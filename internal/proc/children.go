package proc

import "slices"

// Children lists the processes whose parent is pid.
func Children(pid int) []int {
	parentOf := parents()
	return slices.DeleteFunc(All(), func(other int) bool { return parentOf(other) != pid })
}
