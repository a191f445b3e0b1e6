package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"agentsync/adapters"
	"agentsync/internal/proc"
	"agentsync/internal/rpc"
	"agentsync/internal/text"
)

const proofTimeout = 30 * time.Second

var errDisabled = errors.New("it is switched off")

// prove runs each of an agent's hooks and servers. A hook's payload is only echoed, so no session is touched.
func (e *examination) prove(in Installer, status Status) {
	entries, err := in.Entries(status)
	if err != nil {
		e.add(
			Check{Area: status.Agent, Status: Faulty, Summary: "its settings could not be read", Detail: err.Error(), reason: err.Error()},
		)
		return
	}
	failures := make([]error, len(entries))
	var running errgroup.Group
	running.SetLimit(4)
	for i, entry := range entries {
		running.Go(func() error {
			failures[i] = run(e.ctx, entry)
			return failures[i]
		})
	}
	if running.Wait() == nil {
		e.add(provenCheck(status, entries))
		return
	}
	reported := map[adapters.Purpose]bool{} // an agent's hooks mostly fail for one reason
	for i, entry := range entries {
		if failures[i] != nil && !reported[entry.Purpose] {
			reported[entry.Purpose] = true
			e.add(failedCheck(status, entry, failures[i]))
		}
	}
}

func provenCheck(status Status, entries []Entry) Check {
	if status.HooksOff != "" {
		return Check{
			Area: status.Agent, Status: Faulty, Summary: "its settings switch all hooks off, so it gets no alerts",
			Remedy: "remove " + status.HooksOff + " from them",
		}
	}
	if !status.Installed {
		return Check{
			Area:    status.Agent,
			Status:  Healthy,
			Summary: "wired by the plugin, whose agentsync on PATH answered; alerts arrive " + status.Alerts,
		}
	}
	hooks := len(slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Purpose != adapters.PurposeHooks }))
	answered := "the MCP server"
	if hooks > 0 {
		answered = text.Count(hooks, "hook") + " and " + answered
	}
	return Check{Area: status.Agent, Status: Healthy, Summary: "wired; alerts arrive " + status.Alerts + " (" + answered + " answered)"}
}

func failedCheck(status Status, entry Entry, failure error) Check {
	check := Check{Area: status.Agent, Status: Faulty, Summary: "its MCP server does not answer", reason: failure.Error()}
	check.Detail = fmt.Sprintf("%s: %s: %v", entry.Path, cmp.Or(entry.Line, strings.Join(entry.Words, " ")), failure)
	if entry.Purpose == adapters.PurposeHooks {
		check.Summary = "`" + entry.Arguments + "` does not reach the node"
	}
	switch {
	case !status.Installed:
		check.Remedy = "put agentsync on PATH, or run `agentsync install --agent " + status.Agent + "`"
	case errors.Is(failure, errDisabled):
		check.Remedy = "enable the agentsync server in that file"
	case errors.Is(failure, exec.ErrNotFound):
		check.Remedy = "put that program on PATH"
	case errors.Is(failure, os.ErrPermission):
		check.Remedy = "make that file executable"
	case os.Getenv("AGENTSYNC_NO_HOOKS") != "" && entry.Purpose == adapters.PurposeHooks:
		check.Remedy = "unset AGENTSYNC_NO_HOOKS"
	default:
		check.Remedy = "remove what you added to that entry, or run `agentsync uninstall --agent " + status.Agent + "` and install again"
	}
	return check
}

func run(ctx context.Context, entry Entry) error {
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	if entry.Disabled {
		return errDisabled
	}
	probe := rpc.HookProbe + `"` + text.NewID() + `"}`
	var stderr bytes.Buffer
	cmd := command(ctx, entry, probe)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = entry.Dir, environment(entry), &stderr, time.Second
	var err error
	if entry.Purpose == adapters.PurposeServer {
		err = listTools(cmd)
	} else {
		err = echo(cmd, probe)
	}
	if err != nil && stderr.Len() > 0 {
		return fmt.Errorf("%w: %s", err, text.Line(stderr.String(), 200))
	}
	return err
}

func command(ctx context.Context, entry Entry, payload string) *exec.Cmd {
	if entry.Line == "" {
		words := proc.WithoutShim(runtime.GOOS, entry.Words)
		cmd := exec.CommandContext(ctx, words[0], words[1:]...)
		if entry.Purpose == adapters.PurposeHooks {
			cmd.Stdin = strings.NewReader(payload)
		}
		return cmd
	}
	shell, _ := adapters.CommandShell(entry.Line)
	if shell == adapters.ShellPOSIX && runtime.GOOS == "windows" { // the line for all shells
		shell = adapters.ShellPowerShell
	}
	return HookCommand(ctx, shell, entry.Line, payload)
}

func environment(entry Entry) []string {
	vars := os.Environ()
	if entry.Only != nil {
		passed := slices.Concat(
			entry.Only,
			strings.Fields("HOME LANG PATH SHELL TERM USER USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT TEMP"),
		)
		vars = slices.DeleteFunc(vars, func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return !slices.Contains(passed, strings.ToUpper(name))
		})
	}
	for name, value := range entry.Vars {
		vars = append(vars, name+"="+value)
	}
	return append(vars, "AGENTSYNC_HOOK_PATIENCE=10s") // the way is on trial, not its speed
}

func echo(cmd *exec.Cmd, probe string) error {
	printed, err := cmd.Output()
	if err == nil && strings.TrimSpace(string(printed)) != probe {
		return fmt.Errorf("it printed %q", text.Line(string(printed), 80))
	}
	return err
}

const toolsRequest = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
	`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"agentsync doctor","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`

func listTools(cmd *exec.Cmd) error {
	requests, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	responses, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, _ = io.WriteString(requests, toolsRequest) // a server that has left gives no tools
	listed := false
	for decoder := json.NewDecoder(responses); !listed; {
		var response json.RawMessage
		if decoder.Decode(&response) != nil {
			break
		}
		listed = gjson.GetBytes(response, "result.tools.#").Int() > 0
	}
	_ = requests.Close()
	if err := cmd.Wait(); !listed {
		return cmp.Or(err, errors.New("it listed no tools"))
	}
	return nil
}
