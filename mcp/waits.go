package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/render"
)

const (
	// defaultWait ends before the minute after which several agents give up on a tool.
	defaultWait = 50
	longestWait = int(adapters.LongestWait / time.Second)
	// progressEvery keeps a client from timing out, where progress resets its timer.
	progressEvery = 2 * time.Second
)

func init() {
	define(tool{
		name: "wait_for", waits: true,
		description: "Wait until a task is done, any is ready, a session is idle, " +
			"work has landed, a path is unclaimed, or a message has a reply.",
	}, waitFor)
}

type waitArgs struct {
	What    string `json:"what" jsonschema:"enum=task,enum=ready,enum=idle,enum=landed,enum=free,enum=reply"`
	Name    string `json:"name,omitempty" jsonschema:"Task, ref, path or message id"`
	Seconds int    `json:"seconds,omitempty"`
	Notify  bool   `json:"notify,omitempty" jsonschema:"Return now; be woken if you can be"`
	Session string `json:"sessionId,omitempty"`
}

func waitFor(c *toolCall, args waitArgs) (*mcp.CallToolResult, error) {
	if err := checkSeconds(args.Seconds); err != nil {
		return nil, err
	}
	wanted := api.WaitArgs{What: model.WaitKind(args.What), Name: args.Name, Session: args.Session, Notify: args.Notify}
	if args.Seconds > 0 || !args.Notify {
		wanted.Until = time.Now().Add(time.Duration(cmp.Or(args.Seconds, defaultWait)) * time.Second)
	}
	waited, settle, err := c.client.Wait(c.ctx, wanted)
	c.settles = append(c.settles, settle)
	result := textResult(func(page render.Page) { page.Waited(waited) })
	result.IsError = !waited.Done && !waited.Pending && !waited.TimedOut
	return result, err
}

func checkSeconds(seconds int) error {
	if seconds < 0 || seconds > longestWait {
		return fmt.Errorf("the wait must be from 0 to %d seconds", longestWait)
	}
	return nil
}

// progress tells a client that asked for it that a call is still open.
type progress struct {
	ctx   context.Context
	token mcp.ProgressToken

	mu    sync.Mutex
	count int
	words string
}

func startProgress(ctx context.Context, request mcp.CallToolRequest) (p *progress, stop func()) {
	ctx, stop = context.WithCancel(ctx)
	p = &progress{ctx: ctx, words: "waiting"}
	if request.Params.Meta == nil || request.Params.Meta.ProgressToken == nil {
		return p, stop
	}
	p.token = request.Params.Meta.ProgressToken
	go func() {
		for jobs.Sleep(ctx, progressEvery) == nil {
			p.say("")
		}
	}()
	return p, stop
}

// say sends progress now, with new words or else the last.
func (p *progress) say(words string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count, p.words = p.count+1, cmp.Or(words, p.words)
	if p.token != nil && p.ctx.Err() == nil {
		params := map[string]any{"progressToken": p.token, "progress": p.count, "message": p.words}
		// If it cannot be sent, the next may be.
		_ = server.ServerFromContext(p.ctx).SendNotificationToClient(p.ctx, "notifications/progress", params)
	}
}

// waitingRoom answers the calls that may wait, each on a goroutine of its own.
// The library has a few workers for all calls, and waits would take them all.
type waitingRoom struct {
	ctx    context.Context // the client's session
	server *server.MCPServer
	out    io.Writer
	open   sync.WaitGroup
}

// admit takes a request if it is a call of a tool that may wait.
func (w *waitingRoom) admit(line []byte) bool {
	fields := gjson.GetManyBytes(line, "method", "params.name")
	waits := func(t tool) bool { return t.waits && t.name == fields[1].Str }
	if fields[0].Str != string(mcp.MethodToolsCall) || !slices.ContainsFunc(tools, waits) || !json.Valid(line) {
		return false
	}
	w.open.Go(func() {
		if response := w.server.HandleMessage(w.ctx, line); response != nil {
			_ = json.NewEncoder(w.out).Encode(response) // the client has gone, and its input ends too
		}
	})
	return true
}
