// Package windsurf follows Windsurf's agent, Cascade. Its own store is
// encrypted, so all that is known comes from hooks and from the transcripts
// that Windsurf writes for them.
package windsurf

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

const name = "windsurf"

type adapter struct {
	settings    string // ~/.codeium/windsurf
	transcripts string
}

// New returns the adapter for Windsurf, whose folders are the same on every
// platform. Env.Location stands for both ~/.codeium/windsurf and ~/.windsurf.
func New(env adapters.Env) adapters.Adapter {
	settings, data := filepath.Join(env.Home, ".codeium", name), filepath.Join(env.Home, ".windsurf")
	if env.Location != "" {
		settings, data = env.Location, env.Location
	}
	return adapter{settings: settings, transcripts: filepath.Join(data, "transcripts")}
}

// Info claims neither history nor edits: a transcript exists only for sessions
// that ran with the hooks, and is written only when a turn has ended.
func (adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "Windsurf", Tested: adapters.TestedRecordings}
}

func (a adapter) cascade() string { return filepath.Join(a.settings, "cascade") }

func (a adapter) Roots() []adapters.Root {
	return []adapters.Root{{Path: a.transcripts, Depth: 1}, {Path: a.cascade(), Depth: 1}}
}

// Claim makes one source of all encrypted files, so that they are one problem.
func (a adapter) Claim(path string) (string, bool) {
	if filepath.Dir(path) == a.cascade() {
		return a.cascade(), filepath.Ext(path) == ".pb"
	}
	return path, filepath.Dir(path) == a.transcripts && filepath.Ext(path) == ".jsonl"
}

func (a adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	if source == a.cascade() {
		return adapters.Progress{}, reportEncrypted(source, sink)
	}
	return readTranscript(ctx, source, cursor, sink)
}

func reportEncrypted(dir string, sink adapters.Sink) error {
	files, err := readonly.ReadDir(dir)
	count := len(model.Filter(files, func(file fs.DirEntry) bool { return filepath.Ext(file.Name()) == ".pb" }))
	if sink.Reset(); count > 0 {
		const problem = "found %s, encrypted; only what happens after `agentsync install` can be seen"
		sink.Problem(fmt.Sprintf(problem, text.Count(count, "conversation")))
	}
	return err
}
