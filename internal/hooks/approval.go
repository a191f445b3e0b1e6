package hooks

import (
	"crypto/rand"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/shell"
	"agentsync/internal/text"
)

// approvalLife is how long an agent's prompt may wait for the person.
const approvalLife = 12 * time.Hour

// sharingCommands say what each command lets out.
var sharingCommands = map[string]string{
	"join":   "sends this project's work to a hub",
	"share":  "changes what others can read of this project",
	"link":   "sends this project's work to another machine",
	"invite": "makes a token that lets another machine read what is shared",
}

// setsJoinVariable matches a line that makes any command join, if that starts the node.
var setsJoinVariable = regexp.MustCompile(`(^|[\s;&|(:])AGENTSYNC_JOIN\s*=`)

// sharingCalls names the commands in a line that would let something leave.
func sharingCalls(line string) (commands []string) {
	harmless := func(word string) bool {
		return slices.Contains([]string{"--dry-run", "--list", "--remove", "--help", "-h"}, word)
	}
	calls := shell.Calls(runtime.GOOS, line, "", "agentsync")
	for _, call := range calls {
		command := subcommandOf(call.Args)
		if sharingCommands[command] != "" && !slices.ContainsFunc(call.Args, harmless) {
			commands = append(commands, command)
		}
	}
	if len(commands) == 0 && len(calls) > 0 && setsJoinVariable.MatchString(line) {
		return []string{"join"}
	}
	return commands
}

func subcommandOf(args []string) string {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || args[i-1] != "--project") {
			return arg
		}
	}
	return ""
}

// guardSharing leaves a command that shares to the person: by the agent's own prompt, or else by refusing.
// The answer is empty for any other call.
//
// No hook says how a prompt was answered. So the question puts a one-time code into the call that it is
// about, and the command gets the code only if the person lets that very call run.
func (s *Service) guardSharing(h *hook) adapters.HookAnswer {
	if h.Phase != adapters.PhaseBeforeTool {
		return adapters.HookAnswer{}
	}
	commands := sharingCalls(h.Command)
	if len(commands) == 0 {
		return adapters.HookAnswer{}
	}
	var effects []string
	for _, command := range commands {
		effects = model.Union(effects, "`agentsync "+command+"` "+sharingCommands[command]+".")
	}
	words := model.Marker + " " + strings.Join(effects, " ")
	if h.CanAsk {
		code := rand.Text()
		err := s.approvals.Set(text.Hash(code), commands)
		if s.env.Report(err); err == nil {
			return adapters.HookAnswer{Question: words, Approval: code}
		}
	}
	if h.CanRefuse {
		return adapters.HookAnswer{Refusal: words + " It was not run. " + api.PersonDecides}
	}
	return adapters.HookAnswer{} // the command refuses by itself
}

// SpendApproval reports whether the person let an agent run a command. It says so once for each run.
func (s *Service) SpendApproval(_ *service.Call, args api.ApprovalArgs) (bool, error) {
	s.approvalsMu.Lock()
	defer s.approvalsMu.Unlock()
	key := text.Hash(args.Code)
	commands, _ := s.approvals.Get(key)
	i := slices.Index(commands, args.Command)
	if i < 0 {
		return false, nil
	}
	return true, s.approvals.Set(key, slices.Delete(commands, i, i+1))
}
