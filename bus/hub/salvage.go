package hub

import (
	"agentsync/bus/natsserver"
	"agentsync/internal/safewrite"
)

// salvage sets damaged streams aside. Members refill them, as after a wipe.
func (h *Hub) salvage() error {
	store := h.file(streamsDir)
	aside := natsserver.AsideFolder(store)
	return natsserver.Salvage{Store: store, Aside: aside, Guard: &safewrite.Guard{}, Whole: true, Losing: func(stream string) error {
		h.options.Log.Warn("a stream that is damaged or has lost a file is set aside, and members will refill it",
			"stream", stream, "folder", aside)
		return nil
	}}.Run()
}

// takeInventory lets the next salvage notice a file that is lost.
func (h *Hub) takeInventory(stopped bool) {
	h.report("list the streams' files", natsserver.TakeInventory(h.file(streamsDir), stopped, &safewrite.Guard{}))
}

// AfterDamage says what becomes of a hub's damaged or lost files.
const AfterDamage = "the members refill the hub as they connect"
