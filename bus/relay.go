package bus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
)

// RelayOptions configure a relay. To change them, stop it and start another.
type RelayOptions struct {
	Membership Membership
	Shares     []model.Share
	// Held says, by project, why nothing of it is sent for now. It is still pulled, and its new facts wait on disk.
	Held     map[string]string
	OwnHosts []string // the ids of further hosts that count as the person's own
	// Outbound gives the form in which a fact may leave, or false if it may
	// not. Nothing reaches the hub but through it.
	Outbound func(model.Fact, model.Share) (model.Fact, bool)
	// Ordered gives the hub's order of each claim and hold, this node's own included.
	Ordered func(claim model.Fact, order uint64)
	// Answer gives the answer to another node's AskIn, in the form in which it may leave.
	// Pass its context to AskerOf to learn who asks.
	Answer func(ctx context.Context, question []byte) ([]byte, error)
	// Departed is told, by origin, when hosts last ceased to be members of a project, by this machine's clock.
	Departed func(project string, ended map[string]time.Time)
	// Cloned is called when another node turns out to be a copy of this one.
	// The relay has ended, and the bus must be opened again.
	Cloned func()
}

// RelayStatus says how the relay is doing.
type RelayStatus struct {
	Connected bool
	Current   bool           // all that the hub had on connecting has been pulled
	Flushed   bool           // nothing waits to be sent
	Failure   string         // why the last connection ended; empty before the first has
	Since     time.Time      // when Connected last changed
	Skipped   map[string]int // messages on the hub that failed a check, by reason
	Stalled   []string       // why the hub refuses some facts for now
	Ceiling   model.Level    // the most that the hub lets a member share, if it has said
	Refused   bool           // the hub is there, and does not admit this host
}

// Relay copies the facts of shared projects to a hub, and other nodes' facts back.
type Relay struct {
	local    *Local
	options  RelayOptions
	stop     context.CancelFunc
	done     chan struct{}
	changed  jobs.Signal
	view     atomic.Pointer[seal.View]
	personal sync.Map // by writer: the id of the roster under which it gives this host more than the team

	// statusMu is taken after the rosters' lock. No lock is taken under it.
	statusMu  sync.Mutex
	status    RelayStatus
	current   *exchange
	skipped   skipped
	behind    int               // pulls that have not caught up
	rekeying  bool              // the keys have changed, and the next exchange has yet to begin
	stalled   map[string]string // by push: why the hub refuses it
	sent      map[string]uint64 // by push: all of this node's facts up to here are dealt with
	retracted map[string]uint64 // by retraction: the first voidRevision that it has yet to deal with
}

// StartRelay starts relaying, and keeps trying while the hub is away.
func (l *Local) StartRelay(ctx context.Context, options RelayOptions) *Relay {
	r := &Relay{local: l, options: options, done: make(chan struct{}), skipped: skipped{}}
	r.status = RelayStatus{Since: time.Now()}
	// If the keyring cannot be saved, each connection fails for that reason before it sends.
	view, _ := l.keyring.Reconcile(r.situation())
	r.view.Store(view)
	var ends map[string]time.Time
	l.memo.Get(r.endsMemo(), &ends)
	r.tellEnds(ends, view)
	ctx, r.stop = context.WithCancel(ctx)
	go r.run(ctx)
	return r
}

// Stop ends the relay and waits for it.
func (r *Relay) Stop() {
	r.stop()
	<-r.done
}

// Status returns the relay's state now.
func (r *Relay) Status() RelayStatus {
	seq := r.local.lastWritten()
	r.statusMu.Lock()
	defer r.statusMu.Unlock()
	status := r.status
	status.Skipped = r.skipped.count(time.Now())
	status.Stalled = slices.Compact(slices.Sorted(maps.Values(r.stalled)))
	status.Flushed = status.Connected && !r.rekeying && (r.stalled[rosterWrites] != "" || !r.Rosters().Unsettled())
	status.Current = status.Flushed && r.behind == 0
	for _, sent := range r.sent {
		status.Flushed = status.Flushed && sent >= seq
	}
	for _, revision := range r.retracted {
		status.Flushed = status.Flushed && revision > r.local.voidRevision.Load()
	}
	return status
}

// pulled reports whether all that the hub had when this exchange began has been read.
func (r *Relay) pulled() bool {
	r.statusMu.Lock()
	defer r.statusMu.Unlock()
	return r.behind == 0
}

func (r *Relay) connected() (*exchange, error) {
	r.statusMu.Lock()
	defer r.statusMu.Unlock()
	if r.status.Connected {
		return r.current, nil
	} else if r.status.Failure == "" {
		return nil, errors.New("the hub has not answered yet")
	}
	return nil, fmt.Errorf("the hub is away: %s", r.status.Failure)
}

