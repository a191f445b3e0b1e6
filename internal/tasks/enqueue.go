package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
	"agentsync/kv"
)

// entryFor returns a task's entry with what a request adds to it. The caller holds mu.
func (s *Service) entryFor(project string, task api.Task, args api.TaskArgs) (model.QueueEntry, error) {
	entries := s.Entries(project)
	entry := entries[task.ID]
	entry.Task, entry.Goal = task.ID, cmp.Or(strings.TrimSpace(args.Goal), entry.Goal)
	entry.After = slices.Clone(entry.After)
	for _, typed := range args.After {
		if model.TaskID(typed) == task.ID {
			return entry, fmt.Errorf("not queued: %s cannot come after itself", quoted(task.Name))
		}
		earlier, err := s.Find(project, typed)
		if err != nil {
			return entry, fmt.Errorf("not queued: %w", err)
		}
		entry.After = model.Union(entry.After, earlier.ID)
	}
	if args.Queues() && entry.Number == 0 {
		for _, other := range entries {
			entry.Number = max(entry.Number, other.Number)
		}
		entry.Number++
	}
	if err := entry.Check(); err != nil {
		return entry, api.UsageError(err.Error())
	}
	if err := s.CheckCycles(project, []model.QueueEntry{entry}, map[string]string{task.ID: task.Name}); err != nil {
		return entry, fmt.Errorf("not queued: %w", err)
	}
	return entry, nil
}

// CheckCycles fails if any of some entries would come after itself. Names are those of new tasks, by id.
func (b Board) CheckCycles(project string, added []model.QueueEntry, names map[string]string) error {
	entries := b.Entries(project)
	for _, entry := range added {
		entries[entry.Task] = entry
	}
	for _, entry := range added {
		cycle := pathTo(entry.Task, entry.Task, entries, map[string]bool{})
		if cycle == nil {
			continue
		}
		for i, id := range cycle {
			task, _ := kv.Tasks.Get(b.view, project, id)
			cycle[i] = quoted(cmp.Or(names[id], task.Value.Name, id))
		}
		return fmt.Errorf("the tasks make a cycle: %s", text.Cut(strings.Join(cycle, " after "), 1000))
	}
	return nil
}

// pathTo follows After from one task to another, and is nil if it does not get there.
func pathTo(from, to string, entries map[string]model.QueueEntry, seen map[string]bool) []string {
	seen[from] = true
	for _, next := range entries[from].After {
		if next == to {
			return []string{from, to}
		}
		if seen[next] {
			continue
		}
		if rest := pathTo(next, to, entries, seen); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}

func quoted(name string) string { return text.Inline(name, model.MaxTaskName) }

func event(by string, task api.Task, action string) model.Draft {
	return model.NewDraft(model.TaskEvent{Session: by, Task: task.Name, Action: action})
}

// eraseStrayGoals removes the goals that this host gave to tasks which another removed without knowing of them.
func (s *Service) eraseStrayGoals(project string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var drafts []model.Draft
	for _, entry := range kv.Queue.Where(s.view, project, func(entry model.QueueEntry) bool { return entry.Goal != "" }) {
		if task, _ := kv.Tasks.Get(s.view, project, entry.Value.Task); entry.Own && task.Value.Removed {
			drafts = append(drafts, kv.Queue.Put(model.QueueEntry{Task: entry.Value.Task, Removed: true}))
		}
	}
	return s.env.Bus.Publish(project, drafts...)
}
