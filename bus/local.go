package bus

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"path/filepath"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/signal"
)

// Options configure a node's own bus.
type Options struct {
	Dir         string // the streams' folder
	KeyFile     string
	Host, Owner string
	// Listen opens a TCP port if it is valid. Every client must give Token.
	Listen netip.AddrPort
	Token  string
	Guard  *safewrite.Guard
	Log    *slog.Logger
}

// Local is a node's embedded JetStream. Only one process may open a folder.
type Local struct {
	options Options
	key     hostKey
	origin  string
	server  *server.Server
	conn    *nats.Conn
	js      jetstream.JetStream
	streams map[model.Lane]jetstream.Stream
	written signal.Signal // this node has published something
	memo    *Memo

	// writeMu makes sequence numbers, the streams and apply agree on one order.
	writeMu sync.Mutex
	apply   func([]model.Fact)
	epoch   string
	seq     uint64
	clock   uint64
	state   map[string]model.Fact // by subject
	newest  map[string]uint64     // by subject of another node's log: its last fact's Seq
	latest  map[string]uint64     // by lane and project, and under "": the Seq that this run last stored
}

// Open starts the embedded server and makes its streams.
func Open(ctx context.Context, options Options) (*Local, error) {
	key, err := loadKey(options.KeyFile, options.Guard)
	if err != nil {
		return nil, err
	}
	info, err := beginRun(filepath.Join(options.Dir, "store.json"), options.Guard)
	if err != nil {
		return nil, err
	}
	l := &Local{
		options: options, key: key, origin: originOf(key.public), epoch: info.Epoch, seq: info.Runs * factsPerRun,
		streams: map[model.Lane]jetstream.Stream{}, state: map[string]model.Fact{}, newest: map[string]uint64{},
		latest: map[string]uint64{"": 1}, apply: func([]model.Fact) {},
	}
	if l.server, err = startServer(localServerOptions(options.Dir, options.Listen, options.Token), options.Log); err != nil {
		return nil, err
	}
	if err := l.connect(ctx); err != nil {
		l.Close()
		return nil, fmt.Errorf("open the bus in %s: %w", options.Dir, err)
	}
	return l, nil
}

func (l *Local) connect(ctx context.Context) (err error) {
	if l.conn, err = nats.Connect("", nats.InProcessServer(l.server), nats.Token(l.options.Token), nats.MaxReconnects(-1)); err != nil {
		return err
	}
	if l.js, err = jetstream.New(l.conn); err != nil {
		return err
	}
	for _, lane := range allLanes() {
		config := streamConfig(lane)
		if lane == model.LaneState {
			// State is worked out again at each start, so it need not wait for the disk.
			config.PersistMode = jetstream.AsyncPersistMode
		}
		if l.streams[lane], err = l.js.CreateOrUpdateStream(ctx, config); err != nil {
			return err
		}
	}
	l.memo, err = openMemo(ctx, l.js)
	return err
}

// Load passes the stored state, records and notes to apply, and from then on
// every new fact, before the call that brought it returns. Call it once.
func (l *Local) Load(ctx context.Context, apply func([]model.Fact)) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.apply = apply
	for _, lane := range []model.Lane{model.LaneRecords, model.LaneNotes, model.LaneState} {
		if err := (Reader{l.js}).Read(ctx, lane, Query{}, l.accept); err != nil {
			return fmt.Errorf("read the %s: %w", lane, err)
		}
	}
	return nil
}

// accept notes facts that are stored. The caller holds writeMu.
func (l *Local) accept(facts []model.Fact) error {
	for _, fact := range facts {
		l.clock = max(l.clock, fact.Clock)
		if fact.Kind.Lane() == model.LaneState {
			l.state[subjectOf(fact)] = fact
		}
	}
	l.apply(facts)
	return nil
}

// Origin names this host's key.
func (l *Local) Origin() string { return l.origin }

// Writer names this store, as model.Fact.Writer does.
func (l *Local) Writer() string {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	return l.origin + "." + l.epoch
}

// Seq is the sequence number of this node's last fact.
func (l *Local) Seq() uint64 {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	return l.seq
}

func (l *Local) lastWritten() uint64 { return l.lastWrittenIn("", "") }

func (l *Local) lastWrittenIn(lane model.Lane, project string) uint64 {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	return l.latest[string(lane)+project]
}

// Memo holds what this node remembers for itself alone.
func (l *Local) Memo() *Memo { return l.memo }

// Pipe returns a connection to the embedded server, for a local client.
func (l *Local) Pipe() (net.Conn, error) { return l.server.InProcessConn() }

// Close stops the server.
func (l *Local) Close() {
	if l.conn != nil {
		l.conn.Close()
	}
	l.server.Shutdown()
	l.server.WaitForShutdown()
}
