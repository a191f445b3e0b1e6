package claude

import (
	"bytes"
	"slices"

	"agentsync/internal/readonly"
)

// ShowsOpenCall implements adapters.Bufferer.
func (a adapter) ShowsOpenCall(session string) bool {
	return slices.ContainsFunc(readonly.Glob(a.projects(), "*/"+session+".jsonl"), func(path string) bool {
		file, err := readonly.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return false
		}
		tail := make([]byte, min(info.Size(), 256<<10))
		_, err = file.ReadAt(tail, info.Size()-int64(len(tail)))
		return err == nil && bytes.LastIndex(tail, []byte(`"type":"tool_use"`)) > bytes.LastIndex(tail, []byte(`"type":"tool_result"`))
	})
}
