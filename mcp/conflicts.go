package mcp

import (
	"github.com/mark3labs/mcp-go/mcp"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/render"
)

func init() {
	define(tool{name: "resolve_conflicts", description: "Clear the conflicts on files, once agreed with the other side."}, resolveConflicts)
}

type resolveArgs struct {
	Files   []string `json:"files"`
	Session string   `json:"sessionId,omitempty"`
}

func resolveConflicts(c *toolCall, args resolveArgs) (*mcp.CallToolResult, error) {
	result, err := client.Call(c.ctx, c.client, api.Resolve, api.ResolveArgs(args))
	return textResult(func(page render.Page) { page.Resolved(result) }), err
}
