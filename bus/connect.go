package bus

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// Membership says how to reach a hub. It may hold secrets.
type Membership struct {
	// URL is one or more addresses, separated by commas, which may carry a
	// user and password.
	URL string `json:"url"`
	model.LoginFiles
	// Domain is the JetStream domain of a stock server that is reached through a leaf node.
	Domain string `json:"domain,omitempty"`

	// Pin is the public key of an `agentsync hub`, which enrols this host's key
	// by Invite and vouches for its Owner. A stock server has none.
	Pin    []byte `json:"pin,omitempty"`
	Invite string `json:"invite,omitempty"`
	Owner  string `json:"owner,omitempty"`

	// Grant is the part of a member's token that goes to the keyring, and never to the hub.
	Grant string `json:"-"`

	// Dial, if set, takes the place of the network and of TLS.
	Dial func(context.Context) (net.Conn, error) `json:"-"`
}

// Address returns the hub's addresses without credentials, fit to be shown.
func (m Membership) Address() string {
	var shown []string
	for address := range strings.SplitSeq(m.URL, ",") {
		if parsed, err := url.Parse(strings.TrimSpace(address)); err == nil {
			shown = append(shown, parsed.Scheme+"://"+parsed.Host)
		}
	}
	return strings.Join(shown, ",")
}

func (m Membership) isStock() bool { return len(m.Pin) == 0 }

type dialer func() (net.Conn, error)

func (d dialer) Dial(string, string) (net.Conn, error) { return d() }

func (m Membership) login(ctx context.Context, key protocol.Key) ([]nats.Option, error) {
	if m.Dial != nil {
		dial := dialer(func() (net.Conn, error) { return m.Dial(ctx) })
		return []nats.Option{key.Login(), nats.Token(m.Invite), nats.SetCustomDialer(dial), nats.SkipHostLookup()}, nil
	} else if !m.isStock() {
		return []nats.Option{key.Login(), nats.Token(m.Invite), protocol.Pinned(m.Pin)}, nil
	}
	var options []nats.Option
	if m.Creds != "" {
		options = append(options, nats.UserCredentials(m.Creds))
	}
	if m.CA != "" {
		options = append(options, nats.RootCAs(m.CA))
	}
	if m.Cert != "" {
		options = append(options, nats.ClientCert(m.Cert, m.Key))
	}
	if m.NKey == "" {
		return options, nil
	}
	seed, err := nats.NkeyOptionFromSeed(m.NKey)
	return append(options, seed), err
}

// hubLink is one connection to a hub. It never reconnects: after any failure
// the relay starts over, from the cursors stored with their effects.
type hubLink struct {
	Membership
	conn    *nats.Conn
	js      jetstream.JetStream
	streams map[model.Lane]jetstream.Stream
	welcome protocol.Welcome
	// ahead is how far the hub's clock is ahead of this machine's.
	ahead   time.Duration
	refusal atomic.Pointer[error]
	// mayAskLimits ends if the server refuses to tell the account's limits.
	mayAskLimits  context.Context
	limitsRefused context.CancelFunc
	// mayDelete ends if the server refuses to delete a message. A stream's own settings may too.
	mayDelete     context.Context
	deleteRefused context.CancelFunc
	deniesDelete  map[model.Lane]bool
}

// refusedError is the reason that a hub gave for not admitting this host.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

// Check connects to a hub once, which enrols this host or makes a stock
// server's streams. It returns the owner that the hub vouches for, if any.
func (l *Local) Check(ctx context.Context, membership Membership) (owner string, err error) {
	link, err := l.dialHub(ctx, membership, func(error) {})
	if err != nil {
		return "", err
	}
	defer link.conn.Close()
	if link.isStock() {
		if err := link.checkConsumers(ctx); err != nil {
			return "", fmt.Errorf("%s: %w", membership.Address(), link.explain(err))
		}
	}
	return link.welcome.Owner, nil
}

