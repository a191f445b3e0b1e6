// Package hub is the server that a team's nodes share: NATS with JetStream,
// which admits hosts by invitation and gives each an account of its own.
package hub

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/natsserver"
	"agentsync/bus/protocol"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

// Files in a hub's folder. All but the streams are worth a backup.
const (
	keyFile      = "hub.key"
	operatorFile = "operator.key"
	membersFile  = "members.json"
	revokedFile  = "revoked.json"
	voidsFile    = "erased.json"
	rostersFile  = "rosters.jsonl"
	addressFile  = "address"
	lockFile     = "hub.lock"
	streamsDir   = "streams"
)

// Defaults of Options.
const (
	DefaultMegabytes = 4096
	DefaultAgeOut    = 24 * time.Hour
)

// Options configure a hub. Only Dir is required.
type Options struct {
	Dir string
	// Listen is host:port, where port 0 picks a free one. Without it the hub
	// opens no port, and is reached through Pipe alone.
	Listen    string
	Advertise string // the host or host:port that tokens carry
	Health    string // where to serve /healthz

	MaxLevel model.Level // the most that members may share; "" for no ceiling

	Megabytes   int64
	EventsKept  time.Duration
	RecordsKept time.Duration
	AgeOut      time.Duration // how long a temporary host may stay away
	// RewriteEvery is how often replaced state is erased without a request. It is an hour unless set.
	RewriteEvery time.Duration
	Log          *slog.Logger
}

