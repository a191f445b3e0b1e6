// Package servicetest runs the node's services inside a test's own process: on
// a bus in memory, with real git, a real index and scripted transcripts. It
// starts no ticker, so a test may run under synctest and start what it needs.
package servicetest

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"agentsync/adapters/registry"
	"agentsync/internal/alerts"
	"agentsync/internal/checkouts"
	"agentsync/internal/config"
	"agentsync/internal/demo"
	"agentsync/internal/index"
	"agentsync/internal/jobs"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/projects"
	"agentsync/internal/rpc"
	"agentsync/internal/safewrite"
	"agentsync/internal/self"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/tasks"
	"agentsync/internal/testkit/testbed"
	"agentsync/internal/text"
	"agentsync/kv"
)

const epoch = "0123456789abcdef"

// Host is one machine with a repository, and the services that most others rest on.
type Host struct {
	*service.Env
	Store   *Bus
	Team    *Team
	Machine *demo.Host
	Dir     string // its checkout of the shop
	Project string // the shop's id

	Stores    *index.Stores
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Claims    *tasks.Claims
	Analysis  *alerts.Service
	Mail      *mail.Service
	Tasks     *tasks.Service

	t testing.TB
	// subscribers are told of updates to the index, after the services above.
	subscribers []func(index.Update)
	reported    chan error
}

// New makes a host whose owner has the same name, with a new shop.
// Options change its Env before the services are made.
func New(t testing.TB, name string, options ...func(*service.Env)) *Host {
	t.Helper()
	h := newHost(t, name)
	for _, option := range options {
		option(h.Env)
	}
	Check(t, h.Machine.MakeShop(t.Context(), h.Dir))
	h.wire()
	return h
}

// Teammate makes another host with a clone of the shop. From now on each sees what the other publishes.
func (h *Host) Teammate(name string, level model.Level) *Host {
	h.t.Helper()
	other := newHost(h.t, name)
	other.Git(other.Machine.Home, "clone", "--quiet", h.Dir, other.Dir)
	other.Git(other.Dir, "remote", "remove", "origin") // so that both know the project by its first commit
	other.wire()
	for _, pair := range [][2]*Host{{h, other}, {other, h}} {
		from, to := pair[0], pair[1]
		from.Store.views = append(from.Store.views, to.View)
		from.Team.Shared = []model.Share{{Project: h.Project, Level: level}}
		from.Store.state = map[string]string{}
		from.Publish(kv.Hosts.Put(model.Host{Online: true, Level: level}))
	}
	return other
}

func newHost(t testing.TB, name string) *Host {
	machine, err := demo.NewHost(safewrite.Resolve(t.TempDir()), name, "")
	Check(t, err)
	origin := text.Hash(name)
	h := &Host{Machine: machine, Dir: filepath.Join(machine.Home, "shop"), Team: &Team{}, t: t, reported: make(chan error, 64)}
	h.Env = &service.Env{
		Ctx: t.Context(), Host: name, Owner: name, Writer: origin + "." + epoch, Vars: machine.Vars, Config: config.Default(),
		Home: self.HomeAt(machine.Vars["AGENTSYNC_HOME"]), Log: slog.New(slog.DiscardHandler), Report: h.report, Jobs: jobs.NewPool(h.report),
	}
	h.Config.Node.Poll = true
	h.View = kv.NewView(h.Writer)
	h.Store = &Bus{host: name, owner: name, origin: origin, views: []*kv.View{h.View}, state: map[string]string{}, memo: map[string][]byte{}}
	h.Bus, h.Memo = h.Tracing(h.Store), h.Store
	h.Guard, err = registry.Guard(registry.EnvOf(h.Vars), h.Config)
	Check(t, err)
	h.Projects, err = projects.Open(h.Home.File("projects.json"), h.Guard)
	Check(t, err)
	return h
}

