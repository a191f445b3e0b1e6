package claude

import (
	"slices"
	"strings"

	"agentsync/adapters/internal/storefile"
	"agentsync/internal/readonly"
)

// ShowsOpenCall implements adapters.Bufferer.
func (a adapter) ShowsOpenCall(session string) bool {
	return slices.ContainsFunc(readonly.Glob(a.projects(), "*/"+session+".jsonl"), func(path string) bool {
		tail := storefile.Excerpt(path, -256<<10)
		return strings.LastIndex(tail, `"type":"tool_use"`) > strings.LastIndex(tail, `"type":"tool_result"`)
	})
}
