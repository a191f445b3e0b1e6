package ui

import (
	"cmp"
	"context"
	"net/http"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/config"
)

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]endpoint{
		"GET /api/overview":  operation(api.Overview, unnumbered),
		"GET /api/sessions":  operation(api.List, unnumbered),
		"GET /api/show":      operation(api.Show),
		"GET /api/last":      operation(api.Last),
		"GET /api/brief":     operation(api.GetBrief),
		"GET /api/search":    operation(api.Search),
		"GET /api/changes":   taking(changes),
		"GET /api/tail":      taking(tail),
		"GET /api/conflicts": operation(api.Conflicts),
		"GET /api/who":       operation(api.Who),
		"GET /api/inbox":     operation(api.Inbox, peeking),
		"GET /api/context":   operation(api.Notes),
		"GET /api/tasks":     operation(api.Tasks),
		"GET /api/task":      operation(api.ShowTask),
		"GET /api/hosts":     operation(api.Hosts),
		"GET /api/agents":    operation(api.Agents),

		"GET /api/attention": operation(api.Attention),
		"GET /api/landing":   operation(api.LastTrial),
		"GET /api/moment":    taking(s.moment),
		"GET /api/timeline":  taking(s.timeline),
		"GET /api/lines":     operation(api.Lines),
		"GET /api/image":     operation(api.Image),

		"POST /api/send":         operation(api.Send, fromPerson),
		"POST /api/approve":      operation(api.Approve),
		"POST /api/resolve":      operation(api.Resolve, byPerson),
		"POST /api/context":      operation(api.AddNotes),
		"POST /api/context/done": operation(api.CloseNotes),
		"POST /api/task/add":     operation(api.AddTask),
		"POST /api/task/done":    operation(api.FinishTask),
		"POST /api/task/remove":  operation(api.RemoveTask),
		"POST /api/try":          operation(api.Try),
		"POST /api/read":         taking(markRead),
		"POST /api/resolve/undo": operation(api.Unresolve),
	} {
		mux.Handle(pattern, s.handler(answer))
	}
	mux.HandleFunc("GET /api/live", s.live)
	return mux
}

// unnumbered keeps the page from renumbering the rows of the user's terminal.
func unnumbered(args *api.ListArgs) error {
	args.Unnumbered = true
	return nil
}

// peeking keeps a message for the person unread until they act on it: an open page may have no reader.
func peeking(args *api.InboxArgs) error {
	args.Peek = true
	return nil
}

type readArgs struct {
	ID string `json:"id"`
}

func markRead(ctx context.Context, c client.Client, args readArgs) (api.MessageList, error) {
	if args.ID == "" {
		return api.MessageList{}, api.UsageError("give the id of a message")
	}
	return client.Call(ctx, c, api.Inbox, api.InboxArgs{ID: args.ID})
}

func fromPerson(args *api.SendArgs) error  { return refuseSession("from", args.From) }
func byPerson(args *api.ResolveArgs) error { return refuseSession("session", args.Session) }

func refuseSession(field, ref string) error {
	if ref != "" {
		return api.Usagef("the dashboard acts as you, never as a session: leave out %q", field)
	}
	return nil
}

type changesArgs struct {
	All bool `json:"all"`
}

func changes(ctx context.Context, c client.Client, args changesArgs) (client.Changes, error) {
	return c.Changes(ctx, args.All)
}

type tailArgs struct {
	Since string `json:"since"`
	Kind  string `json:"kind"`
	All   bool   `json:"all"`
}

type eventList struct {
	Events []client.Event `json:"events"`
}

func tail(ctx context.Context, c client.Client, args tailArgs) (list eventList, err error) {
	options := client.TailOptions{All: args.All}
	if options.Since, err = config.ParseDuration(cmp.Or(args.Since, "1h")); err != nil {
		return list, api.Usagef("since: %v", err)
	}
	if args.Kind != "" {
		options.Kinds = []string{args.Kind}
	}
	err = c.Tail(ctx, options, func(event client.Event) error {
		list.Events = append(list.Events, event)
		return nil
	})
	return list, err
}
