package index

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/adapters/registry"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/testkit/adaptertest"
)

// folders is a store in which each session is a folder of files, as some agents keep them.
type folders struct {
	root string
	read func(source string, sink adapters.Sink) error
}

func (folders) Info() adapters.Info      { return adapters.Info{Name: "a"} }
func (f folders) Roots() []adapters.Root { return []adapters.Root{{Path: f.root, Depth: 2}} }
func (folders) Claim(path string) (string, bool) {
	return filepath.Dir(path), strings.HasSuffix(path, ".txt")
}

func (f folders) Read(_ context.Context, source string, _ []byte, sink adapters.Sink) (adapters.Progress, error) {
	sink.Reset()
	return adapters.Progress{}, f.read(source, sink)
}

// readParts gives a prompt for each file, with what the file says as an attached image.
func readParts(source string, sink adapters.Sink) error {
	parts, err := os.ReadDir(source)
	for _, part := range parts {
		content, _ := os.ReadFile(filepath.Join(source, part.Name()))
		sink.Add(model.ThreadID{Session: filepath.Base(source)}, model.Entry{Kind: model.EntryPrompt, Text: part.Name(), Images: []model.Image{{Path: string(content)}}})
	}
	return err
}

type keepAll struct{}

func (keepAll) Refuses(string, string) bool { return false }
func (keepAll) Needs(string) bool           { return false }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a reader with its files in own, as one run of the node does.
func start(t *testing.T, own string, store folders) (reader *Reader, stop func()) {
	t.Helper()
	x, _, err := Open(t.Context(), filepath.Join(own, "index.db"), keepAll{})
	must(t, err)
	reader, err = NewReader(t.Context(), ReaderOptions{Index: x, Guard: &safewrite.Guard{}, Log: slog.Default(), Own: safewrite.Resolve(own), Scratch: t.TempDir(), Updated: func(Update) {}})
	must(t, err)
	reader.Add([]registry.Agent{{Adapter: store, Name: "a"}})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() { reader.Run(ctx, func(error) {}); close(done) }()
	return reader, func() { cancel(); <-done; must(t, x.Close()) }
}

func roundsByID(t *testing.T, reader *Reader) map[string]int {
	t.Helper()
	must(t, reader.Settle(t.Context(), DepthHistory))
	sessions, _, err := reader.options.Index.Sessions(t.Context(), Filter{})
	must(t, err)
	rounds := map[string]int{}
	for _, session := range sessions {
		rounds[session.ID] = session.Rounds
	}
	return rounds
}

func TestSourceThatIsAFolder(t *testing.T) {
	root := filepath.Join(t.TempDir(), "not", "yet")
	reader, stop := start(t, t.TempDir(), folders{root, readParts})
	defer stop()
	adaptertest.Equal(t, "at first", nil, roundsByID(t, reader))
	for i, name := range []string{"1.txt", "2.txt"} {
		adaptertest.Write(t, filepath.Join(root, "s", name), "")
		adaptertest.Equal(t, "with "+name, map[string]int{"s": i + 1}, roundsByID(t, reader))
	}
	must(t, os.Remove(filepath.Join(root, "s", "1.txt")))
	adaptertest.Equal(t, "with a part deleted", map[string]int{"s": 1}, roundsByID(t, reader))
	must(t, os.Remove(filepath.Join(root, "s", "2.txt")))
	adaptertest.Equal(t, "with only the folder left", nil, roundsByID(t, reader))
}

func TestFailingSourceCostsOnlyItself(t *testing.T) {
	root := adaptertest.Home(t, map[string]string{"good/1.txt": "", "panics/1.txt": "", "unreadable/1.txt": ""})
	reader, stop := start(t, t.TempDir(), folders{root, func(source string, sink adapters.Sink) error {
		switch err := readParts(source, sink); filepath.Base(source) {
		case "panics":
			panic("out of range")
		case "unreadable":
			return &os.PathError{Op: "open", Path: source, Err: os.ErrPermission}
		default:
			return err
		}
	}})
	defer stop()
	adaptertest.Equal(t, "sessions", map[string]int{"good": 1}, roundsByID(t, reader))
	problems, err := reader.Problems(t.Context())
	must(t, err)
	adaptertest.Equal(t, "problems", []model.Problem{
		{Agent: "a", Path: filepath.Join(root, "panics"), Reason: "a fault in agentsync's reader: out of range"},
		{Agent: "a", Path: filepath.Join(root, "unreadable"), Reason: "permission denied"},
	}, problems)
}

func TestAttachmentFoldersStayProtectedAfterARestart(t *testing.T) {
	own, pictures := t.TempDir(), t.TempDir()
	root := adaptertest.Home(t, map[string]string{"s/1.txt": filepath.Join(pictures, "bug.png"), "s/2.txt": filepath.Join(own, "images", "saved.png")})
	for _, read := range []func(string, adapters.Sink) error{readParts, func(string, adapters.Sink) error { return nil }} {
		reader, stop := start(t, own, folders{root, read})
		must(t, reader.Settle(t.Context(), DepthHistory))
		for path, want := range map[string]bool{filepath.Join(pictures, "x"): true, filepath.Join(root, "s", "x"): true, filepath.Join(own, "images", "x"): false} {
			adaptertest.Equal(t, path+" is protected", want, errors.Is(reader.options.Guard.Check(path), safewrite.ErrProtected))
		}
		stop()
	}
}

func TestAuditTellsOurWritesFromTheAgents(t *testing.T) {
	root := adaptertest.Home(t, map[string]string{"quiet/1.txt": "", "busy/1.txt": "", "harmed/1.txt": ""})
	agentHasWritten := false
	store := folders{root, func(source string, _ adapters.Sink) error {
		if name := filepath.Base(source); name == "harmed" || name == "busy" && !agentHasWritten {
			agentHasWritten = agentHasWritten || name == "busy"
			adaptertest.Append(t, filepath.Join(source, "1.txt"), "more")
		}
		return nil
	}}
	audit, err := AuditStores(t.Context(), []registry.Agent{{Adapter: store, Name: "a"}})
	must(t, err)
	adaptertest.Equal(t, "audit", Audit{Sources: 3, Undetermined: []string{filepath.Join(root, "busy")}, Changed: []string{filepath.Join(root, "harmed")}}, audit)
}
