package bus

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/model"
)

// Membership says how to reach a hub. It may hold secrets.
type Membership struct {
	// URL is one or more addresses, separated by commas, which may carry a
	// user and password.
	URL string `json:"url"`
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

// hubLink is one connection to a hub. It never reconnects: after any failure
// the relay starts over, from the cursors stored with their effects.
type hubLink struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	streams map[model.Lane]jetstream.Stream
	// ahead is how far the hub's clock is ahead of this machine's.
	ahead   time.Duration
	refusal atomic.Pointer[error]
}

// Check connects to a hub once, and makes its streams if they are missing.
func (l *Local) Check(ctx context.Context, membership Membership) error {
	link, err := l.dialHub(ctx, membership, func(error) {})
	if err == nil {
		link.conn.Close()
	}
	return err
}

// dialHub connects, and calls lost when the connection ends.
func (l *Local) dialHub(ctx context.Context, membership Membership, lost func(error)) (*hubLink, error) {
	link := &hubLink{streams: map[model.Lane]jetstream.Stream{}}
	var err error
	link.conn, err = nats.Connect(membership.URL,
		nats.Name("agentsync "+l.options.Host), nats.NoReconnect(), nats.Timeout(3*time.Second),
		nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(2), nats.CustomInboxPrefix("_INBOX_"+l.origin),
		nats.ClosedHandler(func(conn *nats.Conn) { lost(errors.Join(errors.New("the connection closed"), conn.LastError())) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			// The request that was refused only times out.
			if errors.Is(err, nats.ErrPermissionViolation) {
				link.refusal.Store(&err)
				lost(fmt.Errorf("the hub refused a permission: %w", err))
			}
		}))
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", membership.Address(), err)
	}
	if link.js, err = jetstream.New(link.conn); err == nil {
		err = link.openStreams(ctx)
	}
	if err != nil {
		link.conn.Close()
		return nil, fmt.Errorf("%s: %w", membership.Address(), link.explain(err))
	}
	return link, nil
}

func (h *hubLink) explain(err error) error {
	switch {
	case h.refusal.Load() != nil:
		return fmt.Errorf("the server refused a permission: %w", *h.refusal.Load())
	case errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return errors.New("the server has no JetStream for this user: start it with -js, or enable JetStream for the account")
	}
	return err
}

func (h *hubLink) openStreams(ctx context.Context) error {
	for _, lane := range allLanes() {
		stream, err := h.js.Stream(ctx, streamName(lane))
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			stream, err = h.createStream(ctx, lane)
		}
		if err != nil {
			return err
		}
		h.streams[lane] = stream
		if now := stream.CachedInfo().TimeStamp; !now.IsZero() {
			h.ahead = time.Until(now)
		}
	}
	return nil
}

func (h *hubLink) createStream(ctx context.Context, lane model.Lane) (jetstream.Stream, error) {
	config := streamConfig(lane)
	config.DenyPurge = true
	if h.conn.ConnectedClusterName() != "" {
		config.Replicas = 3
	}
	stream, err := h.js.CreateStream(ctx, config)
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // another node was first
		return h.js.Stream(ctx, config.Name)
	}
	return stream, err
}
