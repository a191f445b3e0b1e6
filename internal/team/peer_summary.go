package team

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentsync/bus"
	"agentsync/internal/model"
	"agentsync/internal/team/privacy"
	"agentsync/kv"
)

// Summariser brings the summary of one of this host's sessions up to date for another host.
// ByOwner says that the other host is this person's own.
type Summariser func(ctx context.Context, session model.Session, byOwner bool) (model.Summary, error)

// AnswerSummariesWith sets who answers the questions for summaries. Call it before the relay starts.
func (s *Peers) AnswerSummariesWith(summarise Summariser) { s.summarise = summarise }

// Summary asks a session's host for its summary. An answer that withholds it has only Why.
func (s *Peers) Summary(ctx context.Context, session model.Session, timeout time.Duration) (model.Summary, error) {
	isOnline := func(host kv.Item[model.Host]) bool { return kv.IsOnline(host, time.Now()) }
	online := model.Filter(s.hostsOf(session), isOnline)
	if len(online) == 0 {
		return model.Summary{}, fmt.Errorf("%s is offline", session.Host)
	}
	byLevel := func(a, b kv.Item[model.Host]) int { return a.Value.Level.Rank() - b.Value.Level.Rank() }
	host := slices.MaxFunc(online, byLevel)
	if level := host.Value.Level; !level.Covers(model.KindSummary.Spec().Level) {
		err := fmt.Errorf("%s shares the project at level %s, which has no summaries", session.Host, level)
		return model.Summary{}, err
	}
	q := question{Want: wantSummary, Session: session.Ref}
	answer, err := s.put(ctx, session.ProjectID, host.Fact.Writer(), q, timeout)
	if errors.Is(err, bus.ErrNoAnswer) {
		return model.Summary{}, fmt.Errorf("%s did not answer in time", session.Host)
	}
	var summary model.Summary
	if err == nil {
		err = json.Unmarshal(answer, &summary)
	}
	if err != nil {
		return model.Summary{}, fmt.Errorf("ask %s: %w", session.Host, err)
	}
	summary.Session = session.Ref
	return summary, nil
}

// summaryFor returns as much of a session's summary as the asking host may have.
func (s *Peers) summaryFor(ctx context.Context, ref string) model.Summary {
	gate, staysHere := s.deps.Gate, "the session also works in another project, so its summary stays on its host"
	session, _ := s.deps.Sessions.Get(ref)
	shows := func(share model.Share) bool { return gate.Shows(ref, share) }
	shownIn := model.Filter(s.deps.Sharing.SharesFor(ctx), shows)
	share, isShownAtHome := model.ShareIn(shownIn, session.ProjectID)
	hosts := kv.Hosts.All(s.env.View, session.ProjectID)
	asker := slices.IndexFunc(hosts, func(host kv.Item[model.Host]) bool {
		return host.Fact.Writer() == bus.AskerOf(ctx).Writer
	})
	switch {
	case len(shownIn) == 0: // the same for a session that does not exist
		return model.Summary{Why: s.env.Host + " does not share that session"}
	case !isShownAtHome, len(shownIn) > 1 && asker < 0:
		return model.Summary{Why: "the session only reaches in from another project, and its summary stays with that"}
	case !gate.Tells(ref, model.KindSummary, share):
		return model.Summary{Why: staysHere}
	}
	summary, err := s.summarise(ctx, session.Session, asker >= 0 && s.env.IsOwners(hosts[asker].Fact))
	if err != nil {
		return model.Summary{Why: s.env.Host + " could not read the session"}
	}
	// The gate rewrites lists in place, and the view shares these.
	summary.Decisions, summary.NextSteps = slices.Clone(summary.Decisions), slices.Clone(summary.NextSteps)
	summary.Files, summary.Todos = slices.Clone(summary.Files), slices.Clone(summary.Todos)
	if answer, leaves := privacy.Answer(gate.Gate, summary, nil, share); leaves {
		return answer
	}
	return model.Summary{Why: staysHere}
}
