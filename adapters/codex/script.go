package codex

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// script is a call of the tool exec, whose JavaScript calls the shell tools. A rollout that is
// not paginated has only its source and what it chose to print, so a result counts only if it
// can be told whose it is.
type script struct {
	Uses    []shellUse `json:"uses"`
	InOrder bool       `json:"in_order,omitempty"`
	// PrintsStatus is true if the source reads a result's exit_code, which it may then print in words.
	PrintsStatus bool `json:"prints_status,omitempty"`
	// OnlyOutput is true if it prints only commands' own output, which may look like a result.
	OnlyOutput bool     `json:"only_output,omitempty"`
	Results    []result `json:"results,omitempty"` // those printed so far
	// Cell is the handle by which the tool wait reaches a script that goes on running.
	Cell string `json:"cell,omitempty"`
}

// shellUse is a script's call of a shell tool. A command that is computed has no Line.
type shellUse struct {
	Command model.Command `json:"command,omitzero"`
	Polls   bool          `json:"polls,omitempty"`
	Session string        `json:"session,omitempty"` // what it polls, unless that is computed
}

// parseScript returns nil for a script that calls no shell tool.
func parseScript(id, source, cwd string) *script {
	if !strings.Contains(source, "_command") && !strings.Contains(source, "write_stdin") {
		return nil
	}
	t := tokenize(source)
	sc := &script{InOrder: t.printsInOrder(), PrintsStatus: slices.Contains(t, "exit_code") || strings.Contains(source, ".exit_code}")}
	sc.OnlyOutput = t.printsOnly("output")
	for i := range t {
		if !t.has(i, "tools", ".") || t.at(i+3) != "(" {
			continue
		}
		values := func(names ...string) []string {
			if found := t.values(t.property(i+4, names...), i); len(found) > 0 {
				return found
			}
			return []string{""}
		}
		switch t[i+2] {
		case "write_stdin":
			for _, session := range values("session_id") {
				sc.Uses = append(sc.Uses, shellUse{Polls: true, Session: session})
			}
		case "exec_command", "shell_command":
			sc.PrintsStatus = sc.PrintsStatus || t[i+2] == "shell_command" // its result is text
			dir := cmp.Or(recorded.Path(cwd, values("workdir")[0]), cwd)
			for _, line := range values("cmd", "command") {
				if len(proposedEdits(line, dir)) > 0 {
					line = ""
				}
				sc.Uses = append(sc.Uses, shellUse{Command: model.Command{CallID: id + "/" + strconv.Itoa(len(sc.Uses)), Line: line, Cwd: dir}})
			}
		}
	}
	if len(sc.Uses) == 0 {
		return nil
	}
	return sc
}

// commands lists those that could be read.
func (sc *script) commands() []model.Command {
	return model.FilterMap(sc.Uses, func(use shellUse) (model.Command, bool) {
		return use.Command, use.Command.Line != ""
	})
}

// mostCells bounds the scripts that are remembered as still running.
const mostCells = 16

// finishScript takes what a script printed, in its own output or in that of a wait for it.
func (s step) finishScript(sc *script, output gjson.Result) {
	blocks := model.Map(output.Array(), func(b gjson.Result) string { return cmp.Or(b.Str, b.Get("text").Str) })
	header, printed, hasHeader := strings.Cut(strings.Join(blocks, "\n"), "\nOutput:\n")
	if !hasHeader {
		header, printed = "", header
	}
	sc.Results = append(sc.Results, sc.resultsIn(printed)...)
	if cell, running := strings.CutPrefix(header, "Script running with cell ID "); running {
		if sc.Cell == "" {
			for i, use := range sc.Uses {
				if sc.Uses[i].Command.Background = true; use.Command.Line != "" {
					s.addCommand(sc.Uses[i].Command)
				}
			}
		}
		sc.Cell, _, _ = strings.Cut(cell, "\n")
		s.takeCell(sc.Cell)
		s.Cells = append(s.Cells[max(len(s.Cells)-mostCells+1, 0):], sc)
		return
	}
	for i, r := range sc.resultsByUse(printed, strings.HasPrefix(header, "Script completed")) {
		if use := sc.Uses[i]; use.Polls {
			s.finishJob(use.Session, r)
		} else if use.Command.Line != "" {
			s.finishCommand(use.Command, r)
		}
	}
}

