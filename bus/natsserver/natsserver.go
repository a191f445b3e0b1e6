// Package natsserver runs a NATS server with JetStream inside this process.
package natsserver

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"agentsync/internal/safewrite"
)

// Start runs a server and waits until it takes connections. A write that the
// disk refuses gets no reply from the server, so its cause goes to writeFailed.
func Start(options *server.Options, log *slog.Logger, writeFailed func(error)) (*server.Server, error) {
	options.JetStream, options.SyncAlways, options.NoSigs = true, true, true
	running, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	logger := &serverLog{log: log, writeFailed: writeFailed}
	running.SetLogger(logger, false, false)
	running.Start()
	for deadline := time.Now().Add(time.Minute); !running.ReadyForConnections(50 * time.Millisecond); {
		if err := logger.fatal(); err != nil || time.Now().After(deadline) {
			running.Shutdown()
			return nil, errors.Join(errors.New("the embedded NATS server did not start"), err)
		}
	}
	return running, nil
}

// HasRoom reports whether a store could be opened again, by writing and removing a file.
func HasRoom(probe string, guard *safewrite.Guard) bool {
	const room = 1 << 20
	return errors.Join(guard.WriteFile(probe, make([]byte, room), 0o600), guard.Remove(probe)) == nil
}

// serverLog passes on the server's warnings and errors.
type serverLog struct {
	log         *slog.Logger
	writeFailed func(error)

	failureMu sync.Mutex
	failure   error
}

func (l *serverLog) fatal() error {
	l.failureMu.Lock()
	defer l.failureMu.Unlock()
	return l.failure
}

func (l *serverLog) Fatalf(format string, args ...any) {
	l.failureMu.Lock()
	defer l.failureMu.Unlock()
	l.failure = fmt.Errorf(format, args...)
}

func (l *serverLog) Errorf(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	l.log.Error("nats: " + line)
	if _, cause, found := strings.Cut(line, "Critical write error: "); found {
		l.writeFailed(errors.New(cause))
	}
}

func (l *serverLog) Warnf(format string, args ...any) {
	l.log.Warn("nats: " + fmt.Sprintf(format, args...))
}
func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