// Hub is a running hub.
type Hub struct {
	options  Options
	key      ed25519.PrivateKey
	operator protocol.Key
	address  string
	lock     *flock.Flock
	members  *register
	revoked  *revocations

	server  *server.Server
	store   *server.Account // holds the streams; no member is in it
	conn    *nats.Conn
	js      jetstream.JetStream
	streams map[model.Lane]jetstream.Stream
	auth    authenticator

	writeFailed atomic.Bool
	voids       *voids
	// rosterEntries has the hashes of those in rostersFile.
	rosterEntries map[string]bool
	// streamsMu is held while a stream is rewritten, and by what that would undo or mislead.
	// It is taken after the authenticator's mutex.
	streamsMu sync.Mutex

	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Start runs a hub until Close.
func Start(ctx context.Context, options Options) (*Hub, error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.Megabytes, options.AgeOut = cmp.Or(options.Megabytes, DefaultMegabytes), cmp.Or(options.AgeOut, DefaultAgeOut)
	h := &Hub{options: options, streams: map[model.Lane]jetstream.Stream{}, lock: flock.New(filepath.Join(options.Dir, lockFile))}
	refusals, _ := lru.New[string, error](1000)
	h.auth = authenticator{hub: h, open: make(chan struct{}), connections: map[string][]uint64{}, refusals: refusals}
	h.auth.mismatched = map[string]bool{}
	h.ctx, h.stop = context.WithCancel(context.WithoutCancel(ctx))
	for _, step := range []func() error{h.openFiles, h.salvage, h.startServer, h.openStreams, h.serveRequests, h.serveHealth, h.announce} {
		if err := step(); err != nil {
			neverRan := h.lock.Locked() && !hasRun(options.Dir)
			if h.Close(); neverRan {
				_ = os.Remove(h.file(lockFile)) // or else commands here would take this machine for the hub's
			}
			return nil, fmt.Errorf("start the hub: %w", err)
		}
	}
	close(h.auth.open)
	h.workers.Go(func() { h.follow(model.LaneRecords) })
	h.workers.Go(func() { h.follow(model.LaneNotes) })
	h.workers.Go(h.eraseWhenDue)
	h.workers.Go(h.ageOut)
	return h, nil
}

func (h *Hub) file(name string) string { return filepath.Join(h.options.Dir, name) }

func (h *Hub) openFiles() (err error) {
	if err := os.MkdirAll(h.options.Dir, 0o700); err != nil {
		return err
	}
	if locked, err := h.lock.TryLock(); err != nil || !locked {
		return cmp.Or(err, fmt.Errorf("another hub is running in %s", h.options.Dir))
	}
	if h.key, err = loadIdentity(h.file(keyFile)); err != nil {
		return err
	}
	if h.operator, err = protocol.LoadKey(h.file(operatorFile), &safewrite.Guard{}); err != nil {
		return err
	}
	if h.members, err = openRegister(h.file(membersFile)); err != nil {
		return err
	}
	if h.revoked, err = openRevocations(h.file(revokedFile)); err != nil {
		return err
	}
	if h.voids, err = openVoids(h.file(voidsFile)); err != nil {
		return err
	}
	return h.revoked.agree(h.members)
}

func (h *Hub) startServer() (err error) {
	options := &server.Options{
		ServerName: "agentsync-hub", StoreDir: h.file(streamsDir), JetStreamMaxStore: h.options.Megabytes << 20, JetStreamMaxMemory: 64 << 20,
		DontListen: h.options.Listen == "", CustomClientAuthentication: &h.auth, AlwaysEnableNonce: true,
		AuthTimeout: 10, TLSTimeout: 10, PingInterval: 15 * time.Second, Accounts: []*server.Account{server.NewAccount(storeAccount)},
	}
	if !options.DontListen {
		host, port, err := net.SplitHostPort(h.options.Listen)
		number, badPort := strconv.ParseUint(port, 10, 16)
		if err != nil || badPort != nil {
			return fmt.Errorf("%q is not an address such as :7422 or 127.0.0.1:7422", h.options.Listen)
		}
		options.Host, options.Port = host, cmp.Or(int(number), server.RANDOM_PORT)
		if options.TLSConfig, err = serverTLS(h.key); err != nil {
			return err
		}
	}
	if h.server, err = natsserver.Start(options, h.options.Log, func(error) { h.writeFailed.Store(true) }); err != nil {
		return err
	}
	return h.openStore()
}

func (h *Hub) openStreams() (err error) {
	h.conn, err = nats.Connect("", nats.InProcessServer(h.server), h.operator.Login(), nats.NoEcho(), nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	if h.js, err = jetstream.New(h.conn); err != nil {
		return err
	}
	for _, lane := range protocol.Lanes() {
		if h.streams[lane], err = h.embedded().Open(h.ctx, h.streamConfig(lane), natsserver.Keep); err != nil {
			return fmt.Errorf("the stream of %s: %w", lane, err)
		}
	}
	h.takeInventory(false)
	h.report("restore withdrawals", h.restoreWithdrawals())
	h.report("restore rosters", h.restoreRosters())
	return nil
}

func (h *Hub) embedded() natsserver.Streams {
	return natsserver.Streams{Store: h.file(streamsDir), Account: h.store, JS: h.js}
}

func (h *Hub) streamConfig(lane model.Lane) jetstream.StreamConfig {
	kept := map[model.Lane]time.Duration{
		model.LaneEvents: h.options.EventsKept, model.LaneRecords: h.options.RecordsKept,
	}
	config := protocol.EmbeddedConfig(lane)
	// A fifth for each lane, so that none crowds out another, and a fifth for answers.
	config.MaxBytes, config.MaxAge = h.options.Megabytes<<20/5, cmp.Or(kept[lane], config.MaxAge)
	config.ConsumerLimits.InactiveThreshold = 5 * time.Minute
	return config
}

// announce works out the address for tokens, and leaves the one for Operate.
func (h *Hub) announce() error {
	listening, isTCP := h.server.Addr().(*net.TCPAddr)
	if !isTCP {
		return nil
	}
	host, port := listening.IP.String(), strconv.Itoa(listening.Port)
	local := host
	if listening.IP.IsUnspecified() {
		host, _ = os.Hostname()
		local = "127.0.0.1"
	}
	if h.address = h.options.Advertise; !hasPort(h.address) {
		h.address = net.JoinHostPort(cmp.Or(h.address, host), port)
	}
	return writePrivate(h.file(addressFile), []byte(net.JoinHostPort(local, port)))
}

func hasPort(address string) bool {
	_, _, err := net.SplitHostPort(address)
	return err == nil
}

func writePrivate(path string, content []byte) error {
	return new(safewrite.Guard).WriteFile(path, content, 0o600)
}

// Address is the host:port that the hub's tokens carry.
func (h *Hub) Address() string { return h.address }

// Pipe returns a connection that needs no port. It must log in like any other.
func (h *Hub) Pipe() (net.Conn, error) { return h.server.InProcessConn() }

// Close stops the hub. Closing twice is harmless.
func (h *Hub) Close() {
	select {
	case <-h.auth.open: // it has started, so it finishes what it is erasing; after a while the next start does
		if h.ctx.Err() == nil {
			defer time.AfterFunc(5*time.Second, h.stop).Stop()
			h.report("erase", h.voids.do(h.erase))
		}
	default:
	}
	h.stop()
	h.workers.Wait()
	if h.conn != nil {
		h.conn.Close()
	}
	if h.server != nil {
		h.server.Shutdown()
		h.server.WaitForShutdown()
		if h.lock.Locked() {
			h.takeInventory(true)
		}
	}
	_ = h.lock.Close()
}

func (h *Hub) report(doing string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		h.options.Log.Error(doing, "error", err)
	}
}
