package readonly

import (
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"path/filepath"
	"time"
)

const (
	walSuffix     = "-wal"
	journalSuffix = "-journal"
	magic         = "SQLite format 3\x00"
	// versionOffset is where two header bytes say whether a database has a log.
	versionOffset = 18
)

// snapshot is a database as of one commit: its main file with the log laid
// over it. It records what it reads from the main file, for verify.
type snapshot struct {
	path   string
	opened time.Time
	main   File
	info   fs.FileInfo // of main, when opened
	log    File        // nil if there is none
	index  walIndex

	seed maphash.Seed
	seen map[extent]uint64 // hashes of what was read from main
	torn bool              // one extent gave two contents
}

type extent struct{ offset, length int64 }

func openSnapshot(path string) (*snapshot, error) {
	// SQLite keeps the side files beside the target of a link.
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	s := &snapshot{path: path, opened: time.Now(), seed: maphash.MakeSeed(), seen: map[extent]uint64{}}
	if s.main, err = Open(path); err != nil {
		return nil, err
	}
	if s.info, err = s.main.Stat(); err == nil {
		err = s.openLog()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *snapshot) openLog() (err error) {
	if s.log, err = openIfPresent(s.path + walSuffix); s.log == nil {
		return err
	}
	if s.index, err = indexWAL(s.path, s.log); err != nil || s.index.pageCount > 0 {
		return err
	}
	// With no commit in the log, the size is that of the main file, which a
	// checkpoint may have grown just before the log started over.
	s.info, err = s.main.Stat()
	return err
}

func openIfPresent(path string) (File, error) {
	f, err := Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return f, err
}

func (s *snapshot) close() {
	s.main.Close()
	if s.log != nil {
		s.log.Close()
	}
}

func (s *snapshot) size() int64 {
	if s.index.pageCount == 0 {
		return s.info.Size()
	}
	return int64(s.index.pageCount) * s.index.header.pageSize()
}

// checkMagic accepts an empty file, which is a database without tables.
func (s *snapshot) checkMagic() error {
	if s.size() == 0 {
		return nil
	}
	start := make([]byte, len(magic))
	if _, err := s.ReadAt(start, 0); unlessEOF(err) != nil {
		return err
	}
	if string(start) != magic {
		return ErrNotDatabase
	}
	return nil
}

// ReadAt reads within one page, as SQLite always does.
func (s *snapshot) ReadAt(p []byte, offset int64) (n int, err error) {
	if at, ok := s.logged(offset); ok {
		n, err = s.log.ReadAt(p, at)
	} else {
		n, err = s.readMain(p, offset)
	}
	// Present a rollback database, or SQLite would look for the log itself.
	if offset == 0 && n >= versionOffset+2 {
		p[versionOffset], p[versionOffset+1] = 1, 1
	}
	return n, err
}

// logged maps an offset in the database to one in the log.
func (s *snapshot) logged(offset int64) (int64, bool) {
	if s.index.pageCount == 0 {
		return 0, false
	}
	start, ok := s.index.offsets[s.pageAt(offset)]
	return start + offset%s.index.header.pageSize(), ok
}

func (s *snapshot) pageAt(offset int64) uint32 {
	return uint32(offset/s.index.header.pageSize()) + 1
}

func (s *snapshot) readMain(p []byte, offset int64) (int, error) {
	n, err := s.main.ReadAt(p, offset)
	where, hash := extent{offset, int64(len(p))}, maphash.Bytes(s.seed, p[:n])
	if before, ok := s.seen[where]; ok && before != hash {
		s.torn = true
	}
	s.seen[where] = hash
	return n, err
}

// databaseName is the only file of a snapshotFS.
const databaseName = "db"

// snapshotFS hands a snapshot to SQLite.
type snapshotFS struct{ snap *snapshot }

func (f snapshotFS) Open(name string) (fs.File, error) {
	if name != databaseName {
		return nil, fs.ErrNotExist
	}
	size := f.snap.size()
	return snapshotFile{io.NewSectionReader(f.snap, 0, size), resized{f.snap.info, size}}, nil
}

type snapshotFile struct {
	*io.SectionReader
	info fs.FileInfo
}

func (f snapshotFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (snapshotFile) Close() error                 { return nil }

type resized struct {
	fs.FileInfo
	size int64
}

func (r resized) Size() int64 { return r.size }
