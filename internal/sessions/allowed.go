package sessions

import (
	"runtime"
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/shells"
	"agentsync/internal/model"
	"agentsync/internal/proc"
	"agentsync/internal/shell"
)

// waitingCommand is a command for which a session has asked permission.
type waitingCommand struct {
	ref  string
	call toolCall
	// isUnique says that no other session has begun the same command.
	isUnique bool
}

// endAllowedWaits ends each wait whose command is now running. Some agents have no hook for the person's answer.
func (s *Service) endAllowedWaits() {
	var taken []int // of two calls with the same command, a process answers for one
	for _, waiting := range s.waitingCommands() {
		shows := showsCommand(waiting.call.Command)
		runsIt := func(pid int) bool {
			return !slices.Contains(waiting.call.earlier, pid) && !slices.Contains(taken, pid) &&
				shows(proc.Arguments(pid)) && s.isStartedBy(pid, waiting)
		}
		if own := model.Filter(proc.All(), runsIt); len(own) > 0 {
			taken = append(taken, own...)
			s.endWait(waiting, own)
		}
	}
}

func (s *Service) waitingCommands() (all []waitingCommand) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ref, kept := range s.byRef {
		for _, call := range kept.calls.waiting {
			if call.Command == "" || call.Question != "" {
				continue
			}
			isSame := func(other toolCall) bool { return other.Command == call.Command }
			waiting := waitingCommand{ref, call, true}
			for _, other := range s.byRef {
				waiting.isUnique = waiting.isUnique && (other == kept || !slices.ContainsFunc(other.calls.announced, isSame))
			}
			all = append(all, waiting)
		}
	}
	return all
}

// showsCommand returns a test of whether a process runs a command line. A shell may give its own
// place to the line's last command, and that may be a script, which its interpreter names by its path.
func showsCommand(line string) func(arguments []string) bool {
	last := line
	if calls := shell.Calls(runtime.GOOS, line, "", ""); len(calls) > 0 {
		call := calls[len(calls)-1]
		last = call.Program + " " + strings.Join(call.Args, " ")
	}
	return func(arguments []string) bool {
		shown := unquoted(strings.Join(arguments, " "))
		return strings.Contains(shown, unquoted(line)) ||
			strings.Contains(shown, unquoted(last)) || strings.Contains(shown, "/"+unquoted(last)[1:])
	}
}

// unquoted makes a command line comparable with the arguments that a shell has made of it. It matches whole words only.
func unquoted(line string) string {
	isGap := func(r rune) bool { return strings.ContainsRune(" \t\n\"'\\;", r) }
	return " " + strings.Join(strings.FieldsFunc(line, isGap), " ") + " "
}

// isStartedBy goes by the session that a process's variables name, or else by their having any agent's mark.
func (s *Service) isStartedBy(pid int, waiting waitingCommand) bool {
	vars := map[string]string{}
	for _, pair := range proc.Environ(pid) {
		name, value, _ := strings.Cut(pair, "=")
		vars[name] = value
	}
	agent := s.AgentOf(waiting.ref)
	if identifier, ok := agent.Adapter.(adapters.Identifier); ok {
		if id, known := identifier.Identify(adapters.Caller{Vars: vars}); known {
			return model.Ref(agent.Name, id) == waiting.ref
		}
	}
	return waiting.isUnique && slices.ContainsFunc(shells.Marks(false), func(mark string) bool { return vars[mark] != "" })
}

func (s *Service) endWait(waiting waitingCommand, processes []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.byRef[waiting.ref]
	isThat := func(call toolCall) bool {
		return call.Command == waiting.call.Command && call.Since.Equal(waiting.call.Since)
	}
	if kept != nil && slices.ContainsFunc(kept.calls.waiting, isThat) {
		kept.calls.waiting = slices.DeleteFunc(kept.calls.waiting, isThat)
		for i, call := range kept.calls.waiting {
			kept.calls.waiting[i].earlier = slices.Concat(call.earlier, processes)
		}
		kept.evidence.enter(adapters.PhaseAnswered, time.Now())
	}
}
