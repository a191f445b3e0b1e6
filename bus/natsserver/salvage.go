package natsserver

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentsync/bus/protocol"
	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
)

// Where the server keeps things: a folder for each stream below the store, and blocks below that.
const (
	streamFolders = "jetstream/*/streams/"
	blocks        = "msgs/*.blk"
)

// Salvage makes a closed store sound. Left to itself, the server silently cuts
// a block off at its first bad record, and so loses all the good ones after it.
type Salvage struct {
	Store string // the server's StoreDir
	Aside string // where damaged files are copied, and lost ones listed; made when needed
	Guard *safewrite.Guard
	// Losing is called with the name of a stream that has lost records, or is about to.
	Losing func(stream string) error
	// Whole sets a damaged stream aside with its sound records, for a store
	// whose writers refill an empty stream but would not notice a hole.
	Whole bool
}

// AsideFolder names a place beside a store for what is found damaged now.
func AsideFolder(store string) string {
	return store + safewrite.DamagedSuffix + "-" + time.Now().UTC().Format("20060102-150405.000")
}

// Run checks every stream. What is sound of a damaged one goes into a backup, which Streams.Open restores.
func (s Salvage) Run() error {
	if err := s.checkBackups(); err != nil {
		return err
	}
	holed, err := s.reportMissing()
	if err != nil {
		return err
	}
	streams, _ := fs.Glob(os.DirFS(s.Store), streamFolders+"*") // the pattern is well-formed
	for _, stream := range streams {
		dir, name := filepath.Join(s.Store, stream), path.Base(stream)
		if strings.HasPrefix(name, ".") || s.hasBackup(name) {
			err = os.RemoveAll(dir) // it was being deleted or replaced
		} else {
			err = s.check(dir, holed[name])
		}
		if err != nil {
			return fmt.Errorf("check the stream %s: %w", dir, err)
		}
	}
	return errors.Join(s.Guard.Remove(draftFile(s.Store)), s.Guard.Remove(inventoryFile(s.Store)))
}

// checkBackups sets aside those that cannot be read, which would keep the store from opening.
func (s Salvage) checkBackups() (failures error) {
	names, _ := fs.Glob(os.DirFS(s.Store), "*"+backupSuffix) // the pattern is well-formed
	for _, name := range names {
		if backup := filepath.Join(s.Store, name); !isWhole(backup) {
			failures = errors.Join(failures, s.Losing(strings.TrimSuffix(name, backupSuffix)),
				s.Guard.MkdirAll(s.Aside), os.Rename(backup, filepath.Join(s.Aside, name)))
		}
	}
	return failures
}

func (s Salvage) hasBackup(stream string) bool { return readonly.Exists(backupFile(s.Store, stream)) }

// reportMissing lists the files that are lost, and returns the streams that they belonged to.
func (s Salvage) reportMissing() (holed map[string]bool, err error) {
	holed = map[string]bool{}
	var lost []string
	for _, name := range missingFiles(s.Store) {
		stream := path.Base(path.Dir(path.Dir(name)))
		if s.hasBackup(stream) {
			continue
		}
		if lost = append(lost, name); path.Ext(name) == path.Ext(blocks) && !holed[stream] {
			holed[stream], err = true, errors.Join(err, s.Losing(stream))
		}
	}
	if len(lost) > 0 {
		list := []byte(strings.Join(lost, "\n") + "\n")
		err = errors.Join(err, s.Guard.WriteFile(filepath.Join(s.Aside, safewrite.LostList), list, 0o600))
	}
	return holed, err
}

// check takes a stream away from the server if any of its files is bad or missing.
func (s Salvage) check(dir string, holed bool) error {
	stream := filepath.Base(dir)
	bad, err := readBlocks(dir, func(record) {})
	if err != nil {
		return err
	}
	settingsSound, settingsGarbled := checkSettings(dir)
	losing := len(bad) > 0 || holed
	switch {
	case !losing && settingsSound:
		return nil
	case strings.HasPrefix(stream, protocol.ObjectStreams): // answers last only for minutes
		return os.RemoveAll(dir)
	case losing && !holed:
		if err := s.Losing(stream); err != nil {
			return err
		}
	}
	if losing && s.Whole {
		return errors.Join(s.Guard.MkdirAll(s.Aside), os.Rename(dir, filepath.Join(s.Aside, stream)))
	} else if settingsGarbled {
		bad = append(bad, "meta.inf")
	}
	for _, name := range bad {
		content, _ := os.ReadFile(filepath.Join(dir, name)) // it was read a moment ago
		if err := s.Guard.WriteFile(filepath.Join(s.Aside, stream+"."+path.Base(name)), content, 0o600); err != nil {
			return err
		}
	}
	var records []record
	if _, err := readBlocks(dir, func(r record) { records = append(records, r) }); err != nil {
		return err
	}
	if err := s.backUp(stream, records); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

// checkSettings compares a stream's settings with their checksum. Those are two files, so a kill
// can part them, and only settings that are no JSON are damage.
func checkSettings(dir string) (sound, garbled bool) {
	settings, _ := os.ReadFile(filepath.Join(dir, "meta.inf"))
	sum, _ := os.ReadFile(filepath.Join(dir, "meta.sum"))
	digest := newDigest(filepath.Base(dir))
	_, _ = digest.Write(settings)
	return string(sum) == hex.EncodeToString(digest.Sum(nil)), len(settings) > 0 && !json.Valid(settings)
}

// readBlocks visits a stream's sound records, and returns the names of the blocks that have others.
func readBlocks(dir string, visit func(record)) (bad []string, err error) {
	names, _ := fs.Glob(os.DirFS(dir), blocks)
	for _, name := range names {
		block, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		records, lost := soundRecords(block, blockDigest(dir, path.Base(name)))
		for _, r := range records {
			visit(r)
		}
		if lost {
			bad = append(bad, name)
		}
	}
	return bad, nil
}

// backUp saves the messages among some records that were not deleted.
func (s Salvage) backUp(stream string, records []record) error {
	deleted, last := map[uint64]bool{0: true}, uint64(0)
	for _, r := range records {
		position := r.sequence() &^ (isErased | isTombstone)
		deleted[position], last = deleted[position] || position != r.sequence(), max(last, position)
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.sequence(), b.sequence()) })
	return writeBackup(s.Store, stream, last, func(add func(entry) error) (err error) {
		for _, r := range records {
			if err == nil && r.sequence() <= last && !deleted[r.sequence()] {
				err = add(r.entry())
			}
		}
		return err
	})
}
