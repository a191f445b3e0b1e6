package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
)

// TailKinds are the kinds of event that Tail gives.
func TailKinds() []string {
	kinds := model.KindsWhere(func(spec *model.KindSpec) bool { return spec.Event.Name != "" })
	return model.Map(kinds, func(kind model.Kind) string { return kind.Spec().Event.Name })
}

// TailOptions select events.
type TailOptions struct {
	Since  time.Duration // how far back to start
	Kinds  []string      // empty for all
	All    bool          // every project
	Follow bool
	// CaughtUp, if set, is called when the past has been passed on and following begins.
	CaughtUp func()
}

// Tail passes on past events in order of time and then, if it follows, new
// ones as they come. It outlasts a restart of the node.
func (c Client) Tail(ctx context.Context, options TailOptions, each func(Event) error) error {
	for _, kind := range options.Kinds {
		if !slices.Contains(TailKinds(), kind) {
			return api.Usagef("unknown kind %q: use %s", kind, strings.Join(TailKinds(), ", "))
		}
	}
	t := &tail{client: c, options: options, each: each, from: time.Now().Add(-options.Since), passed: map[source]uint64{}}
	for {
		if err := t.run(ctx); !errors.Is(err, ErrNodeLeft) || !options.Follow {
			return err
		}
		t.client.Notice = nil
	}
}

type tail struct {
	client   Client
	options  TailOptions
	each     func(Event) error
	from     time.Time
	scope    api.Scope
	arrivals int
	synced   bool              // since the facts in hand arrived
	passed   map[source]uint64 // the last fact passed on
}

// source is one writer's facts of a project in a lane, which come in order.
type source struct {
	lane                   model.Lane
	project, origin, epoch string
}

func (t *tail) sync(ctx context.Context) error {
	scope, err := Call(ctx, t.client, api.Sync, api.SyncArgs{All: t.options.All})
	if t.synced = true; err == nil {
		t.scope = scope
	}
	return err
}

func (t *tail) run(ctx context.Context) error {
	if err := t.sync(ctx); err != nil {
		return err
	}
	lanes := []model.Lane{model.LaneEvents, model.LaneRecords}
	return t.client.ReadBus(ctx, func(ctx context.Context, reader bus.Reader) error {
		query, began := bus.Query{Project: t.scope.Project, Since: t.from, Skim: true}, time.Now()
		past, err := t.readPast(ctx, reader, lanes, query)
		if err != nil {
			return err
		}
		if err := t.emit(past); err != nil || !t.options.Follow {
			return err
		}
		if t.options.CaughtUp != nil {
			t.options.CaughtUp()
		}
		query.Since, query.Follow = began, true
		return t.follow(ctx, reader, lanes, query)
	})
}

// readPast returns events in order of time. An event is large, so they are sorted as pointers.
func (t *tail) readPast(ctx context.Context, reader bus.Reader, lanes []model.Lane, query bus.Query) (past []*Event, err error) {
	for _, lane := range lanes {
		err := reader.Read(ctx, lane, query, func(facts []model.Fact) error {
			past = append(past, t.events(ctx, facts)...)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	// A first index publishes edits long after they were made.
	past = slices.DeleteFunc(past, func(event *Event) bool { return event.own && event.Time.Before(t.from) })
	slices.SortFunc(past, func(a, b *Event) int { return cmp.Or(a.Time.Compare(b.Time), a.arrival-b.arrival) })
	return past, nil
}

func (t *tail) follow(ctx context.Context, reader bus.Reader, lanes []model.Lane, query bus.Query) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	arrivals := make(chan []model.Fact)
	for _, lane := range lanes {
		go func() {
			cancel(reader.Read(ctx, lane, query, func(facts []model.Fact) error {
				select {
				case arrivals <- facts:
				case <-ctx.Done():
				}
				return nil
			}))
		}()
	}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case facts := <-arrivals:
			t.synced = false
			if err := t.emit(t.events(ctx, facts)); err != nil {
				return err
			}
		}
	}
}

func (t *tail) emit(events []*Event) error {
	for _, event := range events {
		if err := t.each(*event); err != nil {
			return err
		}
	}
	return nil
}

// events converts the facts that are wanted and have not been passed on.
func (t *tail) events(ctx context.Context, facts []model.Fact) []*Event {
	var events []*Event
	for _, fact := range facts {
		spec := fact.Kind.Spec()
		source := source{spec.Lane, fact.Project, fact.Origin, fact.Epoch}
		if spec.Event.Name == "" || fact.Seq <= t.passed[source] {
			continue
		}
		t.passed[source] = fact.Seq
		if spec.Content == model.Prose || spec.Content == model.Patterns {
			if t.scope.Caller != "" && !t.synced && t.sync(ctx) != nil { // its words may be newly hidden
				continue
			}
			fact.Data = t.scope.Hidden.Mask(fact.Data)
		}
		fact = t.scope.Owners.Localise(fact)
		described, ok := eventOf(fact)
		if !ok || len(t.options.Kinds) > 0 && !slices.Contains(t.options.Kinds, described.Kind) {
			continue
		}
		event := Event{Event: described, own: fact.Writer() == t.scope.Writer}
		// A node writes the kinds that never leave, such as conflicts, about any host's sessions.
		vouched := event.own || spec.Level == model.LevelNever
		_, kept := t.scope.Keepers[fact.Project][event.Session]
		if t.scope.Names[fact.Project] == "" || !vouched && !kept && model.IsSession(event.Session) && !t.synced {
			_ = t.sync(ctx) // for a project or session that is new; without it the event stays as it is
		}
		if !vouched && !t.scope.Keepers[fact.Project].Allow(fact, event.Session) {
			event.Session = model.Person(fact.Owner)
		}
		event.Project = t.scope.Names[fact.Project]
		t.arrivals++
		event.arrival = t.arrivals
		events = append(events, &event)
	}
	return events
}
