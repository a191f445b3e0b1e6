package kv

import "agentsync/internal/model"

// SummaryOf returns the newest summary that any host has published of a
// session, marked stale if the session has moved on since.
func (v *View) SummaryOf(session model.Session) (model.Summary, bool) {
	items := Summaries.Where(v, session.ProjectID, func(s model.Summary) bool { return s.Session == session.Ref })
	if len(items) == 0 {
		return model.Summary{}, false
	}
	summary := items[len(items)-1].Value
	summary.Stale = summary.Stale || session.Updated.After(summary.Updated)
	return summary, true
}
