package hooks

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/alerts"
	"agentsync/internal/checkouts"
	"agentsync/internal/handoff"
	"agentsync/internal/index"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/rpc"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/tasks"
	"agentsync/internal/team"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Shares of a hook's time that have passed when it stops waiting.
const (
	catchUpShare  = 0.6  // for the stores and the checkouts
	analysisShare = 0.85 // for the conflicts
	// Beyond a few sessions at work, the first share shrinks with their number, down to the least.
	// Git is then always busy, and the next hook is never far off.
	fewAtWork, leastShare = 4, 0.05
)

// Deps are what the service uses.
type Deps struct {
	Stores    *index.Stores
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Gate      *team.Gate
	Team      *team.Service
	Mail      *mail.Service
	Claims    *tasks.Claims
	Alerts    *alerts.Service
	Handoff   *handoff.Service
}

// Service answers hooks.
type Service struct {
	env     *service.Env
	deps    Deps
	workers *service.Workers
	told    kv.MemoTable[listener, alerts.Told]
	passes  kv.MemoTable[passKey, pass]
	greeted kv.MemoTable[string, time.Time]
	// toldBlind holds, by session, the blind spots that it knows of.
	toldBlind kv.MemoTable[string, map[string]bool]
	heard     kv.MemoTable[heardKey, bool]
	// unchecked has the paths that were edited without the check before.
	unchecked kv.MemoTable[listener, []string]
	// untold has, by session, the notices whose prompt was lost, and that nothing else would bring again.
	untold     kv.MemoTable[string, []string]
	turnStarts kv.MemoTable[string, turnStart] // by session

	carriedMu sync.Mutex
	carried   kv.MemoTable[string, carried] // by session
	openings  kv.MemoTable[string, news]    // by session: what went with its start, until its model has run

	stashesMu sync.Mutex
	stashes   kv.MemoTable[string, stashBook] // by a repository's common folder

	approvalsMu sync.Mutex
	// approvals has, by the hash of a code, the commands that it is still good for.
	approvals kv.MemoTable[string, []string]
}

// listener is who hears an alert: a session, or one of its subagents.
type listener struct{ ref, subagent string }

// New makes the service.
func New(env *service.Env, deps Deps) *Service {
	s := &Service{
		env: env, deps: deps, workers: service.NewWorkers(env.Ctx),
		told:       kv.NewMemoTable[listener, alerts.Told](env.Memo, "told", model.RecordsKept),
		passes:     kv.NewMemoTable[passKey, pass](env.Memo, "refused", retryWindow),
		toldBlind:  kv.NewMemoTable[string, map[string]bool](env.Memo, "told blind", model.Recent),
		greeted:    kv.NewMemoTable[string, time.Time](env.Memo, "greeted", time.Minute),
		heard:      kv.NewMemoTable[heardKey, bool](env.Memo, "heard", 48*time.Hour),
		unchecked:  kv.NewMemoTable[listener, []string](env.Memo, "unchecked", 2*time.Minute),
		untold:     kv.NewMemoTable[string, []string](env.Memo, "untold", model.Recent),
		turnStarts: kv.NewMemoTable[string, turnStart](env.Memo, "turn starts", 24*time.Hour),
		carried:    kv.NewMemoTable[string, carried](env.Memo, "carried", model.RecordsKept),
		openings:   kv.NewMemoTable[string, news](env.Memo, "openings", model.RecordsKept),
		stashes:    kv.NewMemoTable[string, stashBook](env.Memo, "stashes", model.RecordsKept),
		approvals:  kv.NewMemoTable[string, []string](env.Memo, "approvals", approvalLife),
	}
	deps.Stores.OnUpdate(index.Normal, s.Update)
	deps.Stores.OnUpdate(index.Normal, s.FollowPrompts)
	deps.Mail.ComposeWith(s.Compose)
	return s
}

// Close waits for the catching up that hooks left running.
func (s *Service) Close() { s.workers.Close() }

// hook is one call of a hook.
type hook struct {
	*service.Call
	adapters.HookEvent
	agent    registry.Agent
	dialect  adapters.Hooker
	raw      adapters.HookCall
	session  sessions.Local
	deadline time.Time
	hazards  func() []Hazard // parseHazards, once
}

func (h *hook) listener() listener { return listener{h.session.Ref, h.Thread.Subagent} }

// cwd is where the agent says that it is, or else where its hook ran.
func (h *hook) cwd() string { return cmp.Or(h.HookEvent.Cwd, h.Request.Cwd) }

// commandDir is where the hook's command runs.
func (h *hook) commandDir() string {
	if filepath.IsAbs(h.CommandDir) {
		return h.CommandDir
	}
	return filepath.Join(cmp.Or(h.HookEvent.Cwd, h.session.Cwd), h.CommandDir)
}

