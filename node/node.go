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
	"slices"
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
	env     *service.Env
	stop    context.CancelCauseFunc
	workers *service.Workers
	stamps  stamps

	bus     *bus.Local
	token   string // of the embedded server, when it has a listener
	damaged bool   // the state folder has files that were set aside
	services
	routes map[string]handler
	server server
}

// runOnce returns why the run ended.
func runOnce(ctx context.Context, options Options, log *slog.Logger) error {
	n := &node{Options: options, stamps: takeStamps(options.Home)}
	ctx, n.stop = context.WithCancelCause(ctx)
	n.env = &service.Env{Ctx: ctx, Home: options.Home, Vars: options.Vars, Log: log, Report: n.report, Jobs: jobs.NewPool(n.report)}
	n.workers = service.NewWorkers(ctx)
	defer n.close()
	if err := n.open(); err != nil {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (n *node) open() (err error) {
	env := n.env
	if env.Config, err = config.Load(n.Home.Config); err != nil {
		return err
	}
	if _, err := index.AgentsFor(n.Vars, env.Config); err != nil {
		return err
	}
	if env.Guard, err = registry.Guard(registry.EnvOf(n.Vars), env.Config); err != nil {
		return err
	}
	if env.Projects, err = projects.Open(n.Home.File(projectsFile), env.Guard); err != nil {
		return err
	}
	membership, err := team.Load(n.Home)
	if errors.Is(err, team.ErrDamaged) {
		err = n.setFileAside(team.File)
	}
	if err != nil {
		return err
	}
	n.nameHost(membership.Owner())
	if err := n.openBus(membership.Floor()); err != nil {
		return err
	}
	n.findDamage()
	if err := n.wire(membership); err != nil {
		return err
	}
	n.routes = n.routeTable()
	n.server.touch()
	n.workers.Every(service.Tick, n.maintain)
	return n.listen()
}

// nameHost prefers the owner's name that the hub gave.
func (n *node) nameHost(vouched string) {
	machine, _ := os.Hostname()
	login := ""
	if account, err := user.Current(); err == nil {
		login = account.Username
	}
	settings := n.env.Config
	n.env.Host = text.Line(cmp.Or(n.Host, settings.Host, machine, "localhost"), 64)
	n.env.Owner = cmp.Or(vouched, text.Line(cmp.Or(settings.Owner, os.Getenv("USER"), login, "user"), 64))
}

// openBus opens the bus and folds its facts into the view. New facts are numbered after floor.
func (n *node) openBus(floor uint64) (err error) {
	env := n.env
	if err := errors.Join(n.loadToken(), n.checkKey()); err != nil {
		return err
	}
	n.bus, err = bus.Open(env.Ctx, bus.Options{
		Dir: n.Home.File(busFolder), KeyFile: n.Home.File(keyFile), Host: env.Host, Owner: env.Owner, After: floor,
		Listen: env.Config.Node.Listen.AddrPort, Token: n.token, Guard: env.Guard, Log: env.Log,
	})
	if err != nil {
		return err
	}
	env.Bus, env.Memo, env.Writer = env.Tracing(n.bus), n.bus.Memo(), n.bus.Writer()
	env.View = kv.NewView(env.Writer)
	env.View.Remember(n.bus.Memo().Get, func(name string, value any) { n.report(n.bus.Memo().Set(name, value)) })
	env.Owners = team.Owners(env, n.bus.Keyring())
	err = n.bus.Load(env.Ctx, func(facts []model.Fact) {
		named := make([]model.Fact, len(facts))
		for i, fact := range facts {
			named[i] = env.Owners.Localise(fact)
		}
		env.View.Apply(named)
	})
	env.View.Expire(time.Now())
	n.bus.Expire(time.Now())
	return err
}

// loadToken reads or makes the listener's token, if the node has a listener.
func (n *node) loadToken() error {
	if !n.env.Config.Node.Listen.IsValid() {
		return nil
	}
	saved, _ := os.ReadFile(n.Home.File(tokenFile))
	n.token = string(bytes.TrimSpace(saved))
	if n.token != "" {
		return nil
	}
	n.token = rand.Text()
	return n.env.Guard.WriteFile(n.Home.File(tokenFile), []byte(n.token+"\n"), 0o600)
}

// close undoes as much as open has done.
func (n *node) close() {
	n.stop(errStopped)
	n.server.close()
	n.workers.Close()
	n.env.Jobs.Close()
	for _, closeService := range slices.Backward(n.closers) {
		closeService()
	}
	if n.bus != nil {
		n.bus.Close()
	}
	if n.env.Projects != nil {
		n.report(n.env.Projects.Close())
	}
}

// report logs a failure of work that nobody waits for, unless the node's own stopping caused it.
func (n *node) report(err error) {
	stopping := context.Cause(n.env.Ctx)
	switch {
	case err == nil || errors.Is(err, context.Canceled) || errors.Is(err, stopping):
	case stopping == nil && index.IsDamage(err):
		n.stop(fmt.Errorf("%w: %w", errReindex, err))
	default:
		n.env.Log.Error(err.Error())
	}
}
