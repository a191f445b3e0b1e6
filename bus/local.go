// Package bus carries facts: into the node's embedded JetStream, and through
// the relay to and from a hub. docs/protocol.md describes what travels.
package bus

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/natsserver"
	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/kv"
)

// Options configure a node's own bus.
type Options struct {
	Dir         string // the streams' folder
	KeyFile     string
	Host, Owner string
	// After is a sequence number that new facts exceed, even in a wiped store.
	After uint64
	// Listen opens a TCP port if it is valid. Every client must give Token.
	Listen netip.AddrPort
	Token  string
	Guard  *safewrite.Guard
	Log    *slog.Logger
}

// Local is a node's embedded JetStream. Only one process may open a folder.
type Local struct {
	options Options
	key     protocol.Key
	keyring *seal.Keyring
	info    storeInfo
	origin  string
	server  *server.Server
	conn    *nats.Conn
	js      jetstream.JetStream
	streams map[model.Lane]jetstream.Stream
	written jobs.Signal // this node has published something
	memo    *kv.Memo

	aside string // the folder for damaged files
	// writable ends with the first write that fails, and has its cause.
	writable   context.Context
	failWrites context.CancelCauseFunc

	tails sync.Map // by subject

	tlsFirst atomic.Bool // the last connection to a stock server began with the TLS handshake

	ordersMu sync.Mutex
	orders   []*order // calls of Publish that wait for writeMu

	voids        voids
	voided       jobs.Signal   // more has become void, or something void was seen on the hub
	voidRevision atomic.Uint64 // counts those
	scheduled    jobs.Signal   // a lane has become due
	stopErasing  func()
	closing      sync.Once

	// passMu is held while void facts are taken off the disk. It is taken before eraseMu.
	passMu sync.Mutex

	// eraseMu is held while a stream is rewritten, and by all that must not meet a stream half rewritten.
	// It is taken before writeMu. Publish never takes it, so that hooks do not wait for an erase.
	eraseMu sync.Mutex

	// writeMu makes sequence numbers, the streams and apply agree on one order. Services
	// publish under their own locks, so apply may take only the view's and the memo's.
	writeMu     sync.Mutex
	backlog     backlog
	apply       func([]model.Fact)
	seq         uint64
	clock       uint64
	state       map[string]model.Fact             // by subject
	forms       map[string]form                   // by subject of state: how it came, unless in the team's form
	held        map[model.Lane]map[string]heldLog // records and notes, by subject
	newestEvent map[string]uint64                 // by subject of another node's events: the last Seq
	latest      map[string]uint64                 // by lane and project, and under "": this run's last Seq
	due         map[model.Lane]bool               // the lanes that may have void facts on the disk
	dueOnDisk   bool                              // dueFile exists
}

