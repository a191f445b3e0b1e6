package handoff

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"agentsync/internal/model"
)

// roundTrip is added to the model's time for the way to another host and back.
const roundTrip = 5 * time.Second

// remote returns the summary of another host's session. It asks that host, unless a model has published a current one.
func (s *Summaries) remote(ctx context.Context, session model.Session) model.Summary {
	if known, _ := s.env.View.SummaryOf(session); known.ByModel && !known.Stale {
		return known
	}
	summary, err := model.Summary{}, fmt.Errorf("%s is offline", session.Host)
	if s.deps.Sharing.Connected() {
		summary, err = s.deps.Peers.Summary(ctx, session, s.env.Config.Summaries.Timeout.Duration+roundTrip)
	}
	why := summary.Why
	if err != nil {
		why = err.Error()
	}
	if summary.Covers == "" {
		summary, _ = s.env.View.SummaryOf(session)
	}
	if summary.Covers == "" {
		summary = ExtractSummary(session, nil)
		summary.Rounds = session.Rounds
	}
	if !summary.ByModel || summary.Stale {
		summary.Why = why
	}
	return summary
}

// forPeer is the team.Summariser. Its Why says why no model has brought the summary up to date.
func (s *Summaries) forPeer(ctx context.Context, session model.Session, byOwner bool) (model.Summary, error) {
	update, why := s.fresh, ""
	if !byOwner && !s.env.Config.Summaries.AllowOthers {
		update, why = s.extract, s.env.Host+" runs a model only for its owner (summaries.allow_others)"
	}
	updated, err := update(ctx, session)
	summary, _ := s.published(session) // unlike updated, it keeps what a model wrote earlier
	if !summary.ByModel || summary.Stale {
		summary.Why, _, _ = strings.Cut(cmp.Or(why, updated.Why), programSaid) // what a program printed stays here
	}
	if ctx.Err() == nil {
		s.env.Report(err)
	}
	return summary, err
}
