package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"agentsync/adapters"
	"agentsync/internal/git"
	"agentsync/internal/model"
)

// ErrRemotesUnknown means that git failed in a folder. The next call of Place asks again.
var ErrRemotesUnknown = errors.New("sessions from deleted work trees may be missing")

// Place tells the index of folders, for stores that name one only by a hash.
// It costs next to nothing for those that it has told of.
func (r *Reader) Place(ctx context.Context, dirs ...string) error {
	for _, s := range r.allStores() {
		locator, hashes := s.Adapter.(adapters.Locator)
		for _, dir := range dirs {
			key := [2]string{s.agent, dir}
			if _, told := r.placed.Load(key); told || !hashes || !filepath.IsAbs(dir) {
				continue
			}
			if err := r.Write(func() (Update, error) { return r.options.Index.Place(ctx, s.agent, locator.Keys(dir), dir) }); err != nil {
				return err
			}
			r.placed.Store(key, true)
		}
	}
	return r.placeClones(ctx, dirs)
}

// placeClones tells the index which remotes the folders are clones of, for
// the agents that have sessions from deleted work trees.
func (r *Reader) placeClones(ctx context.Context, dirs []string) error {
	agents, err := r.options.Index.AwaitingClones(ctx)
	var gitErr error
	for _, agent := range agents {
		for _, dir := range dirs {
			key := [2]string{agent, RemoteKey(dir)}
			if _, told := r.placed.LoadOrStore(key, true); told {
				continue
			}
			place := git.Locate(dir)
			if !place.InGit() || place.GitDir != place.CommonDir {
				continue
			}
			urls, failure := place.Runner().Config(ctx, `^remote\..*\.url$`)
			if failure != nil {
				r.placed.Delete(key)
				gitErr = fmt.Errorf("%w: in %s, %w", ErrRemotesUnknown, dir, failure)
				continue
			}
			keys := model.Map(urls, func(url git.Setting) string { return RemoteKey(git.NormaliseRemote(url.Value)) })
			err = errors.Join(err, r.Write(func() (Update, error) {
				return r.options.Index.Place(ctx, agent, keys, place.Root)
			}))
		}
	}
	return cmp.Or(err, gitErr)
}