// Open starts the embedded server and makes its streams.
func Open(ctx context.Context, options Options) (*Local, error) {
	key, err := protocol.LoadKey(options.KeyFile, options.Guard)
	if err != nil {
		return nil, err
	}
	l := &Local{
		options: options, key: key, origin: key.Origin(), aside: natsserver.AsideFolder(options.Dir), apply: func([]model.Fact) {},
		streams: map[model.Lane]jetstream.Stream{}, state: map[string]model.Fact{},
		held:        map[model.Lane]map[string]heldLog{model.LaneRecords: {}, model.LaneNotes: {}},
		newestEvent: map[string]uint64{}, latest: map[string]uint64{"": 1},
		forms: map[string]form{}, due: map[model.Lane]bool{}, stopErasing: func() {},
		voids: voids{projects: map[string]*projectVoids{}},
	}
	l.writable, l.failWrites = context.WithCancelCause(context.Background())
	// It lies beside the key and not with the streams, so that a lost store does not unseal a project.
	keyringFile := filepath.Join(filepath.Dir(options.KeyFile), seal.File)
	l.keyring, err = seal.OpenKeyring(keyringFile, seal.NewIdentity(key, options.Host, options.Owner), options.Guard)
	if err != nil {
		return nil, err
	}
	if err := l.beginRun(); err != nil {
		return nil, err
	}
	if err := l.salvage(); err != nil {
		return nil, err
	}
	settings := &server.Options{ServerName: "agentsync", StoreDir: options.Dir, DontListen: true, Authorization: options.Token}
	// By default it is a share of the free space, and on a nearly full disk no stream could be opened.
	settings.JetStreamMaxStore = 1 << 50
	if listen := options.Listen; listen.IsValid() {
		settings.DontListen, settings.Host, settings.Port = false, listen.Addr().String(), int(listen.Port())
	}
	if l.server, err = natsserver.Start(settings, options.Log, l.failWrites); err != nil {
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
	for _, lane := range protocol.Lanes() {
		if l.streams[lane], err = l.embedded().Open(ctx, streamConfig(lane), separate); err != nil {
			return err
		}
	}
	memo, err := l.embedded().Open(ctx, kv.MemoConfig(), natsserver.Keep)
	if err != nil {
		return err
	}
	if l.memo, err = kv.OpenMemo(ctx, l.js, memo, l.write); err != nil {
		return err
	}
	if err := l.findFormerEpoch(ctx); err != nil {
		return err
	}
	if err := l.leaveFormerEpoch(ctx); err != nil {
		return err
	}
	return l.takeInventory(false)
}

// Load passes the stored state, records and notes to apply, and from then on
// every new fact, before the call that brought it returns. Call it once.
func (l *Local) Load(ctx context.Context, apply func([]model.Fact)) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.apply = apply
	for _, lane := range []model.Lane{model.LaneRecords, model.LaneNotes, model.LaneState} {
		reading := protocol.Reading{Lane: lane, Subjects: protocol.ProjectSubjects(lane, "")}
		err := protocol.Consume(ctx, l.js, reading, func(message protocol.Stored) error {
			// What does not decode is not ours: a script may write through the listener.
			if facts, err := protocol.Decode(message.Body); err == nil {
				l.accept(localise(lane, message, facts), message.Time)
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("read the %s: %w", lane, err)
		}
	}
	l.startErasing()
	return nil
}

// accept notes facts that were stored at some time. The caller holds writeMu.
func (l *Local) accept(facts []model.Fact, stored time.Time) {
	for _, fact := range facts {
		l.clock = max(l.clock, fact.Clock)
		if lane := fact.Kind.Lane(); lane == model.LaneState {
			l.state[protocol.Subject(lane, fact)] = fact
		} else if protocol.Lasting(lane) {
			l.noteHeld(fact, stored)
		}
		if l.voids.learn(fact) {
			// Records and notes are only looked through, and that needs no file.
			_ = l.schedule(model.LaneRecords, model.LaneNotes)
			l.noteVoided()
		}
	}
	l.apply(facts)
}

func (l *Local) noteVoided() {
	l.voidRevision.Add(1)
	l.voided.Raise()
}

// Origin names this host's key.
func (l *Local) Origin() string { return l.origin }

// Writer names this store, as model.Fact.Writer does.
func (l *Local) Writer() string { return l.origin + "." + l.info.Epoch }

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

// Keyring holds what this host knows of sealed projects and of its person's hosts.
func (l *Local) Keyring() *seal.Keyring { return l.keyring }

// Memo holds what this node remembers for itself alone.
func (l *Local) Memo() *kv.Memo { return l.memo }

// JetStream is the embedded server's, for buckets that never leave the node.
func (l *Local) JetStream() jetstream.JetStream { return l.js }

// Pipe returns a connection to the embedded server, for a local client.
func (l *Local) Pipe() (net.Conn, error) { return l.server.InProcessConn() }

// Close finishes what is being erased, and stops the server. Closing twice is harmless.
func (l *Local) Close() {
	l.closing.Do(func() {
		l.stopErasing()
		if l.conn != nil {
			l.conn.Close()
		}
		l.server.Shutdown()
		l.server.WaitForShutdown()
		_ = l.takeInventory(true) // on a full disk the earlier one still holds
	})
}
