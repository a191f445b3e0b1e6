package self

import (
	"slices"
	"strconv"
	"strings"
)

// Version is replaced at link time in a release.
var Version = "0.1.0"

// IsNewerVersion reports whether version a is later than b. A suffix such as -rc1 is
// ignored.
func IsNewerVersion(a, b string) bool { return slices.Compare(numbers(a), numbers(b)) > 0 }

func numbers(version string) (parts []int) {
	release, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), "-")
	for digits := range strings.SplitSeq(release, ".") {
		n, _ := strconv.Atoi(digits)
		parts = append(parts, n)
	}
	return parts
}
