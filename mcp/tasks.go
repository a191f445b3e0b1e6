package mcp

import (
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/render"
)

func init() {
	define(tool{name: "session_remember", description: "Record a note, with its reason, for whoever continues."}, sessionRemember)
	define(tool{name: "session_note", description: "Record a closing summary: what is done, what is left."}, sessionNote)
	define(tool{name: "session_task", description: "Bind a session, by default yours, to a task; or queue or finish one."}, sessionTask)
	define(tool{name: "next_task", description: "Take the queue's oldest ready task, and get its brief."}, nextTask)
	define(tool{name: "session_task_resume", description: "Take over a task and get its brief."}, sessionTaskResume)
}

type rememberArgs struct {
	Kind    string `json:"kind" jsonschema:"enum=decision,enum=dead-end,enum=constraint,enum=todo"`
	Text    string `json:"text"`
	Session string `json:"sessionId,omitempty"`
}

func sessionRemember(c *toolCall, args rememberArgs) (*mcp.CallToolResult, error) {
	note := model.Note{Kind: model.NoteKind(strings.ReplaceAll(args.Kind, "_", "-")), Text: args.Text}
	list, err := client.Call(c.ctx, c.client, api.AddNotes, api.NoteArgs{Notes: []model.Note{note}, Session: args.Session})
	return textResult(func(page render.Page) { page.NotesChanged("Recorded", list) }), err
}

type noteArgs struct {
	Text    string `json:"text"`
	Session string `json:"sessionId,omitempty"`
}

func sessionNote(c *toolCall, args noteArgs) (*mcp.CallToolResult, error) {
	return sessionRemember(c, rememberArgs{string(model.NoteClosing), args.Text, args.Session})
}

type taskArgs struct {
	Name  string   `json:"name"`
	Ref   string   `json:"ref,omitempty"`
	Queue bool     `json:"queue,omitempty"`
	Goal  string   `json:"goal,omitempty"`
	After []string `json:"after,omitempty" jsonschema:"Tasks to be done first"`
	Done  bool     `json:"done,omitempty"`
}

func sessionTask(c *toolCall, args taskArgs) (*mcp.CallToolResult, error) {
	op := api.AddTask
	change := api.TaskArgs{Name: args.Name, Refs: strings.Fields(args.Ref), Queue: args.Queue, Goal: args.Goal, After: args.After}
	if args.Done {
		if change.Queues() || change.Goal != "" {
			return nil, errors.New("done goes with the name alone: queue a new task in another call")
		}
		op = api.FinishTask
	}
	return report(c, op, change, render.Page.TaskChanged)
}

type nextArgs struct {
	Session string `json:"sessionId,omitempty"`
}

func nextTask(c *toolCall, args nextArgs) (*mcp.CallToolResult, error) {
	taken, err := fetch(c, api.NextTask, api.NextTaskArgs{Session: args.Session})
	return textResult(func(page render.Page) { page.Assignment(taken) }), err
}

type resumeArgs struct {
	Name   string `json:"name,omitempty"`
	Budget string `json:"budget,omitempty"`
}

func sessionTaskResume(c *toolCall, args resumeArgs) (*mcp.CallToolResult, error) {
	brief := api.BriefArgs{Ref: args.Name, Budget: bounded(args.Budget)}
	resumed, err := client.Call(c.ctx, c.client, api.Resume, api.ResumeArgs{BriefArgs: brief})
	return mcp.NewToolResultText(resumed.Text), err
}