// dialHub connects, and calls lost when the connection ends.
func (l *Local) dialHub(ctx context.Context, membership Membership, lost func(error)) (*hubLink, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	link := &hubLink{Membership: membership, streams: map[model.Lane]jetstream.Stream{}}
	mayAskLimits, limitsRefused := context.WithCancel(context.Background())
	link.mayAskLimits, link.limitsRefused = mayAskLimits, limitsRefused
	link.mayDelete, link.deleteRefused = context.WithCancel(context.Background())
	link.deniesDelete = map[model.Lane]bool{}
	options, err := membership.login(ctx, l.key)
	if err != nil {
		return nil, err
	}
	link.conn, err = l.connectHub(membership, append(options,
		nats.Name("agentsync "+l.options.Host), nats.NoReconnect(), nats.Timeout(4*time.Second), nats.FlusherTimeout(15*time.Second),
		nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(2), nats.CustomInboxPrefix(protocol.InboxPrefix(l.Origin())),
		nats.ClosedHandler(func(conn *nats.Conn) { lost(closedError(conn)) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			// The request that was refused would only time out.
			switch {
			case !errors.Is(err, nats.ErrPermissionViolation):
			case strings.Contains(err.Error(), accountInfo):
				link.limitsRefused()
			case strings.Contains(err.Error(), messageDelete):
				link.deleteRefused()
			default:
				link.refusal.Store(&err)
				lost(link.explain(err))
				cancel()
			}
		}))...)
	if err == nil {
		if err = link.open(ctx, l); err != nil {
			link.conn.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", membership.Address(), link.explain(err))
	}
	return link, nil
}

// connectHub finds out whether a stock server wants the TLS handshake before its greeting, which
// is its setting handshake_first. Such a server says nothing, so the only way is to try both.
func (l *Local) connectHub(membership Membership, options ...nats.Option) (*nats.Conn, error) {
	if !membership.isStock() || membership.Dial != nil || strings.HasPrefix(membership.URL, "ws") {
		return nats.Connect(membership.URL, options...)
	}
	var ungreeted error
	for _, tlsFirst := range []bool{l.tlsFirst.Load(), !l.tlsFirst.Load()} {
		conn, err := nats.Connect(membership.URL, append(options, func(o *nats.Options) error {
			if tlsFirst {
				return nats.TLSHandshakeFirst()(o)
			}
			return nil
		})...)
		_, wasGreeted := errors.AsType[tls.RecordHeaderError](err)
		switch {
		case err == nil:
			l.tlsFirst.Store(tlsFirst)
			return conn, nil
		case !tlsFirst && isSilence(err):
			ungreeted = err
		case !tlsFirst || !wasGreeted:
			return nil, err
		}
	}
	return nil, ungreeted
}

// isSilence reports whether a server took the connection, and then hung up or let it time out.
func isSilence(err error) bool {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	return errors.Is(err, io.EOF) || isNetwork && failure.Op == "read"
}

func closedError(conn *nats.Conn) error {
	if err := conn.LastError(); err != nil {
		return fmt.Errorf("the connection closed: %w", err)
	}
	return errors.New("the connection closed")
}

func (h *hubLink) explain(err error) error {
	if limit := h.explainLimit(err); limit != nil || err == nil {
		return limit
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	unauthorised := errors.Is(err, nats.ErrAuthorization) || strings.Contains(strings.ToLower(err.Error()), "authorization violation")
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)
	switch {
	case h.refusal.Load() != nil:
		return fmt.Errorf("the server refused a permission: %w", *h.refusal.Load())
	case errors.Is(err, protocol.ErrWrongCertificate):
		return protocol.ErrWrongCertificate
	case errors.Is(err, nats.ErrNoServers):
		return errors.New("no server answers there")
	case unauthorised && h.isStock():
		const remedy = "give a user and password in the URL, --creds or --nkey; an `agentsync hub` takes a token"
		return errors.New("the server refused the login (authorization violation): " + remedy)
	case unauthorised:
		return refusedError{errors.New("the hub knows neither this host's key nor its token; ask for a new invite")}
	case untrusted:
		return fmt.Errorf("%w; --ca names the authority of a stock server, and an `agentsync hub` takes a token", err)
	case strings.Contains(err.Error(), "certificate required"):
		return fmt.Errorf("%w; give a client certificate with --cert and --key", err)
	case h.isStock() && h.Cert == "" && (hungUp && strings.HasPrefix(h.URL, "tls://") || strings.Contains(err.Error(), "after TLS handshake")):
		// TLS 1.3 refuses a client only after the handshake, and the reason can be lost in the closing.
		return fmt.Errorf("%w; if the server wants a client certificate, give one with --cert and --key", err)
	case h.isStock() && (errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)):
		if h.Domain != "" {
			return fmt.Errorf("no JetStream answers in the domain %s; check --domain, and the leaf node's connection", h.Domain)
		}
		return errors.New("the server has no JetStream for this user: start it with -js, or enable JetStream for the account; " +
			"behind a leaf node, name the JetStream domain with --domain")
	}
	return err
}

func (h *hubLink) greet(ctx context.Context, l *Local) (protocol.Welcome, error) {
	welcome, err := protocol.Greet(ctx, h.conn, l.Origin(), l.options.Host)
	if _, said := errors.AsType[protocol.Refusal](err); said || errors.Is(err, protocol.ErrVersion) {
		return welcome, refusedError{err}
	}
	return welcome, err
}

// stateSubject is where to publish for a subject of the state. Buckets' own subjects do not cross into a domain.
func (h *hubLink) stateSubject(subject string) string {
	if h.Domain == "" {
		return subject
	}
	return "$JS." + h.Domain + ".API." + subject
}

func (h *hubLink) open(ctx context.Context, l *Local) (err error) {
	switch {
	case h.Domain != "":
		h.js, err = jetstream.NewWithDomain(h.conn, h.Domain)
	case h.isStock():
		h.js, err = jetstream.New(h.conn)
	default:
		if h.welcome, err = h.greet(ctx, l); err == nil {
			h.js, err = jetstream.NewWithAPIPrefix(h.conn, protocol.APIPrefix)
		}
	}
	if err != nil {
		return err
	}
	for _, lane := range protocol.Lanes() {
		stream, err := h.js.Stream(ctx, protocol.StreamName(lane))
		if errors.Is(err, jetstream.ErrStreamNotFound) && h.isStock() {
			stream, err = h.createStream(ctx, lane)
		} else if errors.Is(err, jetstream.ErrStreamNotFound) {
			stream, err = protocol.WhenThere(ctx, func() (jetstream.Stream, error) {
				return h.js.Stream(ctx, protocol.StreamName(lane))
			})
		}
		if err != nil {
			return err
		}
		h.streams[lane], h.deniesDelete[lane] = stream, stream.CachedInfo().Config.DenyDelete
		if now := stream.CachedInfo().TimeStamp; !now.IsZero() {
			h.ahead = time.Until(now)
		}
	}
	return nil
}
