package copilot

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
)

//go:embed extension.mjs
var extension string

// defaultSettings is the text in extension.mjs that install replaces.
const defaultSettings = `{ binary: "agentsync", vars: {} }`

// addWaking adds the extension, as no hook can start a turn in a session that is simply idle.
// Copilot CLI loads extensions only with its experimental features, which are the person's to turn on.
func (a adapter) addWaking(wiring *adapters.Wiring, target adapters.Target) {
	own, _ := json.Marshal(map[string]any{"binary": target.Binary, "vars": target.Vars}) // strings cannot fail
	wiring.Settings = append(wiring.Settings, adapters.Setting{
		Purpose: adapters.PurposePlugin, File: filepath.Join(a.dir, "extensions", adapters.ServerName, "extension.mjs"),
		Form: adapters.FormFile, Value: strings.Replace(extension, defaultSettings, string(own), 1),
	})
	settings := storefile.Settings(filepath.Join(a.dir, "settings.json"))
	if wiring.Wakes = settings.Get("experimental").Bool(); !wiring.Wakes {
		wiring.Remaining = append(wiring.Remaining, "To let messages wake Copilot CLI, type `/settings experimental on` in it.")
	}
}
