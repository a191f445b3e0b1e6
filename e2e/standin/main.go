// Standin takes the place of agentsync in tests of the adapters alone. Its
// hooks and its one MCP tool tell the model what the adapter made of each call,
// so the model's requests show both directions of every exchange.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/claude"
	"agentsync/adapters/codex"
	"agentsync/internal/model"
	"agentsync/internal/proc"
	"agentsync/internal/wire"
)

type object = map[string]any

func main() {
	env := adapters.Env{Home: os.Getenv("HOME")}
	agents := map[string]adapters.Adapter{"claude": claude.New(env), "codex": codex.New(env)}
	if os.Args[1] == "mcp" {
		serve(agents)
		return
	}
	output, err := hook(agents[os.Args[2]].(adapters.Hooker), os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(output.Stdout)
	fmt.Fprint(os.Stderr, output.Stderr)
	os.Exit(output.Exit)
}

func hook(hooker adapters.Hooker, name string) (adapters.HookOutput, error) {
	payload, _ := io.ReadAll(os.Stdin) // what is cut short fails to parse
	call := adapters.HookCall{Event: name, Payload: payload, Vars: wire.Vars()}
	event, err := hooker.ParseHook(call)
	if err != nil || !event.CanInform {
		return adapters.HookOutput{}, err
	}
	answer := adapters.HookAnswer{Context: fmt.Sprintf("%s %s in %s", model.Marker, event.Phase, event.Thread.Session)}
	for _, edit := range event.Edits {
		answer.Context += " of " + edit.Path
		if event.CanRefuse && strings.Contains(fmt.Sprint(edit.Patches), "forbidden") {
			return hooker.AnswerHook(call, adapters.HookAnswer{Refusal: model.Marker + " refused"}), nil
		}
	}
	if event.Phase == adapters.PhaseSleep {
		// A test that wants to wake the session makes this a named pipe.
		text, _ := os.ReadFile(os.Getenv("HOME") + "/wake")
		if answer.Context = string(text); len(text) == 0 {
			return adapters.HookOutput{}, nil
		}
	}
	return hooker.AnswerHook(call, answer), nil
}

func serve(agents map[string]adapters.Adapter) {
	caller := adapters.Caller{MCP: true, Ancestors: proc.Ancestors()}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		request := gjson.Parse(lines.Text())
		reply := object{"jsonrpc": "2.0", "id": request.Get("id").Value()}
		switch request.Get("method").Str {
		case "initialize":
			caller.Client = request.Get("params.clientInfo.name").Str
			reply["result"] = object{
				"protocolVersion": request.Get("params.protocolVersion").Str,
				"capabilities":    object{"tools": object{}}, "serverInfo": object{"name": adapters.ServerName, "version": "0"},
			}
		case "tools/list":
			reply["result"] = object{"tools": []any{object{"name": "whoami", "inputSchema": object{"type": "object"}}}}
		case "tools/call":
			caller.Meta, _ = request.Get("params._meta").Value().(object)
			reply["result"] = object{"content": []any{object{"type": "text", "text": whoami(agents, caller)}}}
		default:
			reply["error"] = object{"code": -32601, "message": "no such method"}
		}
		if request.Get("id").Exists() && json.NewEncoder(os.Stdout).Encode(reply) != nil {
			return
		}
	}
}

func whoami(agents map[string]adapters.Adapter, caller adapters.Caller) string {
	text := "on " + os.Getenv("AGENTSYNC_HOST")
	for name, adapter := range agents {
		if session, ok := adapter.(adapters.Identifier).Identify(caller); ok {
			text += fmt.Sprintf(" you are %s:%s, alive %t", name, session, adapter.(adapters.Prober).Probe()[session].Alive)
		}
	}
	return text
}
