package copilot

import (
	_ "embed"
	"path/filepath"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
)

//go:embed extension.mjs
var extension string

// addWaking adds the extension, as no hook can start a turn in a session that is simply idle.
// Copilot CLI loads extensions only with its experimental features, which are the person's to turn on.
func (a adapter) addWaking(wiring *adapters.Wiring, target adapters.Target) {
	file := filepath.Join(a.dir, "extensions", adapters.ServerName, "extension.mjs")
	wiring.Settings = append(wiring.Settings, target.ScriptFile(file, extension))
	settings := storefile.Settings(filepath.Join(a.dir, "settings.json"))
	if wiring.Wakes = settings.Get("experimental").Bool(); !wiring.Wakes {
		wiring.Remaining = append(wiring.Remaining, "To let messages wake Copilot CLI, type `/settings experimental on` in it.")
	}
}
