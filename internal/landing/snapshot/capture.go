package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// The bounds of one checkout's uncommitted work.
const (
	MaxFileSize = 32 << 20
	MaxWorkSize = 128 << 20
	MaxFiles    = 10_000
)

// maxBuffered is the largest file that is read whole, and not streamed.
const maxBuffered = 1 << 20

// Snapshot is a checkout's work at one moment.
type Snapshot struct {
	// Commit is Head, or a commit on it that holds what is uncommitted.
	Commit  string
	Head    string // empty on an unborn branch
	Branch  string // known only for a checkout of this host
	LeftOut []model.LeftOut
	target  string // the commit whose rules said what is work
}

// Capture makes a snapshot of all that is in a checkout, whose repository it only
// reads. It costs one `git status` and the reading of the files that this lists.
func (s *Store) Capture(ctx context.Context, place git.Place) (Snapshot, error) {
	c, err := s.beginCapture(ctx, place)
	if err != nil {
		return Snapshot{}, err
	}
	return c.commit(ctx)
}

// CaptureWork is Capture for what others may build on. It leaves out what is not
// work for the target commit, and never holds half of a rename.
func (s *Store) CaptureWork(ctx context.Context, place git.Place, target string) (Snapshot, error) {
	c, err := s.beginCapture(ctx, place)
	if err != nil {
		return Snapshot{}, err
	}
	if err := c.dropWhatIsNotWork(ctx, target); err != nil {
		return Snapshot{}, err
	}
	made, err := c.commit(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	made.target = target
	return c.keepRenamesWhole(ctx, made)
}

// capture is the state of one snapshot in the making.
type capture struct {
	status
	store    *Store
	place    git.Place
	settings func() (Settings, error) // most snapshots need none
	ignored  []dirtyFile              // those that are not work
	size     int64
}

func (s *Store) beginCapture(ctx context.Context, place git.Place) (*capture, error) {
	switch operation, err := place.Operation(ctx); {
	case err != nil:
		return nil, err
	case !place.InGit():
		return nil, errors.New("its folder is not a git checkout")
	case operation != "":
		return nil, errors.New("a merge, rebase or bisection is under way in its checkout")
	}
	status, err := readStatus(ctx, place)
	settings := sync.OnceValues(func() (Settings, error) { return ReadSettings(ctx, place) })
	return &capture{status: status, store: s, place: place, settings: settings}, err
}

func (c *capture) commit(ctx context.Context) (Snapshot, error) {
	if len(c.files) > MaxFiles {
		return Snapshot{}, fmt.Errorf("%d files are uncommitted, and the limit is %d; commit them, or have git ignore them",
			len(c.files), MaxFiles)
	}
	entries := map[string]Entry{}
	var onDisk []dirtyFile
	for _, file := range c.files {
		if file.onDisk {
			onDisk = append(onDisk, file)
		} else {
			entries[file.path] = file.staged
		}
	}
	if err := c.storeFiles(ctx, onDisk, entries); err != nil {
		return Snapshot{}, err
	}
	commit, err := c.store.Amend(ctx, c.head, c.head, entries)
	return Snapshot{Commit: commit, Head: c.head, Branch: c.branch, LeftOut: c.leftOut}, err
}

// storeFiles adds to entries the files that only the disk has, as `git add` would store them.
func (c *capture) storeFiles(ctx context.Context, files []dirtyFile, entries map[string]Entry) error {
	attributes, err := c.place.Runner().Attributes(ctx, pathsOf(files), conversions...)
	if err != nil {
		return err
	}
	toConvert := map[string]Entry{}
	for _, file := range files {
		if isFiltered(attributes[file.path]) { // Git LFS's filter would write into the repository
			if entries[file.path] = file.staged; !c.isOnlyTouched(file) {
				c.leave(file.path, "it goes through a git filter or encoding, as with LFS; `git add` it first")
			}
			continue
		}
		entry, mayHaveCRLF, err := c.storeFile(file.path)
		if reason, skipped := errors.AsType[unreadable](err); skipped {
			c.leave(file.path, string(reason))
			continue
		} else if err != nil {
			return err
		}
		if file.diskMode != "" && entry.ID != "" {
			entry.Mode = file.diskMode
		}
		if isNewProgram := file.diskMode == "" && entry.Mode == ModeExecutable; isNewProgram || mayHaveCRLF {
			settings, err := c.settings()
			if err != nil {
				return err
			}
			if isNewProgram && !settings.isOn("core.filemode", true) {
				entry.Mode = ModeFile
			}
			if mayHaveCRLF && (len(attributes[file.path]) > 0 || settings.isOn("core.autocrlf", false)) {
				toConvert[file.path] = file.staged
			}
		}
		entries[file.path] = entry
	}
	converted, err := c.store.AsAdded(ctx, c.place, toConvert)
	for path, id := range converted {
		entries[path] = Entry{Mode: entries[path].Mode, ID: id}
	}
	return err
}

// isOnlyTouched reports whether a file in Git LFS is as it is staged, which `git status` cannot tell without the filter.
// If that cannot be read, the file counts as changed.
func (c *capture) isOnlyTouched(file dirtyFile) bool {
	if !file.staged.IsFile() || file.staged.Mode != file.diskMode {
		return false
	}
	staged, _ := c.store.Blob(file.staged.ID)
	pointer, isPointer := git.AsLFSPointer(string(staged))
	if !isPointer {
		return false
	}
	same, _ := pointer.Names(c.place.Abs(file.path))
	return same
}

// conversions are the attributes that make a file on disk differ from what git stores.
var conversions = []string{"filter", "working-tree-encoding", "ident", "text", "eol", "crlf"}

// isFiltered reports whether more than a file's line ends is converted.
func isFiltered(attributes map[string]string) bool {
	isSet := func(name string) bool { return attributes[name] != "" && attributes[name] != "unset" }
	return slices.ContainsFunc(conversions[:3], isSet)
}

func pathsOf(files []dirtyFile) []string {
	return model.Map(files, func(file dirtyFile) string { return file.path })
}

func (c *capture) leave(path, reason string) {
	c.leftOut = append(c.leftOut, model.LeftOut{Path: path, Reason: reason})
}

// unreadable is the reason for which one file is left out.
type unreadable string

func (u unreadable) Error() string { return string(u) }

// storeFile stores a file's bytes as they are. One that has gone gives the zero Entry.
func (c *capture) storeFile(path string) (entry Entry, mayHaveCRLF bool, err error) {
	const cannotBeRead = unreadable("it cannot be read")
	info, err := os.Lstat(c.place.Abs(path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Entry{}, false, nil
	case err == nil && info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(c.place.Abs(path))
		if err != nil {
			return Entry{}, false, cannotBeRead
		}
		id, err := c.store.WriteBlob([]byte(filepath.ToSlash(target)))
		return Entry{Mode: ModeLink, ID: id}, false, err
	case err != nil || !info.Mode().IsRegular():
		return Entry{}, false, cannotBeRead
	case info.Size() > MaxFileSize:
		return Entry{}, false, unreadable(fmt.Sprintf("it is over %d MiB", MaxFileSize>>20))
	}
	if c.size += info.Size(); c.size > MaxWorkSize {
		return Entry{}, false, fmt.Errorf("its uncommitted files take more than %d MiB; commit them, or have git ignore them",
			MaxWorkSize>>20)
	}
	if entry.Mode = ModeFile; info.Mode()&0o100 != 0 {
		entry.Mode = ModeExecutable
	}
	if info.Size() <= maxBuffered {
		content, err := readonly.ReadFile(c.place.Abs(path))
		if err != nil {
			return Entry{}, false, cannotBeRead
		}
		entry.ID, err = c.store.WriteBlob(content)
		return entry, bytes.Contains(content, []byte("\r\n")), err
	}
	file, err := readonly.Open(c.place.Abs(path))
	if err != nil {
		return Entry{}, false, cannotBeRead
	}
	defer file.Close()
	if entry.ID, err = c.store.writeFrom("blob", file, info.Size()); errors.Is(err, errBeingWritten) {
		err = unreadable(errBeingWritten.Error())
	}
	return entry, true, err
}

// AsAdded has git store some files of a checkout, and returns their ids. Whether
// git converts a file's line ends also depends on the version that is staged, if any.
func (s *Store) AsAdded(ctx context.Context, place git.Place, staged map[string]Entry) (map[string]string, error) {
	if len(staged) == 0 {
		return nil, nil
	}
	adding := s.gitIn(place.Root).WithSettings("core.safecrlf=false", "core.splitIndex=false", "core.sparseCheckout=false",
		"core.ignoreStat=false")
	adding, remove, err := s.withIndex(ctx, adding, staged)
	if err != nil {
		return nil, err
	}
	defer remove()
	paths := strings.Join(slices.Collect(maps.Keys(staged)), "\x00") + "\x00"
	if err := adding.With(paths).Run(ctx, "update-index", "--add", "-z", "--stdin"); err != nil {
		return nil, err
	}
	entries, err := listIndex(ctx, adding)
	ids := map[string]string{}
	for path, entry := range entries {
		ids[path] = entry.ID
	}
	return ids, err
}

// withIndex gives a runner an index of its own, which holds some files.
func (s *Store) withIndex(ctx context.Context, in git.Runner, files map[string]Entry) (_ git.Runner, remove func(), err error) {
	dir, err := s.tempDir()
	if err != nil {
		return in, nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) }
	var listing strings.Builder
	for path, entry := range files {
		if entry.ID != "" {
			fmt.Fprintf(&listing, "%s %s\t%s\x00", entry.Mode, entry.ID, path)
		}
	}
	in = in.WithEnv("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if err := in.With(listing.String()).Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		remove()
		return in, nil, err
	}
	return in, remove, nil
}

func listIndex(ctx context.Context, in git.Runner) (map[string]Entry, error) {
	output, err := in.Output(ctx, "ls-files", "--stage", "-z")
	entries := map[string]Entry{}
	for _, line := range git.Fields(output) {
		label, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(label) // mode, id, stage
		entries[path] = Entry{Mode: fields[0], ID: fields[1]}
	}
	return entries, err
}
