// Package servicetest runs a node's services inside a test's own process, as node.Wire makes
// them: with real git, a real index and scripted transcripts. It starts none of them, so a test
// starts what it needs. The bus and the hub are in memory, since NATS cannot run under synctest.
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
	"agentsync/bus"
	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/config"
	"agentsync/internal/demo"
	"agentsync/internal/index"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/projects"
	"agentsync/internal/rpc"
	"agentsync/internal/safewrite"
	"agentsync/internal/self"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
	"agentsync/internal/testkit"
	"agentsync/internal/testkit/testbed"
	"agentsync/kv"
	"agentsync/node"
)

const epoch = "0123456789abcdef"

// Host is one machine with a repository and a node's services.
type Host struct {
	*service.Run
	*node.Services
	Bus     service.Publisher // takes any kind
	Store   *Bus              // nil on a real bus
	Hub     *Hub              // likewise
	Ground  node.Ground
	Machine *demo.Host
	Dir     string // its checkout of the shop
	Project string // the shop's id

	t        testing.TB
	reported chan error
}

// New makes a host whose owner has the same name, with a new shop.
func New(t testing.TB, name string) *Host {
	t.Helper()
	return newHost(t, name).openMemory().wire().withShop()
}

// NewOnNATS is New with the node's own bus, which can join a hub.
func NewOnNATS(t testing.TB, name string) *Host {
	t.Helper()
	return newHost(t, name).openNATS().wire().withShop()
}

// CloneOnNATS is NewOnNATS with a clone of the shop.
func (h *Host) CloneOnNATS(name string) *Host {
	h.t.Helper()
	return newHost(h.t, name).openNATS().wire().withCloneOf(h)
}

// Teammate makes another host with a clone of the shop, which both then share.
// Each answers the other's questions, and sees all that it publishes, whatever the level.
func (h *Host) Teammate(name string, level model.Level) *Host {
	h.t.Helper()
	other := newHost(h.t, name).openMemory().wire().withCloneOf(h)
	for _, pair := range [][2]*Host{{h, other}, {other, h}} {
		from, to := pair[0], pair[1]
		from.Store.connect(to.Store)
		from.Hub.others[to.Writer] = to
		from.Share(model.Terms{Level: level})
	}
	return other
}

// Join makes the host a member of the hub in memory, with those shares.
func (h *Host) Join(shares ...model.Share) {
	h.Sharing.Set(sharing.Settings{Membership: &bus.Membership{URL: "nats://hub.test"}, Shares: shares}, h.Hub)
}

// Share joins, shares the shop on some terms, and announces that.
func (h *Host) Share(terms model.Terms) {
	h.t.Helper()
	_, tenant, _ := h.Projects.TenantOf(h.Ctx, h.Dir)
	// It goes by the folder's time, which under synctest is years ahead of the clock.
	consent := model.Consent{Repository: tenant.Repository, Terms: terms, Given: tenant.Earliest}
	h.Join(model.Share{Project: h.Project, Consents: []model.Consent{consent}}.Spanning())
	h.Publish(kv.Hosts.Put(model.Host{Online: true, Level: terms.Level, Code: terms.Code}))
}

func newHost(t testing.TB, name string) *Host {
	machine, err := demo.NewHost(safewrite.Resolve(t.TempDir()), name, "")
	Check(t, err)
	h := &Host{Machine: machine, Dir: filepath.Join(machine.Home, "shop"), t: t, reported: make(chan error, 64)}
	h.Run = &service.Run{
		Host: name, Owner: name, Vars: machine.Vars, Home: self.HomeAt(machine.Vars["AGENTSYNC_HOME"]),
		Config: config.Default(), Log: slog.New(slog.DiscardHandler), Report: h.report,
	}
	h.Config.Node.Poll = true
	h.Guard = Must(registry.Guard(registry.EnvOf(h.Vars), h.Config))
	h.Projects = Must(projects.Open(h.Home.File("projects.json"), h.Guard))
	h.Ground.Run = h.Run
	return h
}

func (h *Host) openMemory() *Host {
	key := Must(protocol.LoadKey(h.Home.File("host.key"), h.Guard))
	keyring := Must(seal.OpenKeyring(h.Home.File(seal.File), seal.NewIdentity(key, h.Host, h.Owner), h.Guard))
	h.Writer = key.Origin() + "." + epoch
	fold := kv.NewFold(h.Writer)
	h.View, h.Hub = fold.View, &Hub{others: map[string]*Host{}}
	h.Store = &Bus{
		name: h.Host, origin: key.Origin(), keyring: keyring, folds: []kv.Fold{fold},
		state: map[string]string{}, memo: map[string][]byte{},
	}
	h.Ground.Store, h.Ground.Memo = h.Store, h.Store
	return h
}

func (h *Host) openNATS() *Host {
	local := Must(bus.Open(h.t.Context(), bus.Options{
		Dir: h.Home.File("bus"), KeyFile: h.Home.File("host.key"), Host: h.Host, Owner: h.Owner,
		Guard: h.Guard, Log: h.Log,
	}))
	h.t.Cleanup(local.Close)
	fold := kv.NewFold(local.Writer())
	Check(h.t, local.Load(h.t.Context(), fold.Apply))
	h.Writer, h.View = local.Writer(), fold.View
	h.Ground.Store, h.Ground.Memo, h.Ground.Bus, h.Ground.Fold = local, local.Memo(), local, fold
	return h
}

func (h *Host) wire() *Host {
	h.Bus = sharing.NewTracer(h.Run).Tracing(h.Ground.Store)
	h.begin()
	h.t.Cleanup(func() {
		h.end()
		if err := h.TakeReported(); err != nil {
			h.t.Errorf("%s reported: %v", h.Host, err)
		}
	})
	return h
}

func (h *Host) begin() {
	h.Ctx, h.Ground.Stop = context.WithCancelCause(h.t.Context())
	h.Jobs = jobs.NewPool(h.report)
	h.Services = Must(node.Wire(h.Ground))
	Check(h.t, h.Prepare())
}

func (h *Host) end() {
	h.Ground.Stop(nil)
	h.Jobs.Close()
	h.CloseAll()
}

// Restart ends the run, and wires new services on the same bus and files. They have joined no hub.
// Of them, only that of the sessions is started.
func (h *Host) Restart() {
	h.t.Helper()
	h.end()
	h.begin()
	Check(h.t, h.Sessions.Start())
}

func (h *Host) withShop() *Host {
	Check(h.t, h.Machine.MakeShop(h.Ctx, h.Dir))
	h.Project = h.ProjectOf(h.Dir).ID
	return h
}

func (h *Host) withCloneOf(first *Host) *Host {
	h.Git(h.Machine.Home, "clone", "--quiet", first.Dir, h.Dir)
	h.Git(h.Dir, "remote", "remove", "origin") // so that both know the project by its first commit
	h.Project = h.ProjectOf(h.Dir).ID
	return h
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
	Check(h.t, h.Stores.WaitForIngest(c, index.DepthHistory))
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
var Check = testkit.Check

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
