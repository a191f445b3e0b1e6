package node

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"time"

	"agentsync/adapters/registry"
	"agentsync/bus"
	"agentsync/internal/config"
	"agentsync/internal/index"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/projects"
	"agentsync/internal/service"
	"agentsync/internal/team"
	"agentsync/internal/team/sharing"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Files in the state folder.
const (
	projectsFile = "projects.json"
	keyFile      = "host.key"
	tokenFile    = "listener.token"
	busFolder    = "bus"
)

// node is one run, from reading config.toml until it changes or the node stops.
type node struct {
	Options
	run     *service.Run
	stop    context.CancelCauseFunc
	workers *service.Workers
	stamps  stamps

	bus     *bus.Local
	fold    kv.Fold
	token   string // of the embedded server, when it has a listener
	damaged bool   // the state folder has files that were set aside
	*Services
	routes map[string]handler
	server server
}

// runOnce returns why the run ended.
func runOnce(ctx context.Context, options Options, log *slog.Logger) error {
	n := &node{Options: options, stamps: takeStamps(options.Home)}
	ctx, n.stop = context.WithCancelCause(ctx)
	n.run = &service.Run{
		Ctx: ctx, Home: options.Home, Vars: options.Vars, Log: log, Report: n.report, Jobs: jobs.NewPool(n.report),
	}
	n.workers = service.NewWorkers(ctx)
	defer n.close()
	if err := n.open(); err != nil {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (n *node) open() (err error) {
	run := n.run
	if run.Config, err = config.Load(n.Home.Config); err != nil {
		return err
	}
	if _, err := index.AgentsFor(n.Vars, run.Config); err != nil {
		return err
	}
	if run.Guard, err = registry.Guard(registry.EnvOf(n.Vars), run.Config); err != nil {
		return err
	}
	if run.Projects, err = projects.Open(n.Home.File(projectsFile), run.Guard); err != nil {
		return err
	}
	membership, err := sharing.Load(n.Home)
	if errors.Is(err, sharing.ErrDamaged) {
		err = n.setFileAside(sharing.File)
	}
	if err != nil {
		return err
	}
	n.nameHost(membership.Owner())
	if err := n.openBus(membership.Floor()); err != nil {
		return err
	}
	n.findDamage()
	if err := n.startServices(membership); err != nil {
		return err
	}
	n.routes = n.routeTable()
	n.server.touch()
	n.workers.Every(service.Tick, n.maintain)
	return n.listen()
}

func (n *node) startServices(membership sharing.Settings) error {
	key, err := os.Stat(n.Home.File(keyFile)) // it is written once, and only a purge removes it
	if err != nil {
		return err
	}
	n.Services, err = Wire(Ground{
		Run: n.run, Stop: n.stop, Store: n.bus, Memo: n.bus.Memo(), Bus: n.bus, Fold: n.fold,
		Membership: membership, Installed: key.ModTime(),
	})
	if err != nil {
		return err
	}
	return n.startAll()
}

// nameHost prefers the owner's name that the hub gave.
func (n *node) nameHost(vouched string) {
	machine, _ := os.Hostname()
	login := ""
	if account, err := user.Current(); err == nil {
		login = account.Username
	}
	settings := n.run.Config
	n.run.Host = text.Line(cmp.Or(n.Host, settings.Host, machine, "localhost"), 64)
	n.run.Owner = cmp.Or(vouched, text.Line(cmp.Or(settings.Owner, os.Getenv("USER"), login, "user"), 64))
}

// openBus opens the bus and folds its facts into the view. New facts are numbered after floor.
func (n *node) openBus(floor uint64) (err error) {
	run := n.run
	if err := errors.Join(n.loadToken(), n.checkKey()); err != nil {
		return err
	}
	n.bus, err = bus.Open(run.Ctx, bus.Options{
		Dir: n.Home.File(busFolder), KeyFile: n.Home.File(keyFile), Host: run.Host, Owner: run.Owner, After: floor,
		Listen: run.Config.Node.Listen.AddrPort, Token: n.token, Guard: run.Guard, Log: run.Log,
	})
	if err != nil {
		return err
	}
	run.Writer = n.bus.Writer()
	n.fold = kv.NewFold(run.Writer)
	run.View = n.fold.View
	n.fold.Remember(n.bus.Memo().Get, func(name string, value any) { n.report(n.bus.Memo().Set(name, value)) })
	run.Owners = team.Owners(run, n.bus.Keyring())
	err = n.bus.Load(run.Ctx, func(facts []model.Fact) {
		named := model.Map(facts, run.Owners.Localise)
		n.fold.Apply(named)
	})
	n.fold.Expire(time.Now())
	n.bus.Expire(time.Now())
	return err
}

// loadToken reads or makes the listener's token, if the node has a listener.
func (n *node) loadToken() error {
	if !n.run.Config.Node.Listen.IsValid() {
		return nil
	}
	saved, _ := os.ReadFile(n.Home.File(tokenFile))
	n.token = string(bytes.TrimSpace(saved))
	if n.token != "" {
		return nil
	}
	n.token = rand.Text()
	return n.run.Guard.WriteFile(n.Home.File(tokenFile), []byte(n.token+"\n"), 0o600)
}

// close undoes as much as open has done.
func (n *node) close() {
	n.stop(errStopped)
	n.server.close()
	n.workers.Close()
	n.run.Jobs.Close()
	if n.Services != nil {
		n.CloseAll()
	}
	if n.bus != nil {
		n.bus.Close()
	}
	if n.run.Projects != nil {
		n.report(n.run.Projects.Close())
	}
}

// report logs a failure of work that nobody waits for, unless the node's own stopping caused it.
func (n *node) report(err error) {
	stopping := context.Cause(n.run.Ctx)
	switch {
	case err == nil || errors.Is(err, context.Canceled) || errors.Is(err, stopping):
	case stopping == nil && index.IsDamage(err):
		n.stop(fmt.Errorf("%w: %w", errReindex, err))
	default:
		n.run.Log.Error(err.Error())
	}
}
