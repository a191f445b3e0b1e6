package index

import (
	"context"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
)

// Replay reads again the recent sources that it has read, for what their models were shown. The index keeps none of that.
func (r *Reader) Replay(ctx context.Context, visit func(Shown)) error {
	for _, f := range r.walkStores().sources {
		if ctx.Err() == nil && r.known.has(f.key()) && isRecent(time.Unix(0, f.modified)) {
			source := r.known.lock(f.key())
			f.readWhole(ctx, shownSink{agent: f.store.agent, visit: visit})
			r.known.unlock(source)
		}
	}
	return ctx.Err()
}

// readWhole ignores failures, which the index's own read has reported.
func (f *found) readWhole(ctx context.Context, sink adapters.Sink) {
	defer func() { _ = recover() }()
	progress, err := f.store.Read(ctx, f.path, nil, sink)
	for err == nil && progress.More {
		progress, err = f.store.Read(ctx, f.path, progress.Cursor, sink)
	}
}

type shownSink struct {
	discard
	agent string
	visit func(Shown)
}

func (s shownSink) Shown(session string, shown model.Shown) {
	s.visit(Shown{model.Ref(s.agent, session), shown})
}

type discard struct{}

func (discard) Thread(model.Thread)               {}
func (discard) Add(model.ThreadID, model.Entry)   {}
func (discard) Shown(string, model.Shown)         {}
func (discard) Rewind(model.ThreadID, int)        {}
func (discard) Remove(model.ThreadID)             {}
func (discard) Annotate(string, model.Annotation) {}
func (discard) Reset()                            {}
func (discard) Problem(string)                    {}
