// Package cursor reads the sessions of Cursor's editor and of cursor-agent,
// which lie in up to three stores under one id, and speaks their hooks.
package cursor

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/readonly"
)

const name = "cursor"

// The editor's database has results and times, the CLI's has results, and the
// transcripts have neither.
const (
	rankTextTranscript = iota + 1
	rankTranscript
	rankCLI
	rankEditor
)

const stateFile = "state.vscdb"

type adapter struct {
	home    string
	user    string // the editor's User folder
	dot     string // ~/.cursor
	windows windowCache
}

// New returns the adapter for Cursor. Env.Location stands for both ~/.cursor
// and the editor's data folder, the one that holds User.
func New(env adapters.Env) adapters.Adapter {
	data, dot := env.AppDir("Cursor"), env.Dir("CURSOR_CONFIG_DIR", ".cursor")
	if env.Location != "" {
		data, dot = env.Location, filepath.Clean(env.Location)
	}
	return &adapter{home: env.Home, user: filepath.Join(data, "User"), dot: dot}
}

func (*adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "Cursor", Tested: adapters.TestedRecordings, History: true, Edits: true}
}

func (a *adapter) Roots() []adapters.Root {
	return []adapters.Root{
		{Path: filepath.Join(a.user, "globalStorage"), Depth: 1},
		{Path: a.workspaceStorage(), Depth: 2},
		{Path: filepath.Join(a.dot, "projects"), Depth: 5},
		{Path: filepath.Join(a.dot, "chats"), Depth: 3},
		{Path: filepath.Join(a.dot, "acp-sessions"), Depth: 2},
	}
}

func (a *adapter) workspaceStorage() string { return filepath.Join(a.user, "workspaceStorage") }

func (a *adapter) Claim(path string) (string, bool) {
	source := readonly.MainDBFile(path)
	if filepath.Base(source) == "meta.json" {
		source = filepath.Join(filepath.Dir(source), cliFile)
	}
	return source, a.readerOf(source) != nil
}

func (a *adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	read := a.readerOf(source)
	if read == nil {
		return adapters.Progress{}, fmt.Errorf("%s is not one of Cursor's stores", source)
	}
	return read(ctx, source, cursor, sink)
}

type reader func(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error)

func (a *adapter) readerOf(source string) reader {
	dir, file := filepath.Dir(source), filepath.Base(source)
	_, isTranscript := a.transcriptAt(source)
	switch {
	case file == stateFile && dir == filepath.Join(a.user, "globalStorage"):
		return a.readEditor
	case file == stateFile && filepath.Dir(dir) == a.workspaceStorage():
		return readOldChats
	case file == cliFile && (a.below("chats", source) != nil || a.below("acp-sessions", source) != nil):
		return a.readCLI
	case isTranscript && filepath.Ext(file) == ".jsonl":
		return a.readTranscript
	case isTranscript && filepath.Ext(file) == ".txt":
		return a.readTextTranscript
	default:
		return nil
	}
}

// below splits what follows a folder of ~/.cursor in path; nil if it is elsewhere.
func (a *adapter) below(folder, path string) []string {
	return recorded.Below(filepath.Join(a.dot, folder), path)
}

// Keys gives the name of a folder among the transcripts and among the CLI's chats.
func (*adapter) Keys(dir string) []string {
	sum := md5.Sum([]byte(dir))
	return []string{slug(dir), hex.EncodeToString(sum[:])}
}

var punctuation = regexp.MustCompile(`[^a-z0-9]+`)

// slug is applied both to a path and to Cursor's own name for it, so that they
// agree whichever punctuation Cursor keeps, and whatever the drive's case.
func slug(dir string) string {
	return strings.Trim(punctuation.ReplaceAllString(strings.ToLower(dir), "-"), "-")
}
