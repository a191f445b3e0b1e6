// Package kiro reads the sessions of Kiro's CLI and IDE, which have had five
// formats between them, and speaks their hooks.
package kiro

import (
	"context"
	"fmt"
	"path/filepath"

	"agentsync/adapters"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

const name = "kiro"

// Where a session is in two formats, the copy with more entries is the newer.
// Only the oldest formats, which lack results, rank lower.
const (
	rankOld = iota + 1
	rankCurrent
)

type adapter struct {
	home     string   // ~/.kiro
	database string   // the CLI's data.sqlite3
	storages []string // the older IDE's folders
}

// New returns the adapter for Kiro. Env.Location stands for ~/.kiro, and for
// the folders of the CLI's database and of the older IDE's files.
func New(env adapters.Env) adapters.Adapter {
	const databaseFile = "data.sqlite3"
	if env.Location != "" {
		dir := filepath.Clean(env.Location)
		return &adapter{home: dir, database: filepath.Join(dir, databaseFile), storages: []string{dir}}
	}
	data := env.Dir("XDG_DATA_HOME", ".local", "share")
	switch env.GOOS {
	case "darwin":
		data = env.AppDir("")
	case "windows":
		data = env.Dir("LOCALAPPDATA", "AppData", "Local")
	}
	extension := filepath.Join("User", "globalStorage", "kiro.kiroagent")
	return &adapter{
		home:     env.Dir("KIRO_HOME", ".kiro"),
		database: filepath.Join(data, program, databaseFile),
		storages: []string{filepath.Join(env.AppDir("Kiro"), extension), filepath.Join(env.Home, ".kiro-server", "data", extension)},
	}
}

// Info gives the evidence for the CLI's files. The other formats are known
// from descriptions only.
func (*adapter) Info() adapters.Info {
	return adapters.Info{Name: name, Title: "Kiro", Tested: adapters.TestedRecordings, History: true, Edits: true}
}

func (a *adapter) sessions() string { return filepath.Join(a.home, "sessions") }

func (a *adapter) cliSessions() string { return filepath.Join(a.sessions(), "cli") }

func (a *adapter) Roots() []adapters.Root {
	roots := []adapters.Root{{Path: a.sessions(), Depth: 3}, {Path: filepath.Dir(a.database), Depth: 1}}
	for _, storage := range a.storages {
		roots = append(roots, adapters.Root{Path: storage, Depth: 2}, adapters.Root{Path: filepath.Join(storage, oldSessionsDir), Depth: 2})
	}
	return roots
}

func (a *adapter) Claim(path string) (string, bool) {
	source := readonly.MainDBFile(path)
	switch dir := filepath.Dir(path); {
	case dir == a.cliSessions() && filepath.Ext(path) == ".json":
		source = path + "l"
	case filepath.Base(path) == ideDescription:
		source = filepath.Join(dir, ideLog)
	}
	return source, a.readerOf(source) != nil
}

func (a *adapter) Read(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	read := a.readerOf(source)
	if read == nil {
		return adapters.Progress{}, fmt.Errorf("%s is not one of Kiro's stores", source)
	}
	return read(ctx, source, cursor, sink)
}

type reader func(ctx context.Context, source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error)

func (a *adapter) readerOf(source string) reader {
	file := filepath.Base(source)
	switch {
	case source == a.database:
		return readDatabase
	case above(source, 1) == a.cliSessions() && filepath.Ext(file) == ".jsonl":
		return readCLILog
	case above(source, 3) == a.sessions() && file == ideLog:
		return readIDELog
	}
	for _, storage := range a.storages {
		switch {
		case above(source, 2) == filepath.Join(storage, oldSessionsDir) && filepath.Ext(file) == ".json" && file != "sessions.json":
			return readOldSession
		case above(source, 2) == storage && filepath.Ext(file) == ".chat":
			return readChatFile
		}
	}
	return nil
}

// Keys gives the name of a project's folder among the older IDE's files.
func (*adapter) Keys(dir string) []string { return []string{folderHash(dir)} }

func folderHash(dir string) string { return text.Digest(dir)[:32] }

func above(path string, levels int) string {
	for range levels {
		path = filepath.Dir(path)
	}
	return path
}
