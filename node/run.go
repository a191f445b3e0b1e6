// Package node is the one background process of a user and machine. It opens the
// bus (node.go), wires the services together (services.go), routes each request
// on its socket to one of them (routes.go), and closes them again. What the
// product does is in the features, under internal.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"gopkg.in/natefinch/lumberjack.v2"

	"agentsync/adapters/registry"
	"agentsync/internal/index"
	"agentsync/internal/jobs"
	"agentsync/internal/rpc"
	"agentsync/internal/self"
	"agentsync/internal/service"
)

// Options say where and how a node runs.
type Options struct {
	Home self.Home
	Vars map[string]string // the environment, as rpc.Vars gives it
	Host string            // overrides config.toml and the machine's name
	// OnDemand is for a node that a client started: it exits when unused, and
	// leaves quietly if another is running.
	OnDemand bool
}

// Reasons for a node to end its run.
var (
	errStopped  = errors.New("asked to stop")
	errUnused   = errors.New("unused")
	errReplaced = service.Restart("giving way to a newer program")
	errRemoved  = errors.New("its folder was removed")
	errReopen   = service.Restart("opening the bus again after a failed write")
	errReindex  = service.Restart("the index is damaged")

	errRunning = errors.New("a node is already running; `agentsync node stop` ends it")
)

// Run runs the node until it is stopped or the context ends.
func Run(ctx context.Context, options Options) error {
	if err := registry.CheckHome(options.Home, options.Vars); err != nil {
		return err
	}
	if err := os.MkdirAll(options.Home.State, 0o700); err != nil {
		return err
	}
	lock, err := acquire(ctx, options.Home)
	if errors.Is(err, errRunning) && options.OnDemand {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	// On a full disk the file is left empty, which clients take as no answer.
	_ = os.WriteFile(options.Home.PID(), []byte(strconv.Itoa(os.Getpid())), 0o600)
	file := &lumberjack.Logger{Filename: options.Home.Log(), MaxSize: 1, MaxBackups: 1} // in MiB, with mode 0600
	if _, err := file.Write(nil); err != nil {                                          // opens it, so that a failure is reported
		return err
	}
	defer file.Close()
	log := slog.New(slog.NewTextHandler(file, nil))
	for {
		log.Info("starting", "version", self.Version, "pid", os.Getpid())
		reason := runOnce(ctx, options, log)
		log.Info("stopped", "reason", reason)
		switch {
		case errors.Is(reason, service.ErrReload), errors.Is(reason, errReopen):
		case errors.Is(reason, errReindex):
			if err := index.Discard(options.Home.File(index.IndexFile)); err != nil {
				return err
			}
		case ctx.Err() != nil,
			errors.Is(reason, errStopped),
			errors.Is(reason, errUnused),
			errors.Is(reason, errReplaced),
			errors.Is(reason, errRemoved):
			return nil
		default:
			return reason
		}
	}
}

// acquire takes the lock that guards the store, which the embedded server
// would let two processes write. It waits for a node that is leaving.
func acquire(ctx context.Context, home self.Home) (*flock.Flock, error) {
	const timeout = 20 * time.Second
	lock := flock.New(home.Lock())
	for deadline := time.Now().Add(timeout); ; {
		if locked, err := lock.TryLock(); err != nil || locked {
			return lock, err
		}
		if conn, err := rpc.Dial(home); err == nil {
			return nil, errors.Join(errRunning, conn.Close())
		}
		if time.Now().After(deadline) {
			const remedy = "inside an agent's sandbox, use the MCP tools, such as session_status"
			return nil, fmt.Errorf("another node holds %s and cannot be reached; %s", home.Lock(), remedy)
		}
		if err := jobs.Sleep(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
