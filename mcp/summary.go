package mcp

import (
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// summaryLine is a published summary in few tokens, for list_sessions.
type summaryLine struct {
	Goal          string `json:"goal,omitempty"`
	State         string `json:"state,omitempty"`
	LatestRequest string `json:"latest_request,omitempty"`
	Stale         bool   `json:"stale,omitempty"`
}

func summaryOf(s *model.Summary) *summaryLine {
	if s == nil {
		return nil
	}
	line := &summaryLine{State: text.Line(s.State, 400), LatestRequest: text.Line(s.LatestRequest, 160), Stale: s.Stale}
	if s.ByModel {
		line.Goal = text.Line(s.Goal, 200)
	}
	return line
}
