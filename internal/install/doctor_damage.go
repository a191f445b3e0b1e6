package install

import (
	"strings"

	"agentsync/bus/hub"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// checkDamage reports what this machine's node and hub have set aside. It is a problem while commands tell of it.
func (e *examination) checkDamage() {
	for _, store := range []struct{ area, dir, remedy string }{
		{"node", e.client.Home.State, "what was shared comes back from the hub, and the rest only from a backup"},
		{"hub", e.client.Home.File(hub.Folder), hub.AfterDamage},
	} {
		for _, found := range safewrite.FindDamage(store.dir) {
			check := Check{
				Area: store.area, Status: Note, Summary: "damaged files were set aside", Detail: found.Path,
				Remedy: store.remedy + "; delete what was set aside to end this finding",
			}
			if len(found.Lost) > 0 {
				check.Summary = "the store has lost " + text.Count(len(found.Lost), "file") + ", in whole or in part"
				check.Detail += ": " + strings.Join(found.Lost, ", ")
			}
			if found.Recent {
				check.Status = Faulty
			}
			e.add(check)
		}
	}
}
