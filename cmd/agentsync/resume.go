package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/proc"
	"agentsync/internal/text"
)

func init() { register(groupHandoffs, newResume) }

func newResume(a *app) *cobra.Command {
	var args api.ResumeArgs
	cmd := &cobra.Command{
		Use:   "resume [TASK|REF]",
		Short: "Continue a task or a session, in any agent",
		Long: `Print the brief of a task or a session, or with --in start an agent on it. The
session that gets the brief joins the task, and takes over its predecessor's
changes and claims. With --json, nothing is started.`,
		Example:           "  agentsync resume checkout --in AGENT\n  agentsync resume 2 --budget small",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeWork,
		RunE: a.withRef(func(cmd *cobra.Command, ref string) error {
			args.Ref = ref
			return a.resume(cmd, args)
		}),
	}
	briefFlags(cmd, &args.BriefArgs)
	cmd.Flags().StringVar(&args.In, "in", "", "start this `AGENT` with the brief as its first prompt")
	cmd.Flags().BoolVar(&args.Apply, "apply", false, "write another host's work, committed or not, into this work tree")
	_ = cmd.RegisterFlagCompletionFunc("in", completeAgents)
	return cmd
}

func (a *app) resume(cmd *cobra.Command, args api.ResumeArgs) error {
	call := client.Call[api.ResumeArgs, api.Resumption]
	if args.Apply {
		call = client.Write
	}
	resumed, err := call(cmd.Context(), a.client, api.Resume, args)
	if err = cmp.Or(err, cmd.Context().Err()); err != nil { // after an interrupt no agent is started
		return err
	}
	if a.json {
		return a.printJSON(resumed, "  ")
	}
	if resumed.Reopen != nil {
		reopen := commandLine(resumed.Vars, resumed.Reopen)
		a.notice("the agent can also reopen that session itself, with all its context: `" + reopen + "`")
	}
	if resumed.Launch == nil {
		a.page.Brief(resumed.Brief)
		if resumed.Successor == "" {
			a.notice("the session that you paste this into takes the work over; --in AGENT starts one")
		}
		return nil
	}
	arguments := resumed.Launch
	if resumed.Reopen != nil && a.interactive() && a.confirm(cmd, "Do that, rather than start afresh from the brief?") {
		arguments = resumed.Reopen
	} else if err := cmd.Context().Err(); err != nil {
		return err
	}
	for name, value := range resumed.Vars {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return a.launch(resumed.Dir, arguments)
}

func (a *app) launch(dir string, arguments []string) error {
	direct := proc.WithoutShim(runtime.GOOS, arguments)
	program, err := exec.LookPath(direct[0])
	if err != nil {
		return fmt.Errorf("cannot start %s: it is not installed, or not on the PATH", direct[0])
	}
	a.notice(fmt.Sprintf("starting %s in %s", arguments[0], dir))
	return runInstead(dir, program, direct)
}

func commandLine(vars map[string]string, arguments []string) string {
	var words []string
	for name, value := range vars {
		words = append(words, name+"="+text.ShellWord(value))
	}
	for _, argument := range arguments {
		words = append(words, text.ShellWord(argument))
	}
	return strings.Join(words, " ")
}
