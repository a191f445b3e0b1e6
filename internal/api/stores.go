package api

import (
	"agentsync/adapters"
	"agentsync/internal/model"
)

// Agents describes each agent's store and how far it is supported.
var Agents = Op[None, AgentList]{"agents"}

// AgentList is every agent that is known, and the state of the reading.
type AgentList struct {
	Agents []Agent   `json:"agents"`
	Index  IndexSize `json:"index"`
	// Watched counts the stores' watched folders, and Unwatched those that
	// exceed the node's budget and are scanned.
	Watched   int `json:"watched"`
	Unwatched int `json:"unwatched"`
}

// Agent is one agent on this host.
type Agent struct {
	Name     string `json:"name"`
	Title    string `json:"title"`
	Found    bool   `json:"found"`
	Excluded bool   `json:"excluded"`
	// Locations are where its store was found, or else where it was looked for.
	Locations []string          `json:"locations"`
	Sessions  int               `json:"sessions"`
	History   bool              `json:"history"`
	Edits     bool              `json:"edits"`  // without hooks
	Alerts    string            `json:"alerts"` // when they arrive; empty if they cannot
	Wake      bool              `json:"wake"`
	Tested    adapters.Evidence `json:"tested"`
	Problems  []model.Problem   `json:"problems"`
}

// IndexSize is how full the index is.
type IndexSize struct {
	Bytes   int64 `json:"bytes"`
	Limit   int64 `json:"limit"`   // 0 for none
	Trimmed int   `json:"trimmed"` // sessions whose text was dropped to fit
}
