package main

import (
	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/text"
)

func init() { register(groupHandoffs, newTask) }

func newTask(a *app) *cobra.Command {
	task := &cobra.Command{
		Use: "task", Short: "Queue work, or bind sessions into one piece of it", Example: "  agentsync task add checkout 1 2",
	}
	return parent(task, newTaskAdd(a), newTaskList(a), newTaskNext(a),
		taskCommand(a, api.ShowTask, a.page.TaskDetail, &cobra.Command{
			Use: "show [NAME]", Short: "Show a task's timeline, notes, files and commits",
			Example: "  agentsync task show checkout", Args: cobra.MaximumNArgs(1),
		}),
		taskCommand(a, api.FinishTask, a.page.TaskChanged, &cobra.Command{
			Use: "done [NAME]", Short: "Mark a task as done", Example: "  agentsync task done checkout", Args: cobra.MaximumNArgs(1),
		}),
		taskCommand(a, api.RemoveTask, a.page.TaskChanged, &cobra.Command{
			Use: "remove NAME [REF...]", Short: "Remove a task, or take sessions out of it",
			Example: "  agentsync task remove checkout", Args: cobra.MinimumNArgs(1),
		}),
	)
}

func newTaskAdd(a *app) *cobra.Command {
	var args api.TaskArgs
	cmd := taskCommand(a, api.AddTask, a.page.TaskChanged, &cobra.Command{
		Use: "add NAME [REF...]", Short: "Add or reopen a task, and bind sessions to it or queue it",
		Example: "  agentsync task add checkout 1 2\n  agentsync task add invoice --after checkout --goal 'Show VAT on the invoice'",
		Args:    cobra.MinimumNArgs(1),
	})
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		args.Name, args.Refs = words[0], words[1:]
		return report(a, cmd, api.AddTask, args, a.page.TaskChanged)
	}
	cmd.Flags().BoolVar(&args.Queue, "queue", false, "put it in the queue, and do not bind the caller")
	cmd.Flags().StringVar(&args.Goal, "goal", "", "the `TEXT` with which its brief starts")
	cmd.Flags().StringArrayVar(&args.After, "after", nil, "queue it to start once this `TASK` is done; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("after", a.completeTasks)
	return cmd
}

func newTaskList(a *app) *cobra.Command {
	var args api.TaskListArgs
	cmd := &cobra.Command{
		Use: "list", Short: "List tasks, the open ones first", Example: "  agentsync task list", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return report(a, cmd, api.Tasks, args, func(list api.TaskList) {
				if args.Ready && len(list.Tasks) == 0 {
					a.page.Printf("No task is ready. `agentsync task list` shows what is held and what waits.")
					return
				}
				a.page.Tasks(list)
			})
		},
	}
	cmd.Flags().BoolVar(&args.Ready, "ready", false, "only those that can start, the oldest first")
	return cmd
}

func newTaskNext(a *app) *cobra.Command {
	var args api.NextTaskArgs
	cmd := &cobra.Command{
		Use: "next", Short: "Take the oldest ready task, and print its brief",
		Long: "Take the oldest ready task, and print its brief. Outside a session you hold the\n" +
			"task yourself, until a new session is given that brief.",
		Example: "  agentsync task next\n  agentsync task next --session 2", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return report(a, cmd, api.NextTask, args, a.page.Assignment)
		},
	}
	a.refFlag(cmd, &args.Session, "session", "take it for this `REF`, a session on this host")
	cmd.Flags().StringVar(&args.Budget, "budget", "standard", "the budget `B` of the brief, in the forms that brief takes")
	return cmd
}

// taskCommand completes a command that takes a task's name and then refs.
func taskCommand[R any](a *app, op api.Op[api.TaskArgs, R], asText func(R), cmd *cobra.Command) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		return report(a, cmd, op, api.TaskArgs{Name: optional(words), Refs: words[min(len(words), 1):]}, asText)
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, words []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(words) == 0 {
			return a.completeTasks(cmd, words, typed)
		}
		return a.completeRefs(cmd, words, typed)
	}
	return cmd
}

func (a *app) completeTasks(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	if a.connect() == nil {
		a.client.Notice, a.client.Progress = nil, nil
		list, _ := client.Call(cmd.Context(), a.client, api.Tasks, api.TaskListArgs{})
		for _, task := range list.Tasks {
			names = append(names, text.Plain(task.Name))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeWork offers tasks and then sessions.
func (a *app) completeWork(cmd *cobra.Command, words []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	tasks, _ := a.completeTasks(cmd, words, typed)
	refs, directive := a.completeRefs(cmd, words, typed)
	return append(tasks, refs...), directive
}
