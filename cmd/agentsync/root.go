package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/self"
)

// The groups of the help text.
const (
	groupLook      = "Look"
	groupConflicts = "Conflicts"
	groupLanding   = "Landing"
	groupMessages  = "Messages"
	groupHandoffs  = "Handoffs"
	groupSetup     = "Set-up"
	groupTeams     = "Teams"
)

var commands = map[string][]func(*app) *cobra.Command{}

// register adds commands to a group. Each command's file calls it from init.
func register(group string, constructors ...func(*app) *cobra.Command) {
	commands[group] = append(commands[group], constructors...)
}

func newRoot(a *app) *cobra.Command {
	var args api.ListArgs
	root := &cobra.Command{
		Use:   "agentsync",
		Short: "Conflict alerts, messages and handoffs between coding agents",
		Long: `Lets coding agents warn, message and hand over to each other, from what they
already write to disk. Without a command, it shows this project's sessions.`,
		Example: `  agentsync demo       see it work, with no agent installed
  agentsync install    wire it into your agents
  agentsync --all      the sessions of every project`,
		Version:       self.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkFlags(cmd); err != nil {
				return err
			}
			a.running = true
			if err := a.connect(); err != nil {
				return err
			}
			a.refreshCopy()
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return report(a, cmd, api.Overview, args, a.page.FirstScreen)
		},
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("agentsync {{.Version}}\n")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	root.PersistentFlags().StringVar(&a.project, "project", "", "act on the project at this `PATH|NAME`")
	rowFlags(root, &args)
	for _, group := range []string{groupLook, groupConflicts, groupLanding, groupMessages, groupHandoffs, groupSetup, groupTeams} {
		root.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
		for _, construct := range commands[group] {
			command := construct(a)
			command.GroupID = group
			root.AddCommand(command)
		}
	}
	addBuiltins(root)
	return root
}

// addBuiltins adds cobra's own commands, which by default take a wrong word for a success.
func addBuiltins(root *cobra.Command) {
	root.SetHelpCommandGroupID(groupSetup)
	root.SetCompletionCommandGroupID(groupSetup)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example = "  agentsync help resume"
			command.Args = func(_ *cobra.Command, words []string) error {
				if _, rest, err := root.Find(words); err != nil || len(rest) > 0 {
					return fmt.Errorf("there is no command %q", strings.Join(words, " "))
				}
				return nil
			}
		case "completion":
			shells := command.Commands()
			command.ResetCommands()
			parent(command, shells...).Example = "  source <(agentsync completion bash)"
			for _, shell := range shells {
				shell.Example = "  agentsync completion " + shell.Name()
			}
		}
	}
}

func rowFlags(cmd *cobra.Command, args *api.ListArgs) {
	cmd.Flags().IntVar(&args.Limit, "limit", 0, fmt.Sprintf("show `N` sessions (default %d)", api.DefaultRows))
	cmd.Flags().BoolVar(&args.All, "all", false, "every project, and no limit")
}

// mayBeEmpty annotates a flag for which an empty value has a meaning.
const mayBeEmpty = "may be empty"

// checkFlags catches what the parser lets through: a flag that took the next
// flag as its value, an empty value, and flags that exclude each other.
func checkFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		_, emptyAllowed := flag.Annotations[mayBeEmpty]
		switch value := flag.Value.String(); {
		case flag.Value.Type() != "string" && flag.Name != "limit":
		case value == "" && !emptyAllowed || strings.HasPrefix(value, "--") && cmd.Flags().Lookup(value[2:]) != nil:
			err = fmt.Errorf("--%s needs a value", flag.Name)
		case flag.Name == "limit" && (value == "0" || value[0] == '-'):
			err = fmt.Errorf("--limit must be 1 or more, not %s", value)
		}
	})
	if err != nil {
		return err
	}
	return cmd.ValidateFlagGroups()
}

// parent makes a command that only holds others, and fails if none is named.
func parent(command *cobra.Command, children ...*cobra.Command) *cobra.Command {
	command.AddCommand(children...)
	command.Args = cobra.NoArgs
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		names := model.Map(children, func(child *cobra.Command) string { return child.Name() })
		return api.Usagef("%s needs one of: %s", cmd.Name(), strings.Join(names, ", "))
	}
	return command
}
