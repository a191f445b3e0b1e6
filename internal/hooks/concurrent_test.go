package hooks_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/servicetest"
)

func TestHooksMailAndIngestRunAtOnce(t *testing.T) {
	const messages = 150
	f := serve(t)
	cleared := f.Session(f.Dir, "Add VAT")
	reader, editor := cleared.Clear("Go on"), f.Session(f.Worktree("editor"), "Round")
	words := func(i int) string { return fmt.Sprintf("message-%03d", i) }

	var heard strings.Builder
	var allHeard atomic.Bool
	person := f.Call()
	gittest.Together(t, func() {
		for i := range messages {
			to := []string{cleared.Ref, reader.Ref}[i%2]
			servicetest.Must(f.Mail.Send(person, api.SendArgs{To: to, Text: words(i)}))
		}
	}, func() { // the agent: what a hook tells it reaches its transcript
		defer allHeard.Store(true)
		for strings.Count(heard.String(), "message-") < messages {
			if told := f.prompt(reader); told != "" {
				heard.WriteString(told)
				reader.Inject(told)
			}
		}
	}, func() { // its other hooks, which tell it nothing
		for !allHeard.Load() {
			reader.Observe(adapters.PhaseStop)
			reader.Observe(adapters.PhasePrompt)
		}
	}, func() {
		for i := 0; !allHeard.Load(); i++ {
			editor.Write("notes.txt", fmt.Sprintln(i))
			f.prompt(editor)
		}
	})

	for i := range messages {
		if times := strings.Count(heard.String(), words(i)); times != 1 {
			t.Errorf("%s was told %d times", words(i), times)
		}
	}
	seen := f.View.Mail(f.Project, func(model.Message) bool { return true })
	servicetest.Want(t, len(seen), messages)
	for _, m := range seen {
		servicetest.Want(t, m.State, model.Seen)
	}
}
