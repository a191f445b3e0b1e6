package alerts

import (
	"fmt"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Company says in one line who else works in the project, or is "" if nobody does.
func (r Reader) Company(others []model.Session) string {
	const shown = 3
	if len(others) == 0 {
		return ""
	}
	r.size = sizes[0]
	described := make([]string, len(others))
	for i, other := range others[:min(len(others), shown)] {
		described[i] = r.Who(sideOf(other))
	}
	return fmt.Sprintf("%s Also working in this project: %s.", model.Marker, text.List(described, shown))
}
