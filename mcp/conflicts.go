package mcp

import (
	"github.com/mark3labs/mcp-go/mcp"

	"agentsync/internal/api"
	"agentsync/internal/render"
)

func init() {
	define(tool{name: "resolve_conflicts", description: "Clear the conflicts on files, once agreed with the other side."}, resolveConflicts)
	define(
		tool{name: "claim_paths", description: "Lease files, globs or FILE:SYMBOL before a large change, so that others pause."},
		claimPaths,
	)
}

type resolveArgs struct {
	Files   []string `json:"files"`
	Session string   `json:"sessionId,omitempty"`
}

func resolveConflicts(c *toolCall, args resolveArgs) (*mcp.CallToolResult, error) {
	return report(c, api.Resolve, api.ResolveArgs(args), render.Page.Resolved)
}

type claimArgs struct {
	Paths   []string `json:"paths"`
	Minutes int      `json:"minutes,omitempty"`
	Release bool     `json:"release,omitempty"`
	Session string   `json:"sessionId,omitempty"`
}

func claimPaths(c *toolCall, args claimArgs) (*mcp.CallToolResult, error) {
	op, write := api.Claim, render.Page.Claims
	if args.Release {
		op, write = api.Release, render.Page.Released
	}
	claim := api.ClaimArgs{Patterns: args.Paths, Seconds: 60 * min(args.Minutes, 1<<20), Session: args.Session}
	return report(c, op, claim, write)
}
