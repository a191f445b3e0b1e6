package node

import (
	"encoding/json"
	"errors"
	"fmt"

	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
)

// How much of the agents' stores an operation waits for.
const (
	history = index.History
	recent  = index.RecentWork
	listing = index.Listing
	glance  = index.Glance
)

// routeTable is all that the node answers. A scoped operation first waits for
// the stores and the hub, and learns its caller and project.
func (n *node) routeTable() map[string]handler {
	return tableOf(
		plain(api.Status, n.status),
		plain(api.Hold, n.hold),
		plain(api.Stop, n.stopOnRequest),
		plain(api.Hook, n.hooks.Answer),
		plain(api.News, n.hooks.News),
		plain(api.SpendApproval, n.hooks.SpendApproval),

		scoped(n, glance, api.Overview, masked(n, n.overview.FirstScreen)),
		scoped(n, glance, api.Glance, n.overview.Glance),
		scoped(n, recent, api.Sync, n.overview.Sync),
		scoped(n, history, api.Watch, n.overview.Watch),
		scoped(n, glance, api.Roster, n.overview.Roster),
		scoped(n, glance, api.Attention, n.overview.Attention),

		scoped(n, history, api.Agents, n.stores.ListAgents),
		scoped(n, listing, api.List, masked(n, n.sessions.List)),
		scoped(n, history, api.Search, n.sessions.Search),
		scoped(n, history, api.SearchSessions, n.sessions.SearchSessions),
		scoped(n, history, api.Forget, n.erasure.Forget),

		scoped(n, recent, api.Conflicts, masked(n, n.analysis.List)),
		scoped(n, history, api.Resolve, n.analysis.Resolve),
		scoped(n, history, api.Unresolve, n.analysis.Unresolve),
		scoped(n, history, api.Mute, n.analysis.Mute),
		scoped(n, history, api.Who, masked(n, n.analysis.Who)),
		scoped(n, history, api.Lines, n.analysis.Lines),
		scoped(n, history, api.CheckCommit, n.analysis.CheckCommit),
		scoped(n, history, api.Claim, masked(n, worded(n, n.claims.Claim))),
		scoped(n, history, api.Release, masked(n, n.claims.Release)),

		scoped(n, recent, api.Diff, n.work.Diff),
		scoped(n, recent, api.Take, n.work.Take),
		scoped(n, recent, api.UndoTake, n.work.Undo),
		scoped(n, recent, api.PlanTrial, n.trials.Plan),
		scoped(n, recent, api.RecordTrial, n.trials.Record),
		scoped(n, recent, api.Try, n.trials.Try),
		scoped(n, recent, api.LastTrial, n.trials.Last),
		scoped(n, recent, api.SaveCheck, n.trials.SaveCheck),

		scoped(n, recent, api.Send, worded(n, n.mail.Send)),
		scoped(n, recent, api.Inbox, n.mail.Inbox),
		scoped(n, recent, api.Wait, worded(n, n.waits.Wait)),
		scoped(n, history, api.Approve, n.mail.Approve),

		scoped(n, history, api.Tasks, masked(n, n.tasks.List)),
		scoped(n, history, api.AddTask, masked(n, worded(n, n.tasks.Add))),
		scoped(n, history, api.FinishTask, masked(n, n.tasks.Finish)),
		scoped(n, history, api.RemoveTask, masked(n, n.tasks.Remove)),
		scoped(n, history, api.Notes, masked(n, n.tasks.ListNotes)),
		scoped(n, history, api.AddNotes, worded(n, n.tasks.AddNotes)),
		scoped(n, history, api.CloseNotes, masked(n, n.tasks.CloseNotes)),
		scoped(n, history, api.Export, n.backup.Export),
		scoped(n, history, api.Import, worded(n, n.backup.Import)),

		scoped(n, history, api.Show, n.handoffs.Show),
		scoped(n, history, api.Last, n.handoffs.Last),
		scoped(n, history, api.Image, n.handoffs.Image),
		scoped(n, history, api.Summary, n.handoffs.Summary),
		scoped(n, history, api.GetBrief, n.handoffs.Brief),
		scoped(n, history, api.Resume, n.handoffs.Resume),
		scoped(n, history, api.NextTask, n.handoffs.Next),
		scoped(n, history, api.ShowTask, n.handoffs.ShowTask),
		plain(api.SummaryUse, n.summaries.Quota),

		scoped(n, history, api.Hosts, n.team.Hosts),
		scoped(n, history, api.Join, n.team.Join),
		scoped(n, history, api.Share, n.team.Share),
		scoped(n, history, api.Preview, n.team.Preview),
		scoped(n, history, api.Admit, n.team.Admit),
		scoped(n, history, api.Expel, n.team.Expel),
		scoped(n, history, api.Unshare, n.team.Unshare),
		scoped(n, history, api.Link, n.team.Link),
		plain(api.AcceptLink, n.team.AcceptLink),
		plain(api.Unlink, n.team.Unlink),
		plain(api.Leave, n.team.Leave),
		scoped(n, history, api.Invite, n.team.Invite),
		plain(api.CancelInvite, n.team.CancelInvite),
		plain(api.HubStatus, n.team.HubStatus),
		plain(api.Revoke, n.team.Revoke),
	)
}