// takeCell forgets the running script with a handle, and returns it or nil.
func (s step) takeCell(cell string) *script {
	sc, _ := model.Extract(&s.Cells, func(sc *script) bool { return sc != nil && sc.Cell == cell })
	return sc
}

// resultsByUse gives each use its result, which is empty where that cannot be told.
func (sc *script) resultsByUse(printed string, completed bool) []result {
	byUse, results := make([]result, len(sc.Uses)), sc.Results
	isOneProcess := len(byUse) > 0 && !slices.ContainsFunc(sc.Uses[1:], func(use shellUse) bool {
		return !use.Polls || use.Session != sc.Uses[0].Session
	})
	switch {
	case isOneProcess && len(results) > 0:
		byUse[0] = results[len(results)-1]
	case isOneProcess:
		byUse[0].Output = printed
	case len(results) != len(byUse):
	case sc.InOrder:
		copy(byUse, results)
		sc.followPolls(byUse)
	case completed && !slices.ContainsFunc(results, func(r result) bool { return r.Status != results[0].Status }):
		for i := range byUse {
			byUse[i].Status = results[0].Status
		}
	}
	return byUse
}

// followPolls gives a computed session to the only process that the script has left running.
func (sc *script) followPolls(results []result) {
	var running []string
	for i, use := range sc.Uses {
		if !use.Polls && results[i].Session != "" {
			running = append(running, results[i].Session)
		} else if use.Polls && use.Session == "" && len(running) == 1 {
			if sc.Uses[i].Session = running[0]; results[i].Status != "" {
				running = nil
			}
		}
	}
}

// statusInWords matches a line such as "exit_code=1" or "Exit code: 0".
var statusInWords = regexp.MustCompile(`(?im)^\W{0,3}exit(?:[ _]?(?:code|status))?["=: ]+(-?\d+)\W*$`)

// resultsIn finds the shell tools' results in what a script printed.
func (sc *script) resultsIn(printed string) (results []result) {
	for rest := printed; rest != "" && !sc.OnlyOutput; _, rest, _ = strings.Cut(rest, "\n") {
		if rest[0] != '{' && rest[0] != '[' {
			continue
		}
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(rest)).Decode(&value) == nil {
			results, rest = appendResults(results, gjson.ParseBytes(value), 3), rest[len(value):]
		}
	}
	if len(results) > 0 || !sc.PrintsStatus {
		return results
	}
	matches := statusInWords.FindAllStringSubmatch(printed, len(sc.Uses)+1)
	if len(matches) > len(sc.Uses) { // a command printed such a line itself
		return nil
	}
	for _, match := range matches {
		results = append(results, result{Status: match[1]})
	}
	if len(results) == 1 {
		results[0].Output = recorded.Tail(printed)
	}
	return results
}

// appendResults looks for results in a value, down to a depth.
func appendResults(results []result, value gjson.Result, depth int) []result {
	status, session := value.Get("exit_code"), value.Get("session_id")
	if output := value.Get("output"); output.Exists() && (status.Type == gjson.Number || session.Type == gjson.Number) {
		if status.Type == gjson.Number {
			return append(results, result{Status: status.Raw, Output: recorded.Tail(output.Str)})
		}
		return append(results, result{Session: session.Raw})
	}
	if depth > 0 && (value.IsArray() || value.IsObject()) {
		for _, inner := range value.ForEach {
			results = appendResults(results, inner, depth-1)
		}
	}
	return results
}
