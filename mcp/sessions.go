package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/render"
)

func init() {
	define(tool{name: "list_sessions", description: "Live agent sessions in the project: state, task and conflicts."}, listSessions)
	define(tool{
		name: "get_all_changes", description: "Changed files and decisions across sessions; without project, in every project.",
	}, getAllChanges)
	define(tool{name: "session_status", description: "Overview: sessions, conflicts and tasks."}, sessionStatus)
	define(tool{name: "session_list", description: "Sessions for the user to choose from, past ones too."}, sessionList)
}

type projectArgs struct {
	Project string `json:"project,omitempty" jsonschema:"Path or name"`
}

// liveSession is a session in few tokens.
type liveSession struct {
	Ref      string       `json:"ref"`
	You      bool         `json:"you,omitempty"`
	Host     string       `json:"host"`
	Branch   string       `json:"branch,omitempty"`
	Cwd      string       `json:"cwd"`
	State    model.State  `json:"state"`
	Title    string       `json:"title,omitempty"`
	Goal     string       `json:"goal,omitempty"`
	Updated  time.Time    `json:"updated"`
	Summary  *summaryLine `json:"summary,omitempty"`
	Tasks    []string     `json:"tasks,omitempty"`  // the names of its open ones
	Claims   []string     `json:"claims,omitempty"` // the patterns that it holds
	WaitsFor []string     `json:"waits_for,omitempty"`
}

func listSessions(c *toolCall, args projectArgs) (*mcp.CallToolResult, error) {
	c.client.Project = cmp.Or(args.Project, c.client.Project)
	found, err := c.client.Activity(c.ctx)
	if err != nil {
		return nil, err
	}
	live := model.Map(found.Sessions, func(s api.SessionEntry) liveSession { return describeLive(s, found) })
	sessions, moreSessions := head(live, maxResult/2)
	conflicts, moreConflicts := head(found.Conflicts, maxResult/3)
	result := map[string]any{"sessions": sessions, "conflicts": conflicts}
	if moreSessions+moreConflicts > 0 {
		const omitted = "%d sessions and %d conflicts; see `agentsync list --active` and `agentsync conflicts`"
		result["omitted"] = fmt.Sprintf(omitted, moreSessions, moreConflicts)
	}
	return jsonResult(result)
}

func describeLive(s api.SessionEntry, all client.Activity) liveSession {
	live := liveSession{
		Ref: s.Ref, You: s.Ref == all.Caller, Host: s.Host, Branch: s.Branch, Cwd: s.Cwd, State: s.State,
		Title: s.Title, Goal: s.Goal, Updated: s.Updated.Truncate(time.Second), Summary: summaryOf(s.Summary),
	}
	for _, task := range all.Tasks {
		if !task.Done && slices.Contains(task.Sessions, s.Ref) {
			live.Tasks = append(live.Tasks, task.Name)
		}
	}
	for _, claim := range all.Claims {
		if claim.Holder == s.Ref && claim.LostTo == "" {
			live.Claims = append(live.Claims, claim.Patterns...)
		}
	}
	const room = 1000 // so that one session's long lists do not crowd out the others
	live.Tasks, _ = head(live.Tasks, room)
	live.WaitsFor, _ = head(s.WaitsFor, room)
	live.Claims, _ = head(live.Claims, room)
	return live
}

func getAllChanges(c *toolCall, args projectArgs) (*mcp.CallToolResult, error) {
	c.client.Project = cmp.Or(args.Project, c.client.Project)
	all, err := c.client.Changes(c.ctx, args.Project == "")
	if err != nil {
		return nil, err
	}
	changes, moreChanges := head(all.Changes, maxResult/2)
	decisions, moreDecisions := head(all.Decisions, maxResult/3)
	result := map[string]any{"changes": changes, "decisions": decisions}
	if moreChanges+moreDecisions > 0 {
		const omitted = "%d older changes and %d decisions; see `agentsync changes` and `agentsync context`"
		result["omitted"] = fmt.Sprintf(omitted, moreChanges, moreDecisions)
	}
	return jsonResult(result)
}

func sessionStatus(c *toolCall, _ struct{}) (*mcp.CallToolResult, error) {
	return report(c, api.Overview, api.ListArgs{}, render.Page.FirstScreen)
}

type listArgs struct {
	Agent string `json:"agent,omitempty"`
	Query string `json:"query,omitempty" jsonschema:"Searches their text"`
	Limit int    `json:"limit,omitempty"`
}

func sessionList(c *toolCall, args listArgs) (*mcp.CallToolResult, error) {
	if strings.TrimSpace(args.Query) == "" {
		list := api.ListArgs{Agent: args.Agent, Limit: args.Limit}
		return report(c, api.List, list, func(page render.Page, listing api.Listing) { page.Listing(listing, "") })
	}
	search := api.SearchArgs{Text: args.Query, Agent: args.Agent, Limit: args.Limit}
	return report(c, api.SearchSessions, search, func(page render.Page, listing api.Listing) {
		if listing.Total == 0 {
			page.Printf("No session of this project has those words.")
		} else {
			page.Listing(listing, "")
		}
	})
}
