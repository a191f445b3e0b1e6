package tasks

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/jobs"
	"agentsync/internal/landing"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team"
	"agentsync/internal/text"
	"agentsync/kv"
)

// settling is how long an open wait must seem hopeless before it fails. Facts of different streams
// overtake each other: that a session has ended can arrive before its answer does.
const settling = time.Second

// WaitsDeps are what the service uses.
type WaitsDeps struct {
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Gate      *team.Gate
	Mail      *mail.Service
	Claims    *Claims
	Tasks     *Service
	Landing   *landing.Service
}

// Waits ends waits.
type Waits struct {
	env     *service.Env
	deps    WaitsDeps
	workers *service.Workers
	added   jobs.Signal
	commits commitCache

	mu   sync.Mutex
	open map[string]*open // by id
}

// open is a wait that has not ended.
type open struct {
	model.Wait
	project  string
	sources  model.Sources
	ended    chan outcome // nil with Notify
	hopeless time.Time    // since when; the reviewer's alone
}

// NewWaits makes the service.
func NewWaits(env *service.Env, deps WaitsDeps) *Waits {
	return &Waits{
		env: env, deps: deps, workers: service.NewWorkers(env.Ctx), open: map[string]*open{},
		commits: commitCache{answers: map[commitKey]cachedOutcome{}},
	}
}

// Start takes up the waits that the last run left. Those of calls are dropped, since their clients ask again.
func (s *Waits) Start() {
	for _, project := range s.env.View.Projects() {
		for _, item := range kv.Waits.All(s.env.View, project) {
			switch {
			case !item.Own:
			case item.Value.Notify:
				s.open[item.Value.ID] = &open{Wait: item.Value, project: project}
			default:
				s.env.Report(s.env.Bus.Publish(project, kv.Waits.Withdraw(item.Value)))
			}
		}
	}
	s.workers.Go(s.run)
	s.workers.Every(time.Minute, func(int) { s.followCheckouts() })
	s.followCheckouts()
}

// Close stops the service.
func (s *Waits) Close() { s.workers.Close() }

// Wait answers api.Wait.
func (s *Waits) Wait(c *service.Call, args api.WaitArgs) (api.Waited, error) {
	wait, err := s.resolve(c, args)
	if err != nil {
		return api.Waited{}, err
	}
	project := c.Project.ID
	if result := s.newScene(c.Ctx, project).judge(wait); result.isOver() {
		return s.report(c, wait, result), nil
	}
	o := &open{Wait: wait, project: project}
	if wait.Kind == model.WaitFree {
		o.sources = SourcesOf(s.deps.Gate, c, wait.Session, wait.Name)
		if reason := s.deps.Gate.Silenced(project, o.sources); reason != "" {
			c.Notice("other hosts do not see this wait: %s", reason)
		}
	}
	if wait.Notify {
		return api.Waited{
			Pending: true, Reason: s.env.View.DescribeWait(project, wait), Unwakeable: s.deps.Mail.WhyUnwakeable(wait.Session),
		}, s.add(o)
	}
	o.ended = make(chan outcome, 1)
	if err := s.add(o); err != nil {
		return api.Waited{}, err
	}
	defer func() { s.env.Report(s.remove(o)) }()
	c.Park()
	select {
	case result := <-o.ended:
		return s.report(c, wait, result), nil
	case <-c.Ctx.Done():
		return api.Waited{}, c.Ctx.Err()
	}
}

func (s *Waits) report(c *service.Call, wait model.Wait, result outcome) api.Waited {
	waited := api.Waited{Done: result.done, Reason: result.reason, TimedOut: result.timedOut}
	if result.timedOut && model.IsSession(wait.Session) {
		waited.Unwakeable = s.deps.Mail.WhyUnwakeable(wait.Session)
	}
	if result.reply != nil {
		waited.Reply = &mail.Report([]kv.Mail{*result.reply})[0]
		isWaiter := wait.Session == c.Author(s.env) || c.Caller == "" && c.ViaMCP()
		if isWaiter && result.reply.Value.To == wait.Session {
			*waited.Reply = s.deps.Mail.HandOver(c, *result.reply)
		}
	}
	return waited
}