type handler func(*service.Call) (any, error)

type route struct {
	op     string
	handle handler
}

func tableOf(routes ...route) map[string]handler {
	table := map[string]handler{}
	for _, r := range routes {
		table[r.op] = r.handle
	}
	return table
}

// plain decodes and checks an operation's arguments, and passes them on.
func plain[A, R any](op api.Op[A, R], handle func(*service.Call, A) (R, error)) route {
	return route{op.Name, func(c *service.Call) (any, error) {
		var args A
		if err := json.Unmarshal(c.Request.Args, &args); err != nil {
			return nil, fmt.Errorf("the arguments of %s: %w", op.Name, err)
		}
		if checked, ok := any(args).(interface{ Check() error }); ok {
			if err := checked.Check(); err != nil {
				return nil, err
			}
		}
		return handle(c, args)
	}}
}

func scoped[A, R any](n *node, freshness index.Freshness, op api.Op[A, R], handle func(*service.Call, A) (R, error)) route {
	return plain(op, func(c *service.Call, args A) (none R, err error) {
		n.tellDamage(c)
		if err := n.stores.WaitForIngest(c, freshness); err != nil {
			return none, err
		}
		if err := n.sessions.Scope(c); err != nil {
			return none, err
		}
		n.team.WaitForHub(c)
		result, err := handle(c, args)
		return result, n.maskRemarks(c, err)
	})
}

// maskRemarks leaves hidden words out of a call's notices and its error, which quote the names of tasks.
func (n *node) maskRemarks(c *service.Call, err error) error {
	if err == nil && len(c.Notices) == 0 {
		return nil
	}
	hidden := n.env.HiddenFrom(c, c.Project.ID)
	for i, notice := range c.Notices {
		c.Notices[i] = string(hidden.Mask([]byte(notice)))
	}
	if err == nil {
		return nil
	}
	said := string(hidden.Mask([]byte(err.Error())))
	if said == err.Error() {
		return err
	} else if _, misused := errors.AsType[api.UsageError](err); misused {
		return api.UsageError(said)
	}
	return errors.New(said)
}

// worded marks a handler that publishes the caller's own words, which are judged by all that it has seen.
func worded[A, R any](n *node, handle func(*service.Call, A) (R, error)) func(*service.Call, A) (R, error) {
	return func(c *service.Call, args A) (none R, err error) {
		if err := n.sessions.ReadUpToCall(c); err != nil {
			return none, err
		}
		return handle(c, args)
	}
}

// masked marks a handler that lists the words of others, some of which an agent must not get.
func masked[A, R any](n *node, handle func(*service.Call, A) (R, error)) func(*service.Call, A) (R, error) {
	return func(c *service.Call, args A) (R, error) {
		result, err := handle(c, args)
		if err != nil {
			return result, err
		}
		return model.Masked(n.env.HiddenFrom(c, c.Project.ID), result)
	}
}
