package main

import (
	"unicode/utf8"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/model"
)

func init() { register(groupHandoffs, newContext) }

func newContext(a *app) *cobra.Command {
	var args api.NoteArgs
	cmd := &cobra.Command{
		Use:   "context",
		Short: "Record or list decisions, dead ends, constraints and to-dos",
		Long: `Record notes, or with none given list them. A note is pinned to the briefs of the
session that records it and of its task; with neither, to all the project's briefs.`,
		Example: "  agentsync context --dead-end 'floats round the total wrongly'\n  agentsync context\n  agentsync context done 4be1",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(args.Notes) == 0 {
				return report(a, cmd, api.Notes, args, a.page.Notes)
			}
			return report(a, cmd, api.AddNotes, args, func(list api.NoteList) { a.page.NotesChanged("Recorded", list) })
		},
	}
	for kind, usage := range map[model.NoteKind]string{
		model.NoteDecision:   "record as `TEXT` what was decided, and why",
		model.NoteDeadEnd:    "record as `TEXT` what was tried and failed",
		model.NoteConstraint: "record as `TEXT` what must hold",
		model.NoteTodo:       "record as `TEXT` what remains to do",
	} {
		cmd.Flags().Func(string(kind), usage, func(words string) error {
			if !utf8.ValidString(words) {
				return api.UsageError("the note is not UTF-8 text")
			} else if len(words) > 2 && words[:2] == "--" && cmd.Flags().Lookup(words[2:]) != nil {
				return api.UsageError("the note's text is missing")
			}
			args.Notes = append(args.Notes, model.Note{Kind: kind, Text: words})
			return nil
		})
	}
	a.refFlag(cmd, &args.Session, "session", "the notes of this `REF`")
	cmd.Flags().StringVar(&args.Task, "task", "", "the notes of the task with this `NAME`")
	_ = cmd.RegisterFlagCompletionFunc("task", a.completeTasks)
	cmd.AddCommand(
		newCloseNotes(a, "done", "Tick notes off, which takes them out of briefs", "Ticked off"),
		newCloseNotes(a, "remove", "Remove notes", "Removed"),
	)
	return cmd
}

func newCloseNotes(a *app, name, short, confirmation string) *cobra.Command {
	return &cobra.Command{
		Use:     name + " ID...",
		Short:   short,
		Example: "  agentsync context " + name + " 4be1",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			args := api.CloseNotesArgs{IDs: ids, Remove: name == "remove"}
			return report(a, cmd, api.CloseNotes, args, func(list api.NoteList) { a.page.NotesChanged(confirmation, list) })
		},
	}
}
