package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

// unchanged reports whether the index has a source as a walk found it.
func (r *Reader) unchanged(f *found) bool {
	s, _ := r.known.tryLock(f.key())
	if s == nil {
		return false // being read: whoever asks must wait for that
	}
	defer r.known.unlock(s)
	s.files = f.files
	return s.hasStamp(f.stamp())
}

// ReadFiles reads the sources that the files belong to, if they have changed.
// A file outside every store is ignored.
func (r *Reader) ReadFiles(ctx context.Context, paths ...string) error {
	type target struct {
		store *store
		main  string
	}
	targets := map[target][]string{}
	for _, path := range paths {
		for _, s := range r.allStores() {
			if _, inside := s.depthLeft(path); inside {
				if main, claimed := s.Claim(path); claimed {
					targets[target{s, main}] = append(targets[target{s, main}], path)
				}
			}
		}
	}
	var failures error
	for t, files := range targets {
		failures = errors.Join(failures, r.read(ctx, t.store, t.main, files))
	}
	return failures
}

// depthLeft says how many levels below path may hold sources, if it is in the store.
func (s *store) depthLeft(path string) (depth int, inside bool) {
	for _, root := range s.roots {
		if safewrite.Within(root.Path, path) {
			if left := root.Depth - strings.Count(path[len(root.Path):], string(filepath.Separator)); left >= 0 {
				depth, inside = max(depth, left), true
			}
		}
	}
	return depth, inside
}

// read takes in what a source has gained. Its error is the index's: a source
// that cannot be read is a problem to report, and costs that source only.
func (r *Reader) read(ctx context.Context, in *store, path string, files []string) error {
	s := r.known.lock(sourceKey{in.agent, path})
	defer r.known.unlock(s)
	files = slices.Concat(s.files, files)
	slices.Sort(files)
	var present fileSet
	for _, file := range slices.Compact(files) {
		if info, err := os.Stat(file); err == nil {
			present.add(file, info)
		}
	}
	s.files = present.files
	stamp := present.stamp()
	if len(present.files) == 0 {
		r.scanDue.Store(true) // which drops the source, unless it has moved
		r.skimmed.remove(s.sourceKey)
		r.live.drop(s.sourceKey)
		s.setStamp("")
		return nil
	} else if s.hasStamp(stamp) && !r.skimmed.has(s.sourceKey) {
		return nil
	}
	s.begun = true
	r.live.addSource(in, path, time.Unix(0, present.modified))
	cursor, err := r.options.Index.Cursor(ctx, s.agent, path)
	for more := true; more && err == nil; {
		var batch *Batch
		if batch, more = r.readOn(ctx, in, Source{Agent: s.agent, Path: path, Cursor: cursor}); !more && batch.Source.Failure == "" {
			batch.Source.Stamp = stamp
		}
		cursor = batch.Source.Cursor
		if err = r.Write(func() (Update, error) { return r.options.Index.Commit(ctx, batch) }); err == nil {
			s.setStamp(batch.Source.Stamp)
		}
	}
	if err == nil {
		r.skimmed.remove(s.sourceKey)
	}
	return err
}

// readOn fills the next batch of a source.
func (r *Reader) readOn(ctx context.Context, in *store, from Source) (batch *Batch, more bool) {
	if batch = NewBatch(from); len(from.Cursor) == 0 {
		batch.Reset() // it may have been skimmed
	}
	progress, failure := r.runAdapter(ctx, in, from, batch, batch)
	if from.Failure = failure; failure != "" {
		return NewBatch(from), false
	}
	batch.Source.Cursor = progress.Cursor
	return batch, progress.More
}

// runAdapter reads once into a sink that fills batch, and words a failure as a problem.
func (r *Reader) runAdapter(
	ctx context.Context, in *store, from Source, sink adapters.Sink, batch *Batch,
) (progress adapters.Progress, failure string) {
	defer func() {
		if fault := recover(); fault != nil {
			failure = fmt.Sprintf("a fault in agentsync's reader: %v", fault)
		}
	}()
	progress, err := in.Read(ctx, from.Path, from.Cursor, guardingSink{sink, batch, r.options})
	if err == nil {
		return progress, ""
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == from.Path {
		err = cause.Err // the problem names the path already
	}
	return progress, strings.TrimPrefix(err.Error(), "read "+from.Path+": ")
}

// guardingSink protects the folder of each attachment that is read.
type guardingSink struct {
	adapters.Sink
	batch   *Batch
	options ReaderOptions
}

func (s guardingSink) Add(id model.ThreadID, entry model.Entry) {
	for _, image := range entry.Images {
		if !filepath.IsAbs(image.Path) {
			continue
		}
		if dir := filepath.Dir(safewrite.Resolve(image.Path)); !safewrite.Within(s.options.Own, dir) {
			s.options.Guard.ProtectFolder(dir)
			s.batch.NoteAttachmentFolder(id, dir)
		}
	}
	s.Sink.Add(id, entry)
}
