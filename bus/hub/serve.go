package hub

import (
	"context"
	"time"

	"agentsync/bus/natsserver"
	"agentsync/internal/safewrite"
)

// Serve runs a hub until the context ends, and calls started once it is up.
// After a full disk the server refuses writes for good, so when there is room
// again the hub starts over.
func Serve(ctx context.Context, options Options, started func(address string) error) error {
	h, err := Start(ctx, options)
	if err != nil {
		return err
	}
	if err := started(h.Address()); err != nil {
		h.Close()
		return err
	}
	for options.Listen, options.Advertise = h.server.Addr().String(), h.Address(); ; {
		needed := h.awaitReopening(ctx)
		if h.Close(); !needed {
			return nil
		}
		h.options.Log.Warn("starting over, now that the disk has room")
		if h, err = Start(ctx, options); err != nil {
			return err
		}
	}
}

func (h *Hub) awaitReopening(ctx context.Context) bool {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return false
		case <-tick:
			if h.writeFailed.Load() && natsserver.HasRoom(h.file("probe"), &safewrite.Guard{}) {
				return true
			}
		}
	}
}
