package node

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/config"
	"agentsync/internal/index"
	"agentsync/internal/readonly"
	"agentsync/internal/self"
	"agentsync/internal/service"
)

func (n *node) status(*service.Call, api.None) (api.NodeStatus, error) {
	status := api.NodeStatus{
		Running: true, PID: os.Getpid(), Version: self.Version, Host: n.run.Host,
		Home: n.Home.State, Log: n.Home.Log(), Polling: n.Stores.Reader.Polling(), Goroutines: runtime.NumGoroutine(),
		MissedHooks: self.CountMissed(n.Home),
	}
	if listen := n.run.Config.Node.Listen; listen.IsValid() {
		status.Listen, status.TokenFile = "nats://"+listen.String(), n.Home.File(tokenFile)
	}
	return status, nil
}

func (n *node) hold(c *service.Call, _ api.None) (restarting bool, _ error) {
	<-c.Ctx.Done()
	return n.run.IsRestarting(), nil
}

// stopOnRequest first publishes the turns that have ended since the last tick.
func (n *node) stopOnRequest(*service.Call, api.None) (api.None, error) {
	shares := n.Sharing.Shares()
	if len(shares) > 0 {
		ctx, cancel := context.WithTimeout(n.run.Ctx, time.Second)
		defer cancel()
		n.workers.Within(ctx, func() { n.report(n.Stores.Reader.Settle(n.run.Ctx, index.DepthHistory)) })
	}
	for _, share := range shares {
		n.Team.Prepare(share)
	}
	n.stop(errStopped)
	return api.None{}, nil
}

// stamps are the states of the files that a run depends on.
type stamps struct{ program, programPath, config string }

func takeStamps(home self.Home) stamps {
	program, _ := os.Executable()
	return stamps{programPath: program, program: readonly.Stamp(program), config: readonly.Stamp(home.Config)}
}

// checkStamps ends the run if the program was replaced or the settings have
// changed. Settings that do not load are an error, and the old ones stay.
func (n *node) checkStamps() error {
	if now := readonly.Stamp(n.stamps.programPath); now != n.stamps.program && now != "" && n.OnDemand {
		n.stop(errReplaced)
	}
	if readonly.Stamp(n.Home.Config) == n.stamps.config {
		return nil
	}
	settings, err := config.Load(n.Home.Config)
	if err != nil {
		return err
	}
	if _, err := index.AgentsFor(n.Vars, settings); err != nil {
		return err
	}
	n.stop(service.ErrReload)
	return nil
}

// maintain runs at each tick, and ends a run that is broken or unused.
func (n *node) maintain(count int) {
	if _, err := os.Stat(n.Home.Lock()); errors.Is(err, fs.ErrNotExist) {
		n.stop(errRemoved) // another node could now take a new lock on the same store
	} else if _, err := os.Lstat(n.Home.Socket()); errors.Is(err, fs.ErrNotExist) {
		n.report(n.listen())
	}
	n.reopenAfterFailure()
	if count%60 == 10 {
		n.fold.Expire(time.Now())
		n.bus.Expire(time.Now())
		n.report(n.bus.Memo().Prune(n.run.Ctx, time.Now()))
		debug.FreeOSMemory() // returns the memory of a first index
	}
	switch {
	case n.Sessions.AnyLive() || n.server.clients.Load() > 0 || n.Stores.Reader.Progress() != "" || n.Team.Sending():
		n.server.touch()
	case n.OnDemand && n.server.idleFor() > n.run.Config.Node.IdleExit.Duration:
		n.stop(errUnused)
	}
}
