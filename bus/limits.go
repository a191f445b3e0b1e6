package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
)

// The server's codes for what its limits refuse.
const (
	codeAccountFull     jetstream.ErrorCode = 10002
	codeNoPeers         jetstream.ErrorCode = 10005
	codeNoResources     jetstream.ErrorCode = 10023
	codeMaxConsumers    jetstream.ErrorCode = 10026
	codeMaxStreams      jetstream.ErrorCode = 10027
	codeNoStorage       jetstream.ErrorCode = 10047
	codeNotClustered    jetstream.ErrorCode = 10074
	codeStoreFailed     jetstream.ErrorCode = 10077
	codeSizeRequired    jetstream.ErrorCode = 10113
	codeNoTier          jetstream.ErrorCode = 10120
	codeMaxAckPending   jetstream.ErrorCode = 10121
	codeStreamTooLarge  jetstream.ErrorCode = 10122
	codeMessageTooLarge jetstream.ErrorCode = 10054
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

// isFull reports whether the hub has refused a write for its size, and may take others.
func isFull(err error) bool {
	return errors.Is(err, nats.ErrMaxPayload) || hasCode(err, codeAccountFull, codeNoResources, codeMessageTooLarge) ||
		hasCode(err, codeStoreFailed) && strings.Contains(err.Error(), "maximum")
}

// explainLimit names the setting behind a refusal, or returns nil for another error.
func (h *hubLink) explainLimit(err error) error {
	var remedy string
	switch {
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("a fact is larger than the server's max_payload of %d bytes; raise that to 1MB", h.conn.MaxPayload())
	case hasCode(err, codeMessageTooLarge):
		remedy = "raise the stream's max_msg_size to 1MB"
	case isFull(err) && !h.isStock():
		return errors.New("the hub is full; its operator can raise --max-megabytes")
	case isFull(err):
		return errors.New("the server is full; raise the stream's max_bytes, the account's max_file or the server's max_file_store")
	case hasCode(err, codeNoStorage):
		remedy = "raise the account's max_file, or the server's max_file_store"
	case hasCode(err, codeStreamTooLarge):
		remedy = "raise the account's disk_max_stream_bytes"
	case hasCode(err, codeMaxStreams):
		remedy = "raise the account's max_streams: agentsync needs 4, and one for each host that answers requests"
	case hasCode(err, codeMaxConsumers):
		remedy = "raise the account's max_consumers: on one stream, a host needs 2 for each project that it shares, and 2 more"
	case hasCode(err, codeMaxAckPending):
		remedy = "raise the account's max_ack_pending"
	case hasCode(err, codeNoPeers, codeNoTier):
		remedy = "start the cluster's other servers, or give the account limits for 1 or 3 replicas"
	default:
		return nil
	}
	return fmt.Errorf("%w; %s", err, remedy)
}

func (h *hubLink) explainIfLimit(err error) error { return cmp.Or(h.explainLimit(err), err) }

// room is the most that a message's body may take.
func (h *hubLink) room() int {
	const headers = 1024
	return int(h.conn.MaxPayload()) - headers
}

// accountInfo is the subject by which a client asks for its account's limits.
const accountInfo = ".API.INFO"

// sizeFor returns the size that a stream should have, or 0 if the account neither wants one nor has a
// limit. Each lane gets a fifth of the account, so that none crowds out another, and answers the rest.
func (h *hubLink) sizeFor(ctx context.Context, replicas int, parts int64) int64 {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	// A user who may not ask gets no answer, and the sizes are then found by trial.
	defer context.AfterFunc(h.mayAskLimits, cancel)()
	info, err := h.js.AccountInfo(ctx)
	if err != nil {
		return 0
	}
	limits := info.Limits
	if tier, tiered := info.Tiers[fmt.Sprint("R", replicas)]; tiered {
		limits = tier.Limits
	}
	size := max(limits.MaxStore, 0) / parts / int64(replicas)
	if most := limits.StoreMaxStreamBytes; most > 0 && (size == 0 || size > most) {
		return most
	}
	return size
}

// fit makes a stream as large as the server allows. It passes 0 for a stream with no size of its own.
func fit(size int64, create func(size int64) error) error {
	const usual, least = 256 << 20, 1 << 20
	for {
		err := create(size)
		switch {
		case size == 0 && hasCode(err, codeSizeRequired, codeNoStorage, codeStreamTooLarge):
			size = usual
		case size >= 4*least && (hasCode(err, codeNoStorage, codeStreamTooLarge) || lacksStorage(err)):
			size /= 4 // not half, which could leave too little for the streams that follow
		default:
			return err
		}
	}
}

func lacksStorage(err error) bool {
	return hasCode(err, codeNoPeers) && strings.Contains(err.Error(), "storage")
}

// createStream makes a lane's stream on a stock server, with as many as three replicas.
func (h *hubLink) createStream(ctx context.Context, lane model.Lane) (stream jetstream.Stream, err error) {
	const lanesAndAnswers = 5
	config := protocol.StreamConfig(lane)
	config.DenyPurge = true
	usual := config.MaxBytes
	for _, config.Replicas = range []int{3, 2, 1} {
		size := h.sizeFor(ctx, config.Replicas, lanesAndAnswers)
		if usual > 0 && (size == 0 || size > usual) {
			size = usual
		}
		err = fit(size, func(size int64) (err error) {
			config.MaxBytes = size
			stream, err = h.js.CreateStream(ctx, config)
			return err
		})
		if !hasCode(err, codeNotClustered, codeNoPeers, codeNoTier, codeNoStorage, codeNoResources) {
			break
		}
	}
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // another node was first
		return h.js.Stream(ctx, config.Name)
	} else if err != nil {
		return nil, fmt.Errorf("create the stream %s: %w", config.Name, err)
	}
	return stream, nil
}

// createBucket makes this host's bucket for answers on a stock server. Several hosts' share the account's last fifth.
func (h *hubLink) createBucket(ctx context.Context, config jetstream.ObjectStoreConfig) (bucket jetstream.ObjectStore, err error) {
	const fifthOfTheRest = 25
	err = fit(min(h.sizeFor(ctx, 1, fifthOfTheRest), 2*maxAnswer), func(size int64) (err error) {
		config.MaxBytes = size
		bucket, err = h.js.CreateObjectStore(ctx, config)
		return err
	})
	return bucket, err
}

// checkConsumers finds out whether the server will let this host read one project.
func (h *hubLink) checkConsumers(ctx context.Context) error {
	const needed = 3
	stream := h.streams[model.LaneState]
	for range needed {
		config := jetstream.ConsumerConfig{
			FilterSubject: protocol.CardSubject("*"), AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1,
		}
		consumer, err := stream.CreateConsumer(ctx, config)
		if err != nil {
			return err
		}
		defer func() { _ = stream.DeleteConsumer(ctx, consumer.CachedInfo().Name) }() // or else it expires
	}
	return nil
}

// retrying runs a write. While the hub has no room for it, that write alone waits, and the status says why.
func (e *exchange) retrying(name string, write func() error) error {
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		err := write()
		if !isFull(err) {
			if err == nil && pause > 250*time.Millisecond {
				e.update(func() { delete(e.stalled, name) })
			}
			return err
		}
		e.update(func() { e.stalled[name] = e.hub.explainLimit(err).Error() })
		if err := jobs.Sleep(e.ctx, pause); err != nil {
			return err
		}
	}
}
