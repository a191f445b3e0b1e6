package qwen

import (
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

// inputLog reads the log of all that the person has typed in a project. A command
// that they ran with `!` goes to the model with the next prompt, but not into the chat.
type inputLog struct {
	dir    string                    // has a folder for each project
	inputs map[string][]gjson.Result // by working folder
}

// showBefore passes on what was typed between a moment and a prompt. The log does not say which of it was a command.
func (l inputLog) showBefore(b *recorded.Builder, session, prompt string, since time.Time) {
	inputs, read := l.inputs[b.Dir]
	if !read {
		file := filepath.Join(l.dir, text.Digest(b.Dir), "logs.json")
		content, _ := readonly.ReadFile(file) // there is none without a terminal
		inputs = gjson.ParseBytes(content).Array()
		l.inputs[b.Dir] = inputs
	}
	for _, input := range inputs {
		if input.Get("sessionId").Str != session {
			continue
		}
		typed, at := input.Get("message").Str, recorded.Time(input.Get("timestamp").Str)
		if typed != prompt && at.After(since) && !at.After(b.Time) {
			b.Shown(model.Shown{Command: typed})
		}
	}
}
