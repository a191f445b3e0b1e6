package tasks

import (
	"fmt"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// LostTask tells a session that it no longer has a task, and who has, if anyone.
func LostTask(task, holder, why string) string {
	words := fmt.Sprintf("The task %s is no longer yours: %s.", text.Inline(task, 60), why)
	if holder != "" {
		words += " " + holder + " holds it now."
	}
	return words + " Stop working on it, and leave what you found in a session_note; next_task gives you another."
}

// LostClaim words that a provisional claim did not hold.
func LostClaim(patterns []string, holder, host string, left time.Duration) string {
	names := model.Map(patterns, func(pattern string) string { return text.Name(pattern, text.NameWidth) })
	const words = "%s Your claim on %s is void: %s on %s claimed it first, and holds it for %s more. Tell the user."
	claimed, where := text.List(names, 4), text.Name(host, text.NameWidth)
	return fmt.Sprintf(words, model.Marker, claimed, holder, where, text.Span(left))
}
