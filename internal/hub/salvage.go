package hub

import (
	"agentsync/internal/embedded"
	"agentsync/internal/safewrite"
)

// salvage sets damaged streams aside. Members refill them, as after a wipe.
func (h *Hub) salvage() error {
	store := h.file(streamsDir)
	aside := embedded.AsideFolder(store)
	return embedded.Salvage{Store: store, Aside: aside, Guard: &safewrite.Guard{}, Whole: true, Losing: func(stream string) error {
		h.options.Log.Warn("a damaged stream is set aside, and members will refill it", "stream", stream, "folder", aside)
		return nil
	}}.Run()
}
