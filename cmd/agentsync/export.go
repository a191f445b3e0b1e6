package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

func init() { register(groupSetup, newExport, newImport) }

func newExport(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "export",
		Short:   "Print the project's notes, tasks and messages as JSONL",
		Example: "  agentsync export > shop.jsonl",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			records, err := client.Call(cmd.Context(), a.client, api.Export, api.None{})
			for i := 0; err == nil && i < len(records); i++ {
				err = a.printJSON(records[i], "")
			}
			return err
		},
	}
}

func newImport(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "import [FILE]",
		Short:   "Add the notes, tasks and messages of an export to the project",
		Long:    "Add the notes, tasks and messages of an export to the project, from FILE or\nstandard input. Importing twice adds nothing, and one bad line stops it all.",
		Example: "  agentsync import shop.jsonl",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			name, content, err := a.readInput(cmd.Context(), optional(words))
			if err != nil {
				return err
			}
			records, err := readArchive(content)
			if err != nil {
				return fmt.Errorf("nothing was imported: %s, %w", name, err)
			}
			if len(records) == 0 {
				a.notice(name + " is empty")
			}
			return report(a, cmd, api.Import, records, func(result api.Imported) {
				count := func(kind model.Kind) string { return text.Count(result.Added[kind], string(kind)) }
				tasks := count(model.KindTask)
				if queued := result.Added[model.KindQueue]; queued > 0 {
					tasks += fmt.Sprintf(" (%d with a goal or a place in the queue)", queued)
				}
				a.page.Printf("Added %s, %s, %s and %s; %s here already.", count(model.KindNote), tasks,
					count(model.KindBinding), count(model.KindMessage), text.Count(result.Present, "record"))
			})
		},
	}
}

// readInput reads a file, or standard input for "" and "-".
func (a *app) readInput(ctx context.Context, path string) (name string, content []byte, err error) {
	name, input := "standard input", a.stdin
	if path == "" && isTerminal(a.stdin) {
		return "", nil, api.UsageError("name a file, or pipe one in")
	} else if path != "" && path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, err
		}
		defer file.Close()
		name, input = path, file
	}
	content, err = readAll(ctx, input, maxArchive+1)
	return name, content, err
}
