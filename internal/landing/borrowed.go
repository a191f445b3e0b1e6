package landing

import (
	"context"
	"errors"
	"slices"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/text"
	"agentsync/kv"
)

// ErrNotAvailable means that a file of another host cannot be had, or not in time.
var ErrNotAvailable = errors.New("not available")

const (
	filesCached  = 32
	fetchTimeout = 10 * time.Second
)

// sharedFile is one attempt to get a version of another host's file.
type sharedFile struct {
	done  chan struct{}
	text  string
	found bool
}

// SharedFile returns the text of a changed file in another host's checkout, in
// the version that its change record describes, so that the record's line
// numbers fit it. The fetching runs in the background and outlives the context,
// so a caller that gives up finds the text at its next call.
func (s *Service) SharedFile(ctx context.Context, project, checkout, path string) (string, error) {
	var blob string
	isWanted := func(change model.Change) bool { return change.Checkout == checkout && change.Path == path }
	for _, item := range kv.Changes.Where(s.env.View, project, isWanted) {
		last, _ := item.Value.LastStep()
		blob = last.After
	}
	if blob == "" {
		return "", ErrNotAvailable
	}
	file := s.fetchFile(project, checkout, blob)
	select {
	case <-file.done:
		if file.found {
			return file.text, nil
		}
	case <-ctx.Done():
	}
	return "", ErrNotAvailable
}

func (s *Service) fetchFile(project, checkout, blob string) *sharedFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The key changes with what is shared, so that a failure is tried again when that might help.
	key := fileKey{checkout, blob, s.env.View.Revision(project, model.KindSnapshot, model.KindHost)}
	if file, known := s.files.Get(key); known {
		return file
	}
	file := &sharedFile{done: make(chan struct{})}
	s.files.Add(key, file)
	started := s.workers.Go(func() {
		defer close(file.done)
		file.text, file.found = s.readBlob(project, checkout, blob)
	})
	if !started {
		close(file.done)
	}
	return file
}

type fileKey struct {
	checkout, blob string
	revision       uint64
}

func (s *Service) readBlob(project, checkout, blob string) (string, bool) {
	ctx, cancel := context.WithTimeout(s.workers.Ctx, fetchTimeout)
	defer cancel()
	sources := s.Sources(project)
	at := slices.IndexFunc(sources, func(src Source) bool { return slices.Contains(src.ids, checkout) })
	store, err := s.Open(ctx, project)
	if err != nil {
		return "", false
	}
	defer store.Close()
	// A failure of any step leaves the blob missing, and the caller then quotes nothing.
	has := func() bool { found, _ := store.Has(blob); return found }
	if at >= 0 && !has() {
		if sent, _ := s.assemble(sources[at]); sent.Commit != "" {
			_, _ = store.Unpack(ctx, sent.Bundle)
		}
	}
	if at >= 0 && !has() {
		_, _ = s.Read(ctx, store, sources[at], git.Place{})
	}
	content, _ := store.Blob(blob)
	return string(content), content != nil && !text.IsBinary(content)
}

// borrow notes that this host has another's code, so that it is erased when that host stops sharing it.
func (s *Service) borrow(project, writer string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if lenders, _ := s.lenders.Get(project); !slices.Contains(lenders, writer) {
		s.env.Report(s.lenders.Set(project, append(lenders, writer)))
	}
}

// returnBorrowed erases a project's snapshots once a host whose code is among them no longer shares it.
func (s *Service) returnBorrowed(project string) error {
	sharing := map[string]bool{}
	for _, host := range kv.Hosts.All(s.env.View, project) {
		sharing[host.Fact.Writer()] = host.Value.Code || host.Value.Level == model.LevelTranscripts
		if host.Value.Code && !host.Own {
			s.borrow(project, host.Fact.Writer())
		}
	}
	lenders, _ := s.lenders.Get(project)
	remaining := model.Filter(lenders, func(writer string) bool { return sharing[writer] })
	// The snapshots may go a moment after the presence does.
	lingers := slices.ContainsFunc(kv.Snapshots.All(s.env.View, project), func(item kv.Item[model.SharedSnapshot]) bool {
		return !item.Own && !sharing[item.Fact.Writer()]
	})
	if len(remaining) == len(lenders) || lingers {
		return nil
	}
	return errors.Join(s.erase(project), s.deps.Eraser.Erase(s.workers.Ctx, nil), s.lenders.Set(project, remaining))
}