// Answer never fails: an agent must go on whatever happens here.
func (s *Service) Answer(c *service.Call, args rpc.HookArgs) (rpc.HookResult, error) {
	args.Payload = text.ToUTF8(args.Payload) // PowerShell adds a byte order mark to what it pipes
	if bytes.HasPrefix(args.Payload, []byte(rpc.HookProbe)) {
		return rpc.HookResult{Stdout: string(args.Payload)}, nil
	}
	h, ok := s.parse(c, args)
	if !ok {
		return rpc.HookResult{}, nil
	}
	// This holds for a session that is not kept too, and waits for nothing, so as not to be late.
	if answer := s.guardSharing(h); answer != (adapters.HookAnswer{}) || s.isRefused(h) {
		return h.word(answer), nil
	}
	if h.Phase == adapters.PhaseStart {
		s.deps.Sessions.FollowTerminals()
	}
	h.session = s.deps.Sessions.ObserveHook(h.agent.Name, h.HookEvent, h.cwd(), c.Request.Vars)
	if h.Phase == adapters.PhaseSleep {
		return s.sleep(h), nil
	}
	left := float64(time.Until(h.deadline))
	catchUp, cancel := context.WithTimeout(c.Ctx, time.Duration(left*s.catchUpShare(h)))
	defer cancel()
	ctx, cancel := context.WithTimeout(c.Ctx, time.Duration(left*analysisShare))
	defer cancel()

	early := *h // catching up may go on after the answer, and the next hook brings the rest
	s.workers.Within(catchUp, func() { s.catchUp(catchUp, &early) })
	if latest, known := s.deps.Sessions.Get(h.session.Ref); known {
		h.session = latest
	}
	s.checkArrival(h)
	var answer adapters.HookAnswer
	switch {
	case h.Phase == adapters.PhaseBeforeTool:
		answer = s.beforeTool(ctx, h)
	case h.CanInform && h.Phase != adapters.PhaseEnd:
		answer = s.hookNews(ctx, h)
	}
	if answer.Refusal != "" { // no later hook ends a refused call
		ended := h.HookEvent
		ended.Phase, ended.Edits = adapters.PhaseAfterTool, nil
		s.deps.Sessions.ObserveHook(h.agent.Name, ended, h.cwd(), c.Request.Vars)
		s.workers.Within(ctx, func() { s.deps.Checkouts.RecordHook(h.session, ended) })
	}
	return h.word(answer), nil
}

func (h *hook) word(answer adapters.HookAnswer) rpc.HookResult {
	if answer == (adapters.HookAnswer{}) {
		return rpc.HookResult{}
	}
	output := h.dialect.AnswerHook(h.raw, answer)
	return rpc.HookResult{Stdout: output.Stdout, Stderr: output.Stderr, Exit: output.Exit}
}

// catchUp takes in what the hook reports, and what the watchers have yet to.
func (s *Service) catchUp(ctx context.Context, h *hook) {
	reader, followed := s.deps.Stores.Reader, s.deps.Checkouts
	isHarmless := h.Phase == adapters.PhaseBeforeTool && len(h.Edits) == 0 && len(h.hazards()) == 0
	if isHarmless || h.Phase == adapters.PhaseAnswered { // there is nothing to check or to tell
		followed.RecordHook(h.session, h.HookEvent)
		return
	}
	s.noteEndedStashes(h)
	s.env.Report(s.keepHistory(h))
	s.env.Report(reader.ReadFiles(s.env.Ctx, h.Transcript))
	followed.RecordHook(h.session, h.HookEvent)
	s.env.Report(reader.SettleLive(s.env.Ctx))
	session, _ := s.deps.Sessions.Get(h.session.Ref)
	followed.CatchUpFor(ctx, session, h.Phase == adapters.PhaseStart || h.Phase == adapters.PhasePrompt)
}

func (s *Service) catchUpShare(h *hook) float64 {
	if slices.ContainsFunc(h.session.Roots, func(root string) bool { return s.deps.Checkouts.At(root) == nil }) {
		return catchUpShare // there is nothing yet to answer from
	}
	atWork := len(s.deps.Sessions.Where(func(m model.Session) bool { return m.State == model.StateWorking }))
	return max(leastShare, catchUpShare*fewAtWork/float64(max(atWork, fewAtWork)))
}

// keepHistory indexes what hooks tell of an agent whose store says less.
func (s *Service) keepHistory(h *hook) error {
	var entries []model.Entry
	switch now := time.Now(); {
	case h.agent.Info().Edits:
	case h.Phase == adapters.PhasePrompt && strings.TrimSpace(h.Prompt) != "":
		entries = append(entries, model.Entry{Kind: model.EntryPrompt, Time: now, Text: h.Prompt})
	case h.Phase == adapters.PhaseStop:
		entries = append(entries, model.Entry{Kind: model.EntryTurnEnd, Time: now})
	case h.Phase == adapters.PhaseAfterTool:
		for _, edit := range h.Edits {
			entries = append(entries, model.Entry{Kind: model.EntryEdit, Time: now, Edit: &edit})
		}
	}
	if len(entries) == 0 {
		return nil
	}
	batch := index.NewBatch(index.Source{Agent: h.agent.Name, Path: "hooks of " + h.Thread.Session})
	batch.Thread(model.Thread{ID: h.Thread, Cwd: h.session.Cwd, Rank: -1})
	for _, entry := range entries {
		batch.Add(h.Thread, entry)
	}
	return s.deps.Stores.Reader.Write(func() (index.Update, error) { return s.deps.Stores.Index.Commit(s.env.Ctx, batch) })
}
