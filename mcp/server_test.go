//go:build unix

package mcp

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/rpc"
	"agentsync/internal/self"
	"agentsync/internal/testkit/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

type object = map[string]any

// node stands in for the node behind a server. It answers each operation as it is told to, and keeps the requests.
type node struct {
	answers map[string]rpc.Response // by operation; any other gets an empty result

	requestsMu sync.Mutex
	requests   []rpc.Request
}

func answer(result any) rpc.Response { return rpc.Response{Result: gittest.Must(json.Marshal(result))} }

func (n *node) serve(conn net.Conn) {
	defer conn.Close()
	var request rpc.Request
	if json.NewDecoder(conn).Decode(&request) != nil {
		return
	}
	if request.Op != api.Hold.Name && request.Op != api.News.Name {
		n.requestsMu.Lock()
		n.requests = append(n.requests, request)
		n.requestsMu.Unlock()
	}
	response, known := n.answers[request.Op]
	if !known {
		response = answer(nil)
	}
	_ = json.NewEncoder(conn).Encode(response)
}

// agent is the client of a server that runs in this process.
type agent struct {
	t     *testing.T
	node  *node
	in    io.Writer
	out   *json.Decoder
	roots []object
}

type setup struct {
	cwd     string
	roots   []string // URIs; with nil the agent does not offer any
	answers map[string]rpc.Response
}

func start(t *testing.T, with setup) *agent {
	dir := gittest.Must(os.MkdirTemp("", "mcp")) // t.TempDir is too long for a socket
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	home := self.HomeAt(dir)
	listener := gittest.Must(net.Listen("unix", home.Socket()))
	a := &agent{t: t, node: &node{answers: with.answers}}
	requests, in := io.Pipe()
	out, responses := io.Pipe()
	a.in, a.out = in, json.NewDecoder(out)
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			running.Go(func() { a.node.serve(conn) })
		}
	})
	running.Go(func() {
		defer listener.Close()
		_ = Serve(context.Background(), client.Client{Home: home, Cwd: with.cwd, NoStart: true}, requests, responses)
	})
	t.Cleanup(func() { _, _ = in.Close(), out.Close(); running.Wait() })
	capabilities := object{}
	if with.roots != nil {
		capabilities["roots"] = object{}
	}
	for _, uri := range with.roots {
		a.roots = append(a.roots, object{"uri": uri})
	}
	a.request("initialize", object{
		"protocolVersion": "2025-06-18", "capabilities": capabilities,
		"clientInfo": object{"name": "editor", "version": "1"},
	})
	return a
}

func (a *agent) exchange(message object) gjson.Result {
	a.t.Helper()
	message["jsonrpc"] = "2.0"
	var response json.RawMessage
	if err := json.NewEncoder(a.in).Encode(message); err != nil {
		a.t.Fatal(err)
	} else if err := a.out.Decode(&response); err != nil {
		a.t.Fatal(err)
	}
	return gjson.ParseBytes(response)
}

func (a *agent) request(method string, params object) gjson.Result {
	response := a.exchange(object{"id": 1, "method": method, "params": params})
	if response.Get("method").Str == "roots/list" {
		return a.exchange(object{"id": response.Get("id").Value(), "result": object{"roots": a.roots}})
	}
	return response
}

// call calls a tool with arguments in JSON, and returns the result's texts.
func (a *agent) call(tool, args string) (said string, failed bool) {
	result := a.request("tools/call", object{"name": tool, "arguments": json.RawMessage(args)}).Get("result")
	var texts []string
	for _, text := range result.Get("content.#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n"), result.Get("isError").Bool()
}

// asked returns the requests that tools have made of the node.
func (a *agent) asked() []rpc.Request {
	a.node.requestsMu.Lock()
	defer a.node.requestsMu.Unlock()
	return slices.Clone(a.node.requests)
}

func TestWhichFolderACallIsAbout(t *testing.T) {
	repository, home := gittest.New(t).Root, t.TempDir()
	for _, row := range []struct {
		name, cwd string
		roots     []string
		want      string
	}{
		{"the server's own, if that is in git", repository, []string{"file:///shop"}, repository},
		{"otherwise the client's first root", home, []string{"file:///shop", "file:///other"}, "/shop"},
		{"a URI is decoded", home, []string{"file:///my%20shop/"}, "/my shop"},
		{"a plain path will do", home, []string{"/shop"}, "/shop"},
		{"a root that is no folder here is passed over", home, []string{"ssh://box/a", "a", "file:///shop"}, "/shop"},
		{"the server's own, if the client has no roots", home, []string{}, home},
		{"or does not offer any", home, nil, home},
	} {
		t.Run(row.name, func(t *testing.T) {
			a := start(t, setup{cwd: row.cwd, roots: row.roots})
			if a.call("session_status", "{}"); a.asked()[0].Cwd != row.want {
				t.Errorf("the folder is %s, want %s", a.asked()[0].Cwd, row.want)
			}
		})
	}
}

func TestTheNodeIsToldWhoCalls(t *testing.T) {
	a, meta := start(t, setup{}), object{"threadId": "7"}
	for range 2 {
		a.request("tools/call", object{"name": "get_messages", "_meta": meta}) // each makes two requests
	}
	asked := a.asked()
	if caller := asked[0].MCP; caller.Client != "editor" || !maps.Equal(caller.Meta, meta) || caller.ToolCall == "" {
		t.Errorf("the caller is %+v", caller)
	}
	if first := asked[0].MCP.CallID; asked[1].MCP.CallID != first || asked[2].MCP.CallID == first {
		t.Error("a call's id must be in each of its requests, and in no other's")
	}
}

func TestARequestThatIsTooLongDoesNotEndTheServer(t *testing.T) {
	a := start(t, setup{})
	padding := strings.Repeat("a", maxRequest+1<<16)
	if response := a.request("ping", object{"padding": padding}); !response.Get("error").Exists() {
		t.Errorf("got %.200s", response)
	}
	if said, failed := a.call("session_status", "{}"); failed || said == "" {
		t.Errorf("the next call gave %q", said)
	}
}

func TestToolDefinitionsAreCheapAndPlain(t *testing.T) {
	listed := start(t, setup{}).request("tools/list", object{}).Get("result.tools")
	for _, tool := range listed.Array() {
		if !tool.Get("annotations.readOnlyHint").Exists() {
			t.Errorf("%s has no annotations", tool.Get("name"))
		}
		for name, property := range tool.Get("inputSchema.properties").Map() {
			if property.Get("type").Type != gjson.String { // some agents refuse a choice of types
				t.Errorf("%s of %s has the type %s", name, tool.Get("name"), property.Get("type"))
			}
		}
	}
	// JSON's punctuation merges, so the estimate for briefs is far too high here.
	// Real tokenizers took at least this many bytes for each token of these definitions.
	const bytesPerToken = 3.5
	if tokens := float64(len(listed.Raw)) / bytesPerToken; tokens == 0 || tokens >= 2000 {
		t.Errorf("the definitions cost about %.0f tokens, and the budget is 2,000", tokens)
	}
}
