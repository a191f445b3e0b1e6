package self

import (
	"slices"
	"strconv"
)

// Version is replaced at link time in a release.
var Version = "0.1.0"

// IsNewerVersion reports whether version a is later than b. A suffix such as -rc1 is
// ignored.
func IsNewerVersion(a, b string) bool { return slices.Compare(numbers(a), numbers(b)) > 0 }

// numbers does without package strings, which initialises too late for a hook.
func numbers(version string) (parts []int) {
	digits := ""
	for i, c := range version + "-" {
		switch {
		case i == 0 && c == 'v':
		case c != '.' && c != '-':
			digits += string(c)
		default:
			n, _ := strconv.Atoi(digits)
			parts, digits = append(parts, n), ""
		}
		if c == '-' {
			break
		}
	}
	return parts
}