func (h *Host) wire() {
	board := tasks.NewBoard(h.View)
	var err error
	h.Stores, err = index.OpenStores(h.Env, board.Needs)
	Check(h.t, err)
	h.Sessions = sessions.New(h.Env, sessions.Deps{
		Stores: h.Stores, InheritedGoal: board.InheritedGoal, HandOver: board.HandOver, Removed: func() {},
		SharesAnything: func() bool { return true }, KnowsSeal: func() bool { return false },
	})
	h.Checkouts = checkouts.New(h.Env, checkouts.Deps{Stores: h.Stores, Sessions: h.Sessions, IsShared: h.Team.IsShared})
	h.Claims = tasks.NewClaims(h.Env, tasks.ClaimsDeps{Sessions: h.Sessions, Checkouts: h.Checkouts, Team: h.Team})
	h.Analysis = alerts.New(h.Env, alerts.Deps{
		Stores: h.Stores, Sessions: h.Sessions, Checkouts: h.Checkouts, Claims: h.Claims,
		SharedFile: func(context.Context, string, string, string) (string, error) { return "", errors.ErrUnsupported },
	})
	h.Mail = mail.New(h.Env, h.Sessions, h.Team)
	h.Tasks = tasks.New(h.Env, tasks.Deps{Sessions: h.Sessions, Team: h.Team, Order: h.Claims.Order})
	Check(h.t, h.Stores.Prepare(h.Sessions.Update, h.Checkouts.Update, h.Mail.Update, h.Sessions.AnnounceEdits, func(update index.Update) {
		for _, subscriber := range h.subscribers {
			subscriber(update)
		}
	}))
	h.Project = h.ProjectOf(h.Dir).ID
	h.t.Cleanup(func() {
		for _, closeService := range []func(){
			h.Jobs.Close, h.Tasks.Close, h.Mail.Close, h.Analysis.Close, h.Claims.Close, h.Checkouts.Close, h.Sessions.Close, h.Stores.Close,
		} {
			closeService()
		}
		if err := h.TakeReported(); err != nil {
			h.t.Errorf("%s reported: %v", h.Host, err)
		}
	})
}

// Subscribe tells a service under test of updates to the index.
func (h *Host) Subscribe(subscriber func(index.Update)) {
	h.subscribers = append(h.subscribers, subscriber)
}

func (h *Host) report(err error) {
	if err != nil && h.Ctx.Err() == nil && len(h.reported) < cap(h.reported) {
		h.reported <- err
	}
}

// TakeReported returns the failures of background work so far. Any that is left fails the test.
func (h *Host) TakeReported() (failures error) {
	for len(h.reported) > 0 {
		failures = errors.Join(failures, <-h.reported)
	}
	return failures
}

// Call returns a person's call from the shop, as the node passes it to a scoped operation.
func (h *Host) Call() *service.Call {
	h.t.Helper()
	return h.CallFrom(h.Dir, "")
}

// CallFrom is Call from a folder, by a session or else a person.
func (h *Host) CallFrom(dir, caller string) *service.Call {
	h.t.Helper()
	c := &service.Call{Ctx: h.Ctx, Request: rpc.Request{Cwd: dir, Vars: h.Vars}, Send: func(rpc.Response, bool) {}}
	Check(h.t, h.Stores.WaitForIngest(c, index.History))
	Check(h.t, h.Sessions.Scope(c))
	c.Caller = caller
	return c
}

// Publish writes facts of the shop.
func (h *Host) Publish(drafts ...model.Draft) {
	h.t.Helper()
	Check(h.t, h.Bus.Publish(h.Project, drafts...))
}

// Git runs git in a folder, and returns what it prints.
func (h *Host) Git(dir string, args ...string) string {
	h.t.Helper()
	output, err := h.Machine.Run(h.t.Context(), dir, "git", args...)
	Check(h.t, err)
	return strings.TrimSpace(output)
}

// Worktree adds a work tree on a new branch, and returns its folder.
func (h *Host) Worktree(branch string) string {
	h.t.Helper()
	dir := filepath.Join(h.Machine.Home, branch)
	h.Git(h.Dir, "worktree", "add", "--quiet", "-b", branch, dir)
	return dir
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns a handler's result, and panics on its error.
func Must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// WantError fails the test unless there is an error with those words.
func WantError(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
}

// WantText fails the test unless the text holds every part.
var WantText = testbed.WantText

// Want fails the test unless two values are equal.
func Want[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}
