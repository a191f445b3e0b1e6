package kv

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"agentsync/internal/model"
)

// Heartbeat is how often a node writes its presence. It is offline after missing three.
const Heartbeat = 15 * time.Second

// IsOnline reports whether a host's presence is fresh.
func IsOnline(host Item[model.Host], now time.Time) bool {
	return host.Own || host.Value.Online && now.Sub(host.Fact.Received) < 3*Heartbeat+Heartbeat/2
}

// Online returns the writers of a project that are present, this node included.
func (v *View) Online(project string, now time.Time) map[string]bool {
	online := map[string]bool{v.self: true}
	for _, host := range Hosts.All(v, project) {
		if IsOnline(host, now) && !v.Departed(host.Fact) {
			online[host.Fact.Writer()] = true
		}
	}
	return online
}

// Roster returns a project's published sessions, latest first. One that two
// nodes see appears once, and one whose host is away is offline.
func (v *View) Roster(project string, now time.Time) []model.Session {
	online := v.Online(project, now)
	byRef := map[string]model.Session{}
	for _, item := range Sessions.All(v, project) {
		session := item.Value
		session.Host, session.Owner, session.ProjectID, session.Remote = item.Fact.Host, item.Fact.Owner, project, !item.Own
		if session.Live() && !online[item.Fact.Writer()] {
			session.State, session.Waiting = model.StateOffline, false
		}
		if other, twice := byRef[session.Ref]; twice {
			session = merge(other, session)
		}
		byRef[session.Ref] = session
	}
	roster := slices.AppendSeq(make([]model.Session, 0, len(byRef)), maps.Values(byRef))
	slices.SortFunc(roster, func(a, b model.Session) int {
		return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.Ref, b.Ref))
	})
	return roster
}

// merge joins two nodes' accounts of a session. Only the node beside the
// agent sees its process, so the session is live if either says so.
func merge(a, b model.Session) model.Session {
	if a.Remote && (!b.Remote || b.Live()) {
		a, b = b, a
	}
	if !a.Live() && b.Live() {
		a.State, a.Waiting = b.State, b.Waiting
	}
	return a
}