// add publishes a session's wait, for listings and for other sessions that might wait for it.
func (s *Waits) add(o *open) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if model.IsSession(o.Session) {
		if err := s.env.Bus.Publish(o.project, model.From(o.sources, kv.Waits.Put(o.Wait))...); err != nil {
			return err
		}
	}
	s.open[o.ID] = o
	s.added.Raise()
	return nil
}

func (s *Waits) remove(o *open) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[o.ID] != o { // the session has asked for the same again
		return nil
	}
	delete(s.open, o.ID)
	if !model.IsSession(o.Session) {
		return nil
	}
	return s.env.Bus.Publish(o.project, kv.Waits.Withdraw(o.Wait))
}

func (s *Waits) all() []*open {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.open))
}

func (s *Waits) run() {
	for ctx := s.workers.Ctx; ctx.Err() == nil; {
		changed, added := s.env.View.Changed(), s.added.Next()
		var due <-chan time.Time
		if next := s.review(ctx); !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-changed:
		case <-added:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// review ends the waits that are over, and returns when one could end with no change to the view, or zero.
func (s *Waits) review(ctx context.Context) (next time.Time) {
	dueAt := func(t time.Time) {
		if !t.IsZero() && (next.IsZero() || t.Before(next)) {
			next = t
		}
	}
	scenes, now := map[string]*scene{}, time.Now()
	for _, o := range s.all() {
		if scenes[o.project] == nil {
			scenes[o.project] = s.newScene(ctx, o.project)
		}
		result := scenes[o.project].judge(o.Wait)
		switch {
		case !result.isOver():
			o.hopeless = time.Time{}
			dueAt(o.Until)
			dueAt(result.due)
		case !result.done && !result.timedOut && now.Sub(cmp.Or(o.hopeless, now)) < settling:
			o.hopeless = cmp.Or(o.hopeless, now)
			dueAt(o.hopeless.Add(settling))
		default:
			if err := s.end(o, result); err != nil {
				s.env.Report(err)
				dueAt(now.Add(time.Minute))
			}
		}
	}
	return next
}

func (s *Waits) end(o *open, result outcome) error {
	if !o.Notify {
		select {
		case o.ended <- result:
		default: // it has been told, and is about to go
		}
		return nil
	}
	if result.reply == nil || !s.deps.Mail.Announces(*result.reply) {
		project := o.project
		if session, _ := s.deps.Sessions.Get(o.Session); !slices.Contains(session.Projects, project) { // it reads only its own projects' mail
			project = cmp.Or(session.ProjectID, project)
		}
		if err := s.env.Bus.Publish(project, kv.Messages.Put(s.wakeUp(o, result))); err != nil {
			return err
		}
	}
	return s.remove(o)
}

// wakeUp has the same id each time, so that a crash before the wait is removed does not wake the session twice.
func (s *Waits) wakeUp(o *open, result outcome) model.Message {
	verdict := " has failed: "
	if result.done {
		verdict = " is over: "
	}
	return model.Message{
		ID: text.Hash(o.ID, o.Since.UTC().Format(time.RFC3339Nano))[:12], From: model.NodeRef, To: o.Session,
		Sent: time.Now().UTC(), Wake: true,
		Text: "Your wait for " + s.env.View.DescribeWait(o.project, o.Wait) + verdict + result.reason + ".",
	}
}

// followCheckouts keeps the projects followed in which work is waited for, since git tells nobody of a merge.
func (s *Waits) followCheckouts() {
	var projects []string
	for _, o := range s.all() {
		if o.Kind == model.WaitLanded {
			projects = model.Union(projects, o.project)
		}
	}
	for _, project := range projects {
		s.deps.Checkouts.Follow(project)
	}
}
