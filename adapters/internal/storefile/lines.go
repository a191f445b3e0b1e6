package storefile

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/readonly"
)

// batchSize is how much one Read takes in before it pauses.
const batchSize = 16 << 20

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 128<<10) }}

// LineParser understands one format. S is what it remembers of a file between
// reads: it travels in the cursor as JSON, and so should stay small.
type LineParser[S any] struct {
	// Record takes each valid object. An error is reported with the line's
	// number, and costs that record only.
	Record func(state *S, record gjson.Result) error
	// Value takes the place of Record for a store so large that its speed matters.
	Value func(state *S, record Value) error
	// Skip, if set, picks out bulky lines of no interest before they are
	// copied or validated. Record must ignore the same ones.
	Skip func(line []byte) bool
	// Flush, if set, runs after a read that found something new.
	Flush func(state *S)
	// Barren, if set, says why the whole file has yielded nothing, or returns
	// "". The problem is withdrawn, by a fresh read, once the file grows.
	Barren func(state *S) string
}

// Read does the work of adapters.Adapter.Read for a file, which is taken to be
// compressed if its name ends in .zst. Problems and resets go to sink.
func (p LineParser[S]) Read(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	file, err := readonly.Open(path)
	if err != nil {
		return adapters.Progress{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return adapters.Progress{}, err
	}
	src := source{file: file, size: info.Size(), written: info.ModTime().UnixNano(), compressed: strings.HasSuffix(path, ".zst")}
	r := reader[S]{parser: p, sink: sink}
	if len(cursor) > 0 {
		switch {
		case json.Unmarshal(cursor, &r.at) != nil || !src.continues(r.at.mark):
			r.restart()
		case r.at.Size == src.size && !r.at.Paused:
			r.at.Written = src.written
			cursor, err = json.Marshal(&r.at)
			return adapters.Progress{Cursor: cursor}, err
		case r.at.Barren:
			r.restart()
		}
	}
	if err := r.readBatch(ctx, src); err != nil {
		return adapters.Progress{}, fmt.Errorf("read %s: %w", path, err)
	}
	r.finish()
	r.at.Size, r.at.Written = src.size, src.written
	if r.at.Hash, err = src.fingerprint(r.at.Offset); err != nil {
		return adapters.Progress{}, fmt.Errorf("read %s: %w", path, err)
	}
	cursor, err = json.Marshal(&r.at)
	return adapters.Progress{Cursor: cursor, More: r.at.Paused}, err
}

// position is the content of a cursor.
type position[S any] struct {
	mark
	Newlines int  `json:"newlines"`
	Problems int  `json:"problems,omitempty"`
	Paused   bool `json:"paused,omitempty"`
	BadLine  bool `json:"bad_line,omitempty"` // Offset is inside a line already reported
	UTF16    bool `json:"utf16,omitempty"`
	Barren   bool `json:"barren,omitempty"`
	State    S    `json:"state"`
}

// reader is one call of Read.
type reader[S any] struct {
	parser LineParser[S]
	sink   adapters.Sink
	at     position[S]
	tree   Tree
}

func (r *reader[S]) restart() {
	r.at = position[S]{}
	r.sink.Reset()
}

func (r *reader[S]) readBatch(ctx context.Context, src source) error {
	content, err := src.from(r.at.Offset)
	if err != nil {
		return err
	}
	defer content.Close()
	lines := lineReader{buffered: buffers.Get().(*bufio.Reader)}
	lines.buffered.Reset(content)
	defer buffers.Put(lines.buffered)
	r.at.Paused = false
	for end := r.at.Offset + batchSize; !r.at.UTF16; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.at.Offset >= end {
			r.at.Paused = true
			return nil
		}
		some, err := lines.next()
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		r.takeLines(some, end)
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
	return nil
}

func (r *reader[S]) finish() {
	if r.parser.Flush != nil {
		r.parser.Flush(&r.at.State)
	}
	if r.parser.Barren == nil || r.at.Paused {
		return
	}
	if reason := r.parser.Barren(&r.at.State); reason != "" {
		r.sink.Problem(reason)
		r.at.Barren = true
	}
}
