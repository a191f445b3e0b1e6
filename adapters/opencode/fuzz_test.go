package opencode

import (
	"testing"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

func FuzzMessage(f *testing.F) {
	f.Add(`{"role":"user"}`, `{"type":"text","text":"\"two \\\"words\""}`)
	f.Add(`{"role":"user"}`, `{"type":"file","mime":"image/png","url":"data:image/png;base64,AAEC"}`)
	f.Add(`{"role":"assistant","finish":"stop","time":{"completed":1}}`,
		`{"type":"tool","tool":"edit","state":{"status":"completed","input":{"filePath":"a","oldString":"b"},"metadata":{"filediff":{"file":"/repo/a","before":"","after":""}}}}`)
	f.Add(`{"role":"assistant"}`,
		`{"type":"tool","tool":"apply_patch","state":{"status":"completed","input":{"patchText":"*** Begin Patch\n*** Update File: a\n*** Move to: b\n-x\n*** End Patch"}}}`)
	f.Fuzz(func(t *testing.T, message, part string) {
		parsed, _ := parseMessage(&model.Thread{Cwd: "/repo"}, "m", message, []string{part})
		for _, entry := range parsed {
			if entry.Kind == model.EntryPrompt && entry.Text == "" || entry.Edit != nil && !recorded.IsAbs(entry.Edit.Path) {
				t.Errorf("malformed entry %+v", entry)
			}
		}
	})
}
