package kv

import (
	"cmp"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// WaitsFor words a project's open waits, by the session that waits.
func (v *View) WaitsFor(project string) map[string][]string {
	bySession := map[string][]string{}
	for _, wait := range Waits.Values(v, project) {
		bySession[wait.Session] = append(bySession[wait.Session], v.DescribeWait(project, wait))
	}
	return bySession
}

// DescribeWait completes "waits for".
func (v *View) DescribeWait(project string, wait model.Wait) string {
	switch wait.Kind {
	case model.WaitTask:
		if task, known := Tasks.Get(v, project, wait.Subject); known {
			return "the task " + text.Inline(task.Value.Name, 60)
		}
		return "a task"
	case model.WaitReady:
		return "a task to be ready"
	case model.WaitIdle:
		return text.Line(model.ShortRef(wait.Subject), 60) + " to be idle"
	case model.WaitLanded:
		return "the work on " + text.Inline(cmp.Or(wait.Name, wait.Subject), 60) + " to land"
	case model.WaitFree:
		return text.Inline(wait.Name, 100) + " to be free"
	case model.WaitReply:
		return "a reply to " + text.Line(wait.Subject, 40)
	}
	return text.Inline(string(wait.Kind), 40)
}
