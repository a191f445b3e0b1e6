package ui

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/config"
	"agentsync/internal/model"
)

const (
	timelineColumns = 100
	defaultLanes    = 30
	latestListed    = 40
	eagerPatience   = time.Second
)

type timelineArgs struct {
	Since string `json:"since"`
	Limit int    `json:"limit"` // of lanes
	Eager bool   `json:"eager"` // do not wait long for the past to be read
}

// timeline is events gathered into columns, so that its size follows the
// screen and not the history. It runs from the first event to the last.
type timeline struct {
	From    time.Time      `json:"from"`
	To      time.Time      `json:"to"`
	Columns int            `json:"columns"`
	Lanes   []*lane        `json:"lanes"` // the latest active first
	Total   int            `json:"total"` // of lanes
	Events  int            `json:"events"`
	Latest  []client.Event `json:"latest"`            // newest first
	Reading bool           `json:"reading,omitempty"` // the past is still being read, and the page will be told
}

// lane is what one session, person or checkout was party to.
type lane struct {
	Ref   string  `json:"ref"`
	Marks []*mark `json:"marks"`

	last    time.Time
	events  []*client.Event
	byPlace map[place]*mark
}

type place struct {
	column int
	kind   string
}

// mark is the events of one kind in one column, of which Event is the latest.
type mark struct {
	Column int           `json:"column"`
	Count  int           `json:"count"`
	From   time.Time     `json:"from"` // the time of the first
	Event  *client.Event `json:"event"`
}

func (s *server) timeline(ctx context.Context, c client.Client, args timelineArgs) (timeline, error) {
	since, err := config.ParseDuration(cmp.Or(args.Since, "1d"))
	if err != nil {
		return timeline{}, api.Usagef("since: %v", err)
	} else if args.Limit < 0 {
		return timeline{}, api.Usagef("the limit must be 1 or more, not %d", args.Limit)
	}
	source, err := s.feedOf(ctx, c)
	if err != nil {
		return timeline{}, err
	}
	wait := ctx
	if args.Eager {
		var cancel context.CancelFunc
		wait, cancel = context.WithTimeout(ctx, eagerPatience)
		defer cancel()
	}
	events, err := source.history(wait)
	if errors.Is(err, context.DeadlineExceeded) {
		return timeline{Reading: true}, nil
	} else if err != nil {
		return timeline{}, err
	}
	shown, err := withoutForgotten(ctx, c, events, time.Now().Add(-since))
	return arrange(shown, cmp.Or(args.Limit, defaultLanes)), err
}

// withoutForgotten returns the events since a time, less those of a session that the project no longer has.
// The feed has read them before they were erased, and messages are never erased.
func withoutForgotten(ctx context.Context, c client.Client, all []*client.Event, since time.Time) ([]*client.Event, error) {
	refs, err := client.Call(ctx, c, api.Roster, api.None{})
	known := model.Set(refs)
	isGone := func(ref string) bool { return !known[ref] && model.IsSession(ref) }
	return model.Filter(all, func(e *client.Event) bool {
		return !e.Time.Before(since) && !isGone(e.Session) && !isGone(e.To) && !slices.ContainsFunc(e.Sessions, isGone)
	}), err
}

func arrange(events []*client.Event, limit int) timeline {
	result := timeline{Columns: timelineColumns, Events: len(events)}
	if len(events) == 0 {
		return result
	}
	// Another host's events may come late.
	slices.SortStableFunc(events, func(a, b *client.Event) int { return a.Time.Compare(b.Time) })
	result.From, result.To = events[0].Time, events[len(events)-1].Time
	for _, event := range slices.Backward(events[max(len(events)-latestListed, 0):]) {
		result.Latest = append(result.Latest, *event)
	}

	lanes := map[string]*lane{}
	for _, event := range events {
		for _, ref := range partiesTo(event) {
			its := lanes[ref]
			if its == nil {
				its = &lane{Ref: ref, byPlace: map[place]*mark{}}
				lanes[ref] = its
			}
			its.last, its.events = event.Time, append(its.events, event)
		}
	}
	ranked := slices.SortedFunc(maps.Values(lanes), func(a, b *lane) int { return cmp.Or(b.last.Compare(a.last), cmp.Compare(a.Ref, b.Ref)) })
	result.Lanes, result.Total = ranked[:min(limit, len(ranked))], len(ranked)
	columnWidth := result.To.Sub(result.From)/timelineColumns + 1
	for _, shown := range result.Lanes {
		for _, event := range shown.events {
			shown.add(int(event.Time.Sub(result.From)/columnWidth), event)
		}
	}
	return result
}

func partiesTo(event *client.Event) []string {
	switch {
	case len(event.Sessions) > 0:
		return event.Sessions
	case event.To != "" && event.To != event.Session:
		return []string{event.Session, event.To}
	}
	return []string{event.Session}
}

func (l *lane) add(column int, event *client.Event) {
	at := place{column, event.Kind}
	if l.byPlace[at] == nil {
		l.byPlace[at] = &mark{Column: column, From: event.Time}
		l.Marks = append(l.Marks, l.byPlace[at])
	}
	l.byPlace[at].Count++
	l.byPlace[at].Event = event
}
