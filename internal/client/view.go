package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/kv"
)

// Watches are a client's replicas of the node's bucket agentsync_view. Each
// begins when its topic is first read. The zero value is ready for use.
type Watches struct {
	mu       sync.Mutex
	conn     *nats.Conn
	open     context.Context // ends with conn
	replicas map[watched]*kv.TopicReplica
}

type watched struct {
	topic   api.Topic
	project string
}

// Close ends the watches.
func (w *Watches) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn != nil {
		w.conn.Close()
	}
}

func (w *Watches) connect(ctx context.Context, c Client) (*nats.Conn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn == nil || w.conn.IsClosed() {
		open, closed := context.WithCancel(context.WithoutCancel(ctx))
		conn, err := c.connectBus(ctx, closed)
		if err != nil {
			closed()
			return nil, err
		}
		w.conn, w.open, w.replicas = conn, open, map[watched]*kv.TopicReplica{}
	}
	return w.conn, nil
}

func (w *Watches) replica(v view, topic api.Topic) (*kv.TopicReplica, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn != v.conn {
		return nil, ErrNodeLeft
	}
	name := watched{topic, v.Project}
	if w.replicas[name] == nil {
		js, err := jetstream.New(v.conn)
		if err != nil {
			return nil, err
		}
		if w.replicas[name], err = kv.WatchTopic(w.open, js, string(topic), v.Project); err != nil {
			return nil, err
		}
	}
	return w.replicas[name], nil
}

// view is the bucket after one Sync.
type view struct {
	api.Scope
	ctx     context.Context
	watches *Watches
	conn    *nats.Conn
}

// readView has the node bring some topics up to date, and calls read. It starts
// over if the node is replaced meanwhile, or a watch falls out of step.
func (c Client) readView(ctx context.Context, args api.SyncArgs, read func(view) error) error {
	const attempts = 3
	v := view{ctx: ctx, watches: c.Watches}
	if v.watches == nil {
		v.watches = &Watches{}
		defer v.watches.Close()
	}
	for attempt := 1; ; attempt++ {
		var err error
		if v.conn, err = v.watches.connect(ctx, c); err != nil {
			return err
		}
		if v.Scope, err = Call(ctx, c, api.Sync, args); err != nil {
			return err
		}
		// A connection that outlives the Sync is to the node that answered it.
		if err = v.conn.Flush(); err == nil {
			err = read(v)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		v.conn.Close()
		if attempt == attempts {
			return err
		}
	}
}

// readTopic fills a list with a topic's entries.
func readTopic[T any](v view, topic api.Topic, into *[]T) error {
	replica, err := v.watches.replica(v, topic)
	if err == nil {
		*into, err = kv.ReadTopic[T](v.ctx, replica, v.Positions[topic])
	}
	if err == nil {
		*into, err = model.Masked(v.Hidden, *into)
	}
	return err
}

// Changes is the work in flight, and the decisions behind it.
type Changes struct {
	Changes   []api.FileChange `json:"changes"`
	Decisions []model.Note     `json:"decisions"`
}

// Changes lists changed files, latest first, in this project or in all.
func (c Client) Changes(ctx context.Context, all bool) (result Changes, err error) {
	args := api.SyncArgs{All: all, Sweep: true, Topics: []api.Topic{api.TopicChange, api.TopicDecision}}
	err = c.readView(ctx, args, func(v view) error {
		return errors.Join(readTopic(v, api.TopicChange, &result.Changes), readTopic(v, api.TopicDecision, &result.Decisions))
	})
	slices.SortStableFunc(result.Changes, func(a, b api.FileChange) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Path, b.Path))
	})
	slices.SortStableFunc(result.Decisions, func(a, b model.Note) int { return a.Created.Compare(b.Created) })
	return result, err
}

// Activity is who works in a project, and on what.
type Activity struct {
	Caller    string             // the calling session's ref, if known
	Sessions  []api.SessionEntry // the live ones, latest first
	Conflicts []model.Conflict   // the gravest first
	Claims    []api.Lease
	Tasks     []api.Task
}

// Activity describes this project.
func (c Client) Activity(ctx context.Context) (result Activity, err error) {
	args := api.SyncArgs{Sweep: true, Topics: []api.Topic{api.TopicSession, api.TopicConflict, api.TopicClaim, api.TopicTask}}
	err = c.readView(ctx, args, func(v view) error {
		result.Caller = v.Caller
		return errors.Join(
			readTopic(v, api.TopicSession, &result.Sessions), readTopic(v, api.TopicConflict, &result.Conflicts),
			readTopic(v, api.TopicClaim, &result.Claims), readTopic(v, api.TopicTask, &result.Tasks),
		)
	})
	result.Sessions = slices.DeleteFunc(result.Sessions, func(s api.SessionEntry) bool { return !s.Live() })
	slices.SortStableFunc(result.Sessions, func(a, b api.SessionEntry) int { return b.Updated.Compare(a.Updated) })
	slices.SortFunc(result.Conflicts, model.GravestFirst)
	return result, err
}
