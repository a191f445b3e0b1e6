package codex

import (
	"bytes"
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/jsonl"
)

func (adapter) Wake(session, text string) []string {
	return []string{name, "queue", "--thread=" + session, "--message=" + text}
}

// IsOneShot looks for `codex exec` in the start of the latest turn. The rollout's
// header would not do, since a session can be resumed in the other way.
func (a adapter) IsOneShot(ctx context.Context, session string) (oneShot bool) {
	const turnStart = "task_started"
	rollouts := a.rolloutsOf(session)
	if len(rollouts) == 0 {
		return false
	}
	parser := jsonl.Parser[struct{}]{
		Skip: func(line []byte) bool { return !bytes.Contains(line, []byte(turnStart)) },
		Record: func(_ *struct{}, record gjson.Result) error {
			if payload := record.Get("payload"); payload.Get("type").Str == turnStart {
				oneShot = payload.Get("turn_attribution.turn_trigger").Str == "exec"
			}
			return nil
		},
	}
	var err error
	for progress := (adapters.Progress{More: true}); progress.More && err == nil; {
		progress, err = parser.Read(ctx, slices.Max(rollouts), progress.Cursor, silent{})
	}
	return oneShot
}
