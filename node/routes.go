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
	history = index.DepthHistory
	recent  = index.DepthRecent
	listing = index.DepthListing
	glance  = index.DepthGlance
)

// routeTable is all that the node answers. A scoped operation first waits for
// the stores and the hub, and learns its caller and project.
func (n *node) routeTable() map[string]handler {
	return tableOf(
		plain(api.Status, n.status),
		plain(api.Hold, n.hold),
		plain(api.Stop, n.stopOnRequest),
		plain(api.Hook, n.Hooks.Answer),
		plain(api.News, n.Hooks.News),
		plain(api.SpendApproval, n.Hooks.SpendApproval),

		scoped(n, glance, api.Overview, masked(n, n.Overview.FirstScreen)),
		scoped(n, glance, api.Glance, n.Overview.Glance),
		scoped(n, recent, api.Sync, n.Overview.Sync),
		scoped(n, history, api.Watch, n.Overview.Watch),
		scoped(n, glance, api.Roster, n.Overview.Roster),
		scoped(n, glance, api.Attention, n.Overview.Attention),

		scoped(n, history, api.Agents, n.Stores.ListAgents),
		scoped(n, listing, api.List, masked(n, n.Overview.List)),
		scoped(n, history, api.Search, n.Sessions.Search),
		scoped(n, history, api.SearchSessions, n.Sessions.SearchSessions),
		scoped(n, history, api.Forget, n.Erasure.Forget),

		scoped(n, recent, api.Conflicts, masked(n, n.Alerts.List)),
		scoped(n, history, api.Resolve, n.Alerts.Resolve),
		scoped(n, history, api.Unresolve, n.Alerts.Unresolve),
		scoped(n, history, api.Mute, n.Alerts.Mute),
		scoped(n, history, api.Who, masked(n, n.Alerts.Who)),
		scoped(n, history, api.Lines, n.Alerts.Lines),
		scoped(n, history, api.CheckCommit, n.Alerts.CheckCommit),
		scoped(n, history, api.Claim, masked(n, worded(n, n.Claims.Claim))),
		scoped(n, history, api.Release, masked(n, n.Claims.Release)),

		scoped(n, recent, api.Diff, n.Landing.Diff),
		scoped(n, recent, api.Take, n.Landing.Take),
		scoped(n, recent, api.UndoTake, n.Landing.Undo),
		scoped(n, recent, api.PlanTrial, n.Trials.Plan),
		scoped(n, recent, api.RecordTrial, n.Trials.Record),
		scoped(n, recent, api.Try, n.Trials.Try),
		scoped(n, recent, api.LastTrial, n.Trials.Last),
		scoped(n, recent, api.SaveCheck, n.Trials.SaveCheck),

		scoped(n, recent, api.Send, worded(n, n.Mail.Send)),
		scoped(n, recent, api.Inbox, n.Mail.Inbox),
		scoped(n, recent, api.Wait, worded(n, n.Waits.Wait)),
		scoped(n, history, api.Approve, n.Mail.Approve),

		scoped(n, history, api.Tasks, masked(n, n.Tasks.List)),
		scoped(n, history, api.AddTask, masked(n, worded(n, n.Tasks.Add))),
		scoped(n, history, api.FinishTask, masked(n, n.Tasks.Finish)),
		scoped(n, history, api.RemoveTask, masked(n, n.Tasks.Remove)),
		scoped(n, history, api.Notes, masked(n, n.Tasks.ListNotes)),
		scoped(n, history, api.AddNotes, worded(n, n.Tasks.AddNotes)),
		scoped(n, history, api.CloseNotes, masked(n, n.Tasks.CloseNotes)),
		scoped(n, history, api.Export, n.Backup.Export),
		scoped(n, history, api.Import, worded(n, n.Backup.Import)),

		scoped(n, history, api.Show, n.Handoff.Show),
		scoped(n, history, api.Last, n.Handoff.Last),
		scoped(n, history, api.Image, n.Handoff.Image),
		scoped(n, history, api.Summary, n.Handoff.Summary),
		scoped(n, history, api.GetBrief, n.Handoff.Brief),
		scoped(n, history, api.Resume, n.Handoff.Resume),
		scoped(n, history, api.NextTask, n.Handoff.Next),
		scoped(n, history, api.ShowTask, n.Handoff.ShowTask),
		plain(api.SummaryUse, n.Summaries.Quota),

		scoped(n, history, api.Hosts, n.Team.Hosts),
		scoped(n, history, api.Join, n.Team.Join),
		scoped(n, history, api.Share, n.Team.Share),
		scoped(n, history, api.Preview, n.Overview.Preview),
		scoped(n, history, api.Admit, n.Team.Admit),
		scoped(n, history, api.Expel, n.Team.Expel),
		scoped(n, history, api.Unshare, n.Team.Unshare),
		scoped(n, history, api.Link, n.Team.Link),
		plain(api.AcceptLink, n.Team.AcceptLink),
		plain(api.Unlink, n.Team.Unlink),
		plain(api.Leave, n.Team.Leave),
		scoped(n, history, api.Invite, n.Team.Invite),
		plain(api.CancelInvite, n.Team.CancelInvite),
		plain(api.HubStatus, n.Team.HubStatus),
		plain(api.Revoke, n.Team.Revoke),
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

func scoped[A, R any](n *node, depth index.Depth, op api.Op[A, R], handle func(*service.Call, A) (R, error)) route {
	return plain(op, func(c *service.Call, args A) (none R, err error) {
		n.tellDamage(c)
		if err := n.Stores.WaitForIngest(c, depth); err != nil {
			return none, err
		}
		if err := n.Sessions.Scope(c); err != nil {
			return none, err
		}
		n.Team.WaitForHub(c)
		result, err := handle(c, args)
		return result, n.maskRemarks(c, err)
	})
}

// maskRemarks leaves hidden words out of a call's notices and its error, which quote the names of tasks.
func (n *node) maskRemarks(c *service.Call, err error) error {
	if err == nil && len(c.Notices) == 0 {
		return nil
	}
	hidden := n.Gate.HiddenFrom(c, c.Project.ID)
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
		if err := n.Sessions.ReadUpToCall(c); err != nil {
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
		return model.Masked(n.Gate.HiddenFrom(c, c.Project.ID), result)
	}
}
