package registry

import (
	"os"
	"slices"

	"agentsync/adapters"
	"agentsync/adapters/shells"
)

// RunThisProcess reports whether an agent started this process. It asks no node, and no setting can
// leave an agent out.
func RunThisProcess(caller adapters.Caller, atTerminal bool) bool {
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	if slices.ContainsFunc(shells.Marks(atTerminal), isSet) {
		return true
	}
	for _, adapter := range All(EnvOf(caller.Vars)) {
		if identifier, ok := adapter.(adapters.Identifier); ok {
			if _, known := identifier.Identify(caller); known {
				return true
			}
		}
	}
	return false
}
