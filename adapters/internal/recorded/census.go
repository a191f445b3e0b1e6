package recorded

import (
	"slices"
	"strings"

	"agentsync/internal/text"
)

// Census travels in a cursor. The zero value has seen nothing.
type Census struct {
	Yielded bool     `json:"yielded,omitempty"`
	Types   []string `json:"types,omitempty"`
}

// Missed notes a record that might have held conversation, but gave no entry.
func (c *Census) Missed(recordType string) {
	const maxTypes, maxLength = 5, 40
	if recordType = text.Line(recordType, maxLength); recordType == "" {
		recordType = "(none)"
	}
	if !c.Yielded && len(c.Types) < maxTypes && !slices.Contains(c.Types, recordType) {
		c.Types = append(c.Types, recordType)
	}
}

// Barren says why the log has yielded nothing, or returns "" if all is well.
func (c *Census) Barren() string {
	if c.Yielded || len(c.Types) == 0 {
		return ""
	}
	return "holds records, but no conversation in a known form; their types: " + strings.Join(c.Types, ", ")
}
