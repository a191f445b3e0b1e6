package storefile

import (
	"fmt"
	"slices"
)

// UnknownLine gathers the record types that a parser passed over, to explain a
// file that yields nothing. It belongs in the parser's state.
type UnknownLine []string

// Add notes a type. Only a few are kept, so that the cursor stays small.
func (u *UnknownLine) Add(recordType string) {
	const most = 8
	recordType = fmt.Sprintf("%.40s", recordType)
	if len(*u) < most && !slices.Contains(*u, recordType) {
		*u = append(*u, recordType)
	}
}

// Reason words the problem for Parser.Barren.
func (u UnknownLine) Reason() string {
	const reason = "the file has records but no prompt that can be read; its format may have changed"
	if len(u) == 0 {
		return reason
	}
	return fmt.Sprintf("%s (unknown record types: %q)", reason, []string(u))
}

// Unless is Reason, for a file that has unknown records and was not understood. For any other it is "".
func (u UnknownLine) Unless(understood bool) string {
	if understood || len(u) == 0 {
		return ""
	}
	return u.Reason()
}
