package mcp

import (
	"github.com/mark3labs/mcp-go/mcp"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/render"
)

func init() {
	define(tool{name: "get_diff", description: "Show the unlanded work of a session, branch or owner."}, getDiff)
	define(tool{name: "take_changes", description: "Merge that work into your files, all or nothing."}, takeChanges)
	define(tool{
		name: "try_merge", waits: true, description: "Trial-merge all work, run the user's check, and give a landing order.",
	}, tryMerge)
}

type workArgs struct {
	Ref   string   `json:"ref"`
	Paths []string `json:"paths,omitempty"`
}

func getDiff(c *toolCall, args workArgs) (*mcp.CallToolResult, error) {
	return report(c, api.Diff, api.WorkArgs{Ref: args.Ref, Paths: args.Paths}, render.Page.Diff)
}

func takeChanges(c *toolCall, args workArgs) (*mcp.CallToolResult, error) {
	taken, err := client.Write(c.ctx, c.client, api.Take, api.TakeArgs{WorkArgs: api.WorkArgs{Ref: args.Ref, Paths: args.Paths}})
	return textResult(func(page render.Page) { page.Taken(taken) }), err
}

func tryMerge(c *toolCall, args api.TrialArgs) (*mcp.CallToolResult, error) {
	trial, err := client.Call(c.ctx, c.client, api.Try, args)
	if err != nil || trial == nil {
		return mcp.NewToolResultText("The check is still running. Call try_merge again for the result."), err
	}
	return textResult(func(page render.Page) { page.Trial(*trial) }), nil
}
