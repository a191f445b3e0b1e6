package testbed

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/internal/model"
)

// MCP is a connection to `agentsync mcp`.
type MCP struct {
	// Meta goes with each call, as an agent's way to say who is calling.
	Meta map[string]any
	PID  int

	t         testing.TB
	requests  io.Writer
	responses *json.Decoder
	lastID    int
}

// MCP starts a server in the host's folder, for a client that does not say who it is.
func (h *Host) MCP() *MCP {
	h.t.Helper()
	cmd := h.Command(h.t.Context(), h.Dir, "agentsync", "mcp")
	requests, err := cmd.StdinPipe()
	check(h.t, err)
	responses, err := cmd.StdoutPipe()
	check(h.t, err)
	check(h.t, cmd.Start())
	h.t.Cleanup(func() { _ = cmd.Wait() })
	m := &MCP{PID: cmd.Process.Pid, t: h.t, requests: requests, responses: json.NewDecoder(responses)}
	m.Request(
		"initialize",
		map[string]any{
			"protocolVersion": "2025-06-18",
			"capabilities":    map[string]any{},
			"clientInfo":      map[string]any{"name": "test", "version": "1"},
		},
	)
	return m
}

// Request sends a JSON-RPC request, and returns the whole response.
func (m *MCP) Request(method string, params any) gjson.Result {
	m.t.Helper()
	m.lastID++
	m.Send(map[string]any{"id": m.lastID, "method": method, "params": params})
	return m.Read()
}

// Send writes a JSON-RPC message, and waits for no answer.
func (m *MCP) Send(message map[string]any) {
	m.t.Helper()
	message["jsonrpc"] = "2.0"
	check(m.t, json.NewEncoder(m.requests).Encode(message))
}

// Read returns the server's next message.
func (m *MCP) Read() gjson.Result {
	m.t.Helper()
	var response json.RawMessage
	check(m.t, m.responses.Decode(&response))
	return gjson.ParseBytes(response)
}

// Try calls a tool, and returns its texts and whether it failed.
func (m *MCP) Try(tool string, args map[string]any) (text string, failed bool) {
	m.t.Helper()
	response := m.Request("tools/call", map[string]any{"name": tool, "arguments": args, "_meta": m.Meta})
	if failure := response.Get("error"); failure.Exists() {
		return failure.Raw, true
	}
	texts := model.Map(response.Get("result.content.#.text").Array(), gjson.Result.String)
	return strings.Join(texts, "\n"), response.Get("result.isError").Bool()
}

// Call calls a tool, which must succeed.
func (m *MCP) Call(tool string, args map[string]any) string {
	m.t.Helper()
	text, failed := m.Try(tool, args)
	if failed {
		m.t.Fatalf("%s: %s", tool, text)
	}
	return text
}
