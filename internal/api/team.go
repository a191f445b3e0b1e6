package api

import (
	"time"

	"agentsync/internal/model"
)

// Operations on the hub and on sharing.
var (
	Join    = Op[JoinArgs, Team]{"join"}
	Leave   = Op[None, Team]{"leave"}
	Share   = Op[ShareArgs, Team]{"share"}
	Unshare = Op[None, Team]{"unshare"}
	Hosts   = Op[None, Team]{"hosts"}
)

// JoinArgs name a hub. Inside a repository, its project is shared at Level.
type JoinArgs struct {
	Target string      `json:"target"`
	Level  model.Level `json:"level,omitempty"`
}

// ShareArgs say how much to share.
type ShareArgs struct {
	Level model.Level `json:"level,omitempty"`
}

// Team is this host's place among others.
type Team struct {
	Hub       string          `json:"hub"` // empty if this host has joined none
	Connected bool            `json:"connected"`
	Failure   string          `json:"failure,omitempty"`
	Skipped   map[string]int  `json:"skipped,omitempty"` // facts that failed a check, by reason
	Shares    []SharedProject `json:"shares"`
	Hosts     []TeamHost      `json:"hosts"`
}

// SharedProject is a project that leaves this machine.
type SharedProject struct {
	Project string      `json:"project"`
	Level   model.Level `json:"level"`
}

// TeamHost is a host that shares a project with this one, or this one.
type TeamHost struct {
	Name     string    `json:"name"`
	Owner    string    `json:"owner"`
	Origin   string    `json:"origin"`
	Version  string    `json:"version"`
	Online   bool      `json:"online"`
	Self     bool      `json:"self"`
	LastSeen time.Time `json:"last_seen"`
	Projects []string  `json:"projects"`
}
