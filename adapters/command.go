package adapters

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Shell is a language of command lines.
type Shell int

// The shells in which agents run hooks.
const (
	ShellPOSIX Shell = iota // on Windows, Git Bash
	ShellCmd
	ShellPowerShell
)

// HookCommand returns the command line for one of an agent's hook events.
// onWindows is the shell that the agent uses there; elsewhere it is POSIX.
func (t Target) HookCommand(onWindows Shell, agent, event string) string {
	if t.GOOS != "windows" {
		onWindows = ShellPOSIX
	}
	return t.Command(onWindows, "hook", agent, event)
}

// Command returns a command line that runs the binary with plain words as
// arguments. If the binary is gone, it prints nothing and exits 0.
func (t Target) Command(shell Shell, words ...string) string {
	arguments := strings.Join(words, " ")
	onPath := !strings.ContainsAny(t.Binary, `/\`)
	switch shell {
	case ShellCmd:
		run := t.assignments(`set "%s=%s" && `, func(s string) string { return s }) + `"` + t.Binary + `" ` + arguments
		if onPath {
			return fmt.Sprintf("where /q %s || exit 0 & %s", t.Binary, run)
		}
		return fmt.Sprintf(`if exist "%s" %s`, t.Binary, run)
	case ShellPowerShell:
		return fmt.Sprintf("if (-not (Get-Command %[1]s -ErrorAction Ignore)) { exit 0 }; %[2]s& %[1]s %[3]s; exit $LASTEXITCODE",
			quotePowerShell(t.Binary), t.assignments("$env:%s = %s; ", quotePowerShell), arguments)
	default:
		binary := t.Binary
		if t.GOOS == "windows" {
			binary = strings.ReplaceAll(binary, `\`, "/")
		}
		binary = quotePOSIX(binary)
		missing := "test ! -x " + binary
		if onPath {
			missing = "! command -v " + binary + " >/dev/null"
		}
		return fmt.Sprintf("%s || %s%s %s", missing, t.assignments("%s=%s ", quotePOSIX), binary, arguments)
	}
}

// CommandArguments returns the arguments in a line that Target.Command made, for
// whatever target. The binary may have any name, so the line is known by its
// guard and its arguments.
func CommandArguments(line string) (arguments string, ours bool) {
	guards := []string{"test ! -x ", "! command -v ", `if exist "`, "where /q ", "if (-not (Get-Command '"}
	if !slices.ContainsFunc(guards, func(guard string) bool { return strings.HasPrefix(line, guard) }) {
		return "", false
	}
	words := strings.Fields(strings.TrimSuffix(line, "; exit $LASTEXITCODE"))
	if words[len(words)-1] == "statusline" {
		return "statusline", true
	}
	words = words[max(0, len(words)-3):] // hook AGENT EVENT
	return strings.Join(words, " "), words[0] == "hook"
}

func (t Target) assignments(format string, quote func(string) string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t.Vars)) {
		fmt.Fprintf(&text, format, name, quote(t.Vars[name]))
	}
	return text.String()
}

func quotePOSIX(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func quotePowerShell(word string) string { return "'" + strings.ReplaceAll(word, "'", "''") + "'" }
