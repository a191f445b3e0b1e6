// Package custom reads the JSONL logs of an agent that the user describes in
// the settings, by a glob and field paths.
package custom

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agentsync/adapters"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/text"
)

// maxDepth is how far below its fixed part a glob with "**" reaches.
const maxDepth = 8

type adapter struct {
	format  Format
	root    string
	pattern string // below root, with forward slashes
}

// New returns an adapter for the format, or says what is wrong with it.
func New(env adapters.Env, format Format) (adapters.Adapter, error) {
	root, pattern, err := locate(env, format.Glob)
	if err != nil {
		err = keyError{"glob", err}
	} else {
		err = format.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("agent %q: %w", format.Name, err)
	}
	return adapter{format: format, root: root, pattern: pattern}, nil
}

// locate splits a glob into the folder to watch and the pattern below it.
func locate(env adapters.Env, glob string) (root, pattern string, err error) {
	base := env.Location
	if rest, inHome := strings.CutPrefix(filepath.ToSlash(glob), "~/"); inHome {
		base, glob = env.Home, rest
	}
	root, pattern = doublestar.SplitPattern(filepath.ToSlash(glob))
	if root = filepath.FromSlash(root); !filepath.IsAbs(root) {
		root = filepath.Join(base, root)
	}
	switch root = filepath.Clean(root); {
	case glob == "":
		err = errors.New("the key glob is missing")
	case pattern == "" || !doublestar.ValidatePattern(pattern):
		err = fmt.Errorf("the glob %q is not a pattern for files", glob)
	case !filepath.IsAbs(root):
		err = fmt.Errorf("the glob %q must be absolute or start with ~/", glob)
	case root == filepath.Clean(env.Home) || root == filepath.Dir(root):
		// The folder is watched, and nothing may be written within it.
		err = fmt.Errorf("the glob %q must start with a folder of the agent's own", glob)
	}
	return root, pattern, err
}

func (a adapter) Info() adapters.Info {
	return adapters.Info{
		Name: a.format.Name, Title: a.format.Name, Tested: adapters.TestedDescription,
		History: true, Edits: a.format.has(kind.changesFiles),
	}
}

func (a adapter) Roots() []adapters.Root {
	depth := strings.Count(a.pattern, "/") + 1
	if strings.Contains(a.pattern, "**") {
		depth = max(depth, maxDepth)
	}
	return []adapters.Root{{Path: a.root, Depth: depth}}
}

func (a adapter) Claim(path string) (string, bool) {
	below, inside := strings.CutPrefix(path, a.root+string(filepath.Separator))
	return path, inside && doublestar.MatchUnvalidated(a.pattern, filepath.ToSlash(below))
}

// Read starts over when the format has changed, which it tells by the cursor's prefix.
func (a adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	version := []byte(text.Hash(fmt.Sprint(a.format)))
	position, current := bytes.CutPrefix(cursor, version)
	if !current && len(cursor) > 0 {
		position = nil
		sink.Reset()
	}
	below := strings.TrimPrefix(strings.TrimSuffix(source, filepath.Ext(source)), a.root+string(filepath.Separator))
	r := reader{format: a.format, name: strings.ReplaceAll(filepath.ToSlash(below), "/", "-"), sink: sink}
	progress, err := storefile.LineParser[state]{Record: r.record, Flush: r.flush, Barren: barren}.Read(ctx, source, position, sink)
	progress.Cursor = slices.Concat(version, progress.Cursor)
	return progress, err
}
