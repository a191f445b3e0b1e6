package tasks

import (
	"fmt"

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
