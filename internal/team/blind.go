package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
	"agentsync/internal/text"
	"agentsync/kv"
)

// worthTelling is how long the hub must be away before an agent is told. A restart or a change of network is shorter.
const worthTelling = 2 * time.Minute

// contacts holds, under a hub's address, when this host last had a connection to it.
func contacts(env *service.Env) kv.MemoTable[string, time.Time] {
	return kv.NewMemoTable[string, time.Time](env.Memo, "hub contact", model.RecordsKept)
}

// awaySince is when the hub was last there, also if that was in an earlier run.
func (s *Service) awaySince(settings sharing.Settings, status bus.RelayStatus) time.Time {
	if last, known := contacts(s.env).Get(settings.Membership.Address()); known && last.Before(status.Since) {
		return last
	}
	return status.Since
}

// BlindSpots lists why this host does not see a project's other hosts, or they do not see it.
// While there is one, having no conflicts is no all-clear.
func (s *Service) BlindSpots(projectID string) (spots []api.BlindSpot) {
	note := func(kind api.BlindKind, format string, args ...any) {
		spots = append(spots, api.BlindSpot{Kind: kind, Text: fmt.Sprintf(format, args...)})
	}
	settings, relay := s.state.Current()
	if settings.BadVariable != nil {
		note(api.BlindRefused, "%v", settings.BadVariable)
	}
	project, known := s.env.Projects.ByID(projectID)
	if relay == nil || !known {
		return spots
	}
	status, shared := relay.Status(), s.state.IsShared(projectID)
	away := time.Since(s.awaySince(settings, status))
	switch {
	case status.Refused:
		note(api.BlindRefused, "the hub does not admit this host, so other hosts' work is not seen (%s)", text.Line(status.Failure, 300))
	case shared && !status.Connected && status.Failure != "" && away >= worthTelling:
		note(api.BlindAway, "%s", awayNotice(away, status))
	case shared && len(status.Stalled) > 0:
		note(api.BlindStalled, "some of what is new here waits on disk, unseen by other hosts: %s", strings.Join(status.Stalled, "; "))
	}
	isRepository := project.Keys.Named != "" || len(project.Keys.Remotes)+len(project.Keys.Roots) > 0
	if !shared && isRepository && settings.ShareFirst == "" {
		note(api.BlindUnshared, "this host has joined %s, but %s is not shared, so other hosts' work on it is not seen; "+
			"the user can share it with `agentsync share`", settings.Membership.Address(), project.Name)
	}
	if share, _ := model.ShareIn(settings.Shares, projectID); shared {
		if others := uncoveredBy(s.env.Run, share); len(others) > 0 {
			note(api.BlindUnshared, "%s", uncoveredNotice(others))
		}
	}
	if reason := s.lockedOut(project); shared && reason != "" {
		note(api.BlindLocked, "%s", reason)
	}
	return spots
}

func uncoveredNotice(roots []string) string {
	return fmt.Sprintf("other hosts do not see the work in %s: it counts as this project, but has another origin than "+
		"the repository that was shared; the user can share it with `agentsync share` there", text.Line(text.List(roots, 3), 400))
}

func awayNotice(away time.Duration, status bus.RelayStatus) string {
	return fmt.Sprintf("no connection to the hub for %s, so other hosts' data is stale; what is new here waits on disk (%s)",
		text.Span(away), cmp.Or(status.Failure, "no answer yet"))
}

// WaitForHub lets a new connection catch up before a command reads the caller's
// project, and tells the caller what cannot be seen.
func (s *Service) WaitForHub(c *service.Call) {
	// These say themselves what is shared, and no variable may act before their flags.
	decides := []string{api.Join.Name, api.Link.Name, api.Share.Name, api.Preview.Name, api.Unshare.Name, api.Leave.Name}
	if !slices.Contains(decides, c.Request.Op) && (c.Caller == "" || !s.isDeciding()) {
		s.shareFirst(c)
	}
	settings, relay := s.current()
	if relay != nil && s.state.IsShared(c.Project.ID) {
		relay.Await(c.Ctx, HubTimeout, func(status bus.RelayStatus) bool { return status.Current || status.Failure != "" })
		for _, link := range s.links.status() {
			if link.Failure != "" {
				c.Notice("the link to %s is down, so its data is stale (`agentsync hosts`)", link.Host)
			}
		}
		switch status := relay.Status(); {
		case !status.Connected && !status.Refused:
			c.Notice("%s", awayNotice(time.Since(s.awaySince(settings, status)), status))
		case status.Connected && !status.Current:
			c.Notice("still catching up with the hub, so other hosts' data may be stale")
		}
	}
	// Of a project that stays local by choice, only the commands whose silence would mislead say so.
	judges := c.Request.Op == api.Conflicts.Name || c.Request.Op == api.Overview.Name
	for _, spot := range s.BlindSpots(c.Project.ID) {
		if spot.Kind != api.BlindAway && (spot.Kind != api.BlindUnshared || judges) {
			c.Notice("%s", spot.Text)
		}
	}
}

// dropBlindNotices is for a command that is about to change what is seen. Its result says how things stand afterwards.
func (s *Service) dropBlindNotices(c *service.Call) {
	for _, spot := range s.BlindSpots(c.Project.ID) {
		c.Notices = slices.DeleteFunc(c.Notices, func(notice string) bool { return notice == spot.Text })
	}
}

// StaleSince is when the hub was last there, if a project is shared and the hub is away. Otherwise it is zero.
func (s *Service) StaleSince(project string) time.Time {
	settings, relay := s.current()
	if relay == nil || !s.state.IsShared(project) {
		return time.Time{}
	}
	status := relay.Status()
	if status.Connected {
		return time.Time{}
	}
	return s.awaySince(settings, status).UTC()
}
