package codex

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/storefile"
)

func (adapter) Wake(session, text string) []string {
	return []string{name, "queue", "--thread=" + session, "--message=" + text}
}

// StartTurn goes to the daemon, since no command of Codex's gets past a paused queue.
func (a adapter) StartTurn(ctx context.Context, session string, compose func() string) error {
	d, err := a.dialDaemon(ctx)
	if err != nil {
		return err
	}
	defer d.close()
	thread, err := d.call(ctx, "thread/read", object{"threadId": session})
	if err != nil {
		return err
	}
	if thread.Get("thread.status.type").Str == "notLoaded" {
		return errNoDaemon
	}
	queue, err := d.call(ctx, "thread/queue/list", object{"threadId": session, "limit": 1})
	if err != nil {
		return err
	}
	if queue.Get("data").Raw != "[]" { // the queue goes on once any turn has ended
		return errors.New("a turn would also start the prompts that are paused in its queue")
	}
	if text := compose(); text != "" {
		_, err = d.call(ctx, "turn/start", object{"threadId": session, "input": []object{{"type": "text", "text": text}}})
	}
	return err
}

// IsOneShot looks for `codex exec` in the start of the latest turn. The rollout's
// header would not do, since a session can be resumed in the other way.
func (a adapter) IsOneShot(ctx context.Context, session string) (oneShot bool) {
	const turnStart = "task_started"
	rollouts := a.rolloutsOf(session)
	if len(rollouts) == 0 {
		return false
	}
	parser := storefile.LineParser[struct{}]{
		Skip: func(line []byte) bool { return !bytes.Contains(line, []byte(turnStart)) },
		Record: func(_ *struct{}, record gjson.Result) error {
			if payload := record.Get("payload"); payload.Get("type").Str == turnStart {
				oneShot = payload.Get("turn_attribution.turn_trigger").Str == "exec"
			}
			return nil
		},
	}
	_, _ = storefile.ScanDocument(ctx, slices.Max(rollouts), parser) // the index reports what cannot be read
	return oneShot
}
