package landing

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/checkouts"
	"agentsync/internal/landing/trial"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team"
	"agentsync/kv"
)

// toolPatience is how long an agent waits for a trial. Some give up on a tool after a minute.
const toolPatience = 45 * time.Second

// resultWait is how long the result of a trial waits for the agent that was told to call again.
const resultWait = 5 * time.Minute

// TrialsDeps are what the service uses.
type TrialsDeps struct {
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Gate      *team.Gate
	Landing   *Service
}

// Trials runs and records trials.
type Trials struct {
	env      *service.Env
	deps     TrialsDeps
	workers  *service.Workers
	checks   *savedChecks
	verdicts kv.MemoTable[string, verdict] // by project

	mu      sync.Mutex
	running map[string]*attempt // by what is merged and checked
	busy    map[string]int      // by project: how many trials are under way
	changes int                 // of busy, and of the last trials
}

type attempt struct {
	done   chan struct{}
	ended  time.Time // under Trials.mu; zero while it runs
	result model.Trial
	err    error
}

// NewTrials makes the service.
func NewTrials(env *service.Env, deps TrialsDeps) *Trials {
	return &Trials{
		env: env, deps: deps, workers: service.NewWorkers(env.Ctx), checks: &savedChecks{env: env, withheld: map[string]map[string]string{}},
		verdicts: kv.NewMemoTable[string, verdict](env.Memo, "verdict", model.Recent), running: map[string]*attempt{},
		busy: map[string]int{},
	}
}

// Start runs the saved checks that are to run by themselves.
func (s *Trials) Start() {
	auto := scheduler{Trials: s, tried: map[string]string{}}
	s.workers.Every(service.Tick, func(int) { auto.step() })
}

// Close stops the checks that are running.
func (s *Trials) Close() { s.workers.Close() }

// Try runs a trial with the saved check. It returns nil if that takes long: a later call joins the same trial.
func (s *Trials) Try(c *service.Call, args api.TrialArgs) (*model.Trial, error) {
	plan, err := s.Plan(c, args)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(plan.Project, plan.TargetCommit, plan.Work, plan.Saved)
	started := s.start(key, plan)
	select {
	case <-started.done:
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.running[key] == started {
			delete(s.running, key)
		}
		s.tellKeptLines(c, started.result)
		return &started.result, started.err
	case <-time.After(toolPatience):
		return nil, nil
	case <-c.Ctx.Done():
		return nil, c.Ctx.Err()
	}
}

// start returns the trial with that key, which may have ended without anybody waiting for it, or else begins one.
func (s *Trials) start(key string, plan model.TrialPlan) *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.running, func(_ string, a *attempt) bool { return !a.ended.IsZero() && time.Since(a.ended) > resultWait })
	if s.running[key] != nil {
		return s.running[key]
	}
	a := &attempt{done: make(chan struct{})}
	s.running[key] = a
	started := s.workers.Go(func() {
		defer close(a.done)
		a.result, a.err = s.run(plan, false)
		s.mu.Lock()
		defer s.mu.Unlock()
		a.ended = time.Now()
	})
	if !started {
		a.err = errors.New("the node is stopping; try again")
		close(a.done)
	}
	return a
}

func (s *Trials) run(plan model.TrialPlan, background bool) (model.Trial, error) {
	s.noteChange(plan.Project, +1)
	defer s.noteChange(plan.Project, -1)
	options := s.checks.options(plan.Project, plan.Saved)
	options.Background = background
	result, err := trial.Run(s.workers.Ctx, plan, options)
	if err != nil {
		return result, err
	}
	if result.Check != nil && !hasEnvironment(plan.Saved) {
		result.Check.Caveats = append(result.Check.Caveats,
			"of the terminal that saved the check it had only the PATH; saving it again gives it the other variables")
	}
	return result, s.record(plan, result)
}

// Record keeps what a client's trial found.
func (s *Trials) Record(c *service.Call, args api.TrialRecord) (api.None, error) {
	if args.Plan.Project = c.Project.ID; c.IsPerson() {
		s.checks.hold(c.Project.ID, args.Env, false)
	}
	s.tellKeptLines(c, args.Trial)
	return api.None{}, s.record(args.Plan, args.Trial)
}

func (s *Trials) tellKeptLines(c *service.Call, result model.Trial) {
	doubt := model.Sources{model.VisitSource + model.DoubtSource + "a check can read anything"}
	hasFailed := slices.ContainsFunc(result.Blocked, model.Blocked.ByCheck)
	if reason := s.deps.Gate.Silenced(c.Project.ID, doubt); reason != "" && hasFailed {
		c.Notice("other hosts do not get the failing lines: %s", reason)
	}
}

func (s *Trials) record(plan model.TrialPlan, result model.Trial) (err error) {
	if plan.Version != "" && len(result.Work) > 0 {
		sum := newVerdict(plan, result)
		switch check := result.Check; {
		case check == nil:
			sum.Line += ", unchecked"
		case check.NotRun != "":
			sum.Line += "; the check did not run: " + check.NotRun
		case check.TargetFails:
			sum.Line += "; the check fails on " + result.Target + " alone"
		}
		err = s.verdicts.Set(plan.Project, sum)
	}
	if plan.Version != "" {
		err = errors.Join(err, s.keep(plan, result))
	}
	if result.Check == nil || result.Check.TargetFails || result.Check.NotRun != "" {
		return err
	}
	return errors.Join(err, s.env.Bus.Publish(plan.Project, s.breakages(plan.Project, result)...))
}

// breakages drafts the pairs that a check failed on, and withdraws the earlier ones that it has overtaken.
func (s *Trials) breakages(project string, result model.Trial) (drafts []model.Draft) {
	var standing []string
	for _, blocked := range model.Filter(result.Blocked, model.Blocked.ByCheck) {
		partners := []model.Work{{Branch: result.Target}}
		if len(blocked.With) > 0 {
			partners = nil
		}
		ranOn := []string{result.WorkOf(blocked.Session).Checkout}
		for _, ref := range blocked.With {
			partners, ranOn = append(partners, result.WorkOf(ref)), append(ranOn, result.WorkOf(ref).Checkout)
		}
		sources := append(s.deps.Gate.CheckoutSources(project, ranOn...), model.ProjectSource+project)
		known, _ := s.env.Projects.ByID(project)
		for _, root := range s.deps.Sessions.RootsQuoted(known, result.Check.Command+"\n"+blocked.Detail) {
			sources = model.Union(sources, model.VisitSource+root)
		}
		for _, partner := range partners {
			broken := model.NewBreakage(partner, result.WorkOf(blocked.Session), blocked)
			standing = append(standing, broken.ID)
			drafts = append(drafts, model.From(sources, kv.Breakages.Put(broken))...)
		}
	}
	wasChecked := func(side model.BrokenSide) bool {
		return side.Checkout == "" || result.Check.Unproven == "" && slices.ContainsFunc(result.Order, func(ref string) bool {
			return result.WorkOf(ref).Checkout == side.Checkout && !slices.Contains(result.Check.Unchecked, ref)
		})
	}
	for _, item := range kv.Breakages.All(s.env.View, project) {
		sides := item.Value.Sides
		if item.Own && !slices.Contains(standing, item.Value.ID) && wasChecked(sides[0]) && wasChecked(sides[1]) {
			drafts = append(drafts, kv.Breakages.Withdraw(item.Value))
		}
	}
	return drafts
}
