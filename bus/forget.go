package bus

import (
	"context"
	"maps"
	"slices"

	"agentsync/internal/model"
)

// Erase leaves nothing on this node's disk of state that was replaced or withdrawn, nor of the facts that
// it wrote of some sessions. In shared projects the hub and the other hosts then erase those facts too.
func (l *Local) Erase(ctx context.Context, sessions []string) error {
	ctx = context.WithoutCancel(ctx)
	if err := l.forget(ctx, sessions); err != nil {
		return err
	}
	return l.eraseNow(ctx, model.LaneState)
}

// forget publishes a forgetting in each project that has facts of the sessions.
func (l *Local) forget(ctx context.Context, sessions []string) error {
	if len(sessions) == 0 {
		return nil
	}
	traces, err := l.findTraces(ctx, sessions)
	if err != nil {
		return err
	}
	for project, found := range traces {
		const perFact = 10_000
		drafts := found.withdrawals
		for hashes := range slices.Chunk(slices.Sorted(maps.Keys(found.hashes)), perFact) {
			drafts = append(drafts, model.NewDraft(model.Forgetting{Sessions: hashes}))
		}
		if err := l.Publish(project, drafts...); err != nil {
			return err
		}
	}
	return nil
}

// traces are what one project has of some sessions.
type traces struct {
	hashes      map[string]bool
	withdrawals []model.Draft // of the state that still stands
}

func (l *Local) findTraces(ctx context.Context, sessions []string) (byProject map[string]*traces, err error) {
	l.eraseMu.Lock()
	defer l.eraseMu.Unlock()
	doomed, byProject := model.Set(sessions), map[string]*traces{}
	note := func(facts []model.Fact) error {
		for _, fact := range facts {
			// Withdrawn state has only its key to say whose it was.
			for _, ref := range append(fact.Sessions(), fact.Key) {
				if !doomed[ref] || fact.Origin != l.origin {
					continue
				}
				if byProject[fact.Project] == nil {
					byProject[fact.Project] = &traces{hashes: map[string]bool{}}
				}
				found := byProject[fact.Project]
				found.hashes[model.SessionHash(ref)] = true
				if fact.Kind.Lane() == model.LaneState && !fact.Gone {
					found.withdrawals = append(found.withdrawals, model.Draft{Kind: fact.Kind, Key: fact.Key})
				}
			}
		}
		return nil
	}
	for _, lane := range []model.Lane{model.LaneState, model.LaneEvents, model.LaneRecords} {
		if err := (Reader{l.js}).Read(ctx, lane, Query{}, note); err != nil {
			return nil, err
		}
	}
	return byProject, nil
}