// Conn returns the connection to the hub, for requests that are not facts.
func (r *Relay) Conn() (*nats.Conn, error) {
	e, err := r.connected()
	if err != nil {
		return nil, err
	}
	return e.hub.conn, nil
}

// Await waits until the status passes a test, and reports whether it did in time.
func (r *Relay) Await(ctx context.Context, timeout time.Duration, test func(RelayStatus) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return r.changed.Wait(ctx, func() bool { return test(r.Status()) }) == nil
}

func (r *Relay) update(change func()) {
	r.statusMu.Lock()
	change()
	r.statusMu.Unlock()
	r.changed.Raise()
}

func (r *Relay) run(ctx context.Context) {
	const firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second
	defer close(r.done)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := r.connection(ctx)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, errCloned) {
			r.local.options.Log.Warn(err.Error())
			r.options.Cloned()
			return
		}
		r.update(func() {
			if r.status.Failure != err.Error() {
				r.local.options.Log.Warn("the hub is away", "reason", err)
			}
			if r.status.Connected {
				r.status.Since = time.Now()
			}
			r.status.Connected, r.status.Failure, r.stalled = false, err.Error(), nil
			_, r.status.Refused = errors.AsType[refusedError](err)
		})
		if time.Since(began) > 5*longestPause {
			pause = firstPause
		}
		if jobs.Sleep(ctx, pause) != nil {
			return
		}
	}
}

// exchange is the work of one connection under one set of keys: several loops that all end when one fails.
type exchange struct {
	*Relay
	hub     *hubLink
	rosters *rosters
	view    *seal.View // as it began: the keys under which it sends
	ctx     context.Context
	fail    context.CancelCauseFunc
	loops   sync.WaitGroup
	asked   sync.Map // by writer and id: a channel for the answer
}

func (e *exchange) spawn(loop func() error) {
	e.loops.Go(func() {
		if err := loop(); err != nil {
			e.fail(err)
		}
	})
}

// connection relays until something fails, and returns that failure.
func (r *Relay) connection(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	hub, err := r.local.dialHub(ctx, r.options.Membership, fail)
	if err != nil {
		return err
	}
	defer hub.conn.Close()
	known := &rosters{relay: r, hub: hub, listed: map[string]seal.Member{}, ends: map[string]time.Time{}}
	if err := known.findListed(ctx); err != nil {
		return hub.explain(err)
	}
	// Subscribe before asking for the departures, so that none is missed in between.
	announcements, err := hub.conn.SubscribeSync(protocol.PeerSubject(r.local.Origin(), protocol.FromHub))
	if err != nil {
		return hub.explain(err)
	}
	departures, err := known.askDepartures(ctx)
	if err != nil {
		return hub.explain(err)
	}
	known.departed.Add(departures...)
	known.noteEnds(departures)
	var following sync.WaitGroup
	defer following.Wait()
	defer fail(nil)
	loaded := make(chan struct{})
	following.Go(func() { fail(known.follow(ctx, loaded)) })
	select {
	case <-loaded:
		following.Go(func() { fail(known.followDepartures(ctx, announcements)) })
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		if err := r.exchange(ctx, hub, known); !errors.Is(err, errRekeyed) {
			fail(err)
		}
	}
	return hub.explainIfLimit(context.Cause(ctx))
}

func (r *Relay) exchange(ctx context.Context, hub *hubLink, known *rosters) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	e := &exchange{Relay: r, hub: hub, rosters: known, view: known.begin(fail), ctx: ctx, fail: fail}
	r.update(func() { r.stalled, r.retracted = map[string]string{}, map[string]uint64{} })
	if err := errors.Join(e.startListening(), e.keepCard()); err != nil {
		fail(err)
	}
	for _, share := range r.options.Shares {
		if reason := r.options.Held[share.Project]; reason != "" {
			r.update(func() { r.stalled["held "+share.Project] = reason })
			e.startPulls(share.Project, share)
			continue
		}
		for _, c := range channelsOf(share, hub.welcome.MaxLevel) {
			e.startPushes(c)
		}
		e.startRetraction(share)
		if !share.Withdrawn {
			e.startPulls(share.Project, share)
			e.spawn(func() error { return e.refill(channel{share: share}) })
		}
	}
	e.startDiscovery()
	e.spawn(e.maintainRosters)
	r.update(func() {
		if !r.status.Connected {
			r.status = RelayStatus{Connected: true, Since: time.Now(), Ceiling: hub.welcome.MaxLevel}
		}
		r.current = e
		// Undo the count that rosters.begin added to keep Current false until all pulls had started.
		r.behind--
	})
	<-ctx.Done()
	e.loops.Wait()
	return context.Cause(ctx)
}
