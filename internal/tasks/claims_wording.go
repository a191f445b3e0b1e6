package tasks

import (
	"fmt"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// LostClaim words that a provisional claim did not hold.
func LostClaim(patterns []string, holder, host string, left time.Duration) string {
	names := model.Map(patterns, func(pattern string) string { return text.Name(pattern, text.NameWidth) })
	return fmt.Sprintf("%s Your claim on %s is void: %s on %s claimed it first, and holds it for %s more. Tell the user.",
		model.Marker, text.List(names, 4), holder, text.Name(host, text.NameWidth), text.Span(left))
}
