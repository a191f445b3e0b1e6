package landing

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
)

// Journal is the path of the file that records a work tree's last take. A take
// that is under way has a second file, which is on disk before the first file
// changes and becomes the journal after the last. One caller may use it at a time.
type Journal string

// record is one take in a journal.
type record struct {
	ID      string   `json:"id,omitempty"`     // names its backup
	Head    string   `json:"head,omitempty"`   // of the work tree
	Commit  string   `json:"commit,omitempty"` // the merge that it writes
	Files   []step   `json:"files"`
	Folders []string `json:"folders,omitempty"` // those that the take makes
	// Modes has the folders that were there above its files. Removing a file removes those that it empties.
	Modes map[string]fs.FileMode `json:"modes,omitempty"`
}

func (j Journal) unfinished() string { return string(j) + ".unfinished" }

// IsUnfinished reports whether a take or an undo is under way or was cut short. Anyone may ask at any time.
func (j Journal) IsUnfinished() bool {
	return readonly.Exists(j.unfinished())
}

// backup is the file that holds all that a take has replaced.
func (j Journal) backup(id string) string { return string(j) + ".backup-" + id }

// readRecord returns nil if there is no such file.
func readRecord(file string) (*record, error) {
	var r *record
	if err := safewrite.ReadJSON(file, &r); safewrite.IsDamaged(err) {
		return nil, fmt.Errorf("the journal %s is damaged, so its take cannot be undone; remove it to go on: %w", file, err)
	} else if r == nil {
		return nil, err
	}
	for i := range r.Files {
		for _, s := range []*state{&r.Files[i].Before, &r.Files[i].After} {
			if s.Exists && s.ID == "" { // the first format has each file's content, and no id
				s.ID = git.BlobID(s.Content, r.Commit)
			}
		}
	}
	assignSlots(r.Files)
	return r, nil
}

// readUnfinished returns the take that was cut short, or nil.
func (j Journal) readUnfinished() (*record, error) {
	// In the first format that file is empty, and the journal has the take.
	if info, err := os.Stat(j.unfinished()); err == nil && info.Size() == 0 {
		if err := os.Rename(string(j), j.unfinished()); errors.Is(err, fs.ErrNotExist) {
			return nil, os.Remove(j.unfinished())
		}
	}
	return readRecord(j.unfinished())
}

func (j Journal) begin(r record) error {
	return new(safewrite.Guard).WriteJSON(j.unfinished(), r)
}

// finish makes the take that is under way the last one.
func (j Journal) finish(r record) error {
	if err := os.Rename(j.unfinished(), string(j)); err != nil {
		return err
	}
	entries, _ := os.ReadDir(filepath.Dir(string(j))) // what stays is removed as it ages
	for _, entry := range entries {
		file := filepath.Join(filepath.Dir(string(j)), entry.Name())
		if strings.HasPrefix(file, j.backup("")) && file != j.backup(r.ID) {
			_ = os.Remove(file)
		}
	}
	return nil
}

// drop removes a take's record from a file, and its backup.
func (j Journal) drop(file string, r record) error {
	return errors.Join(os.RemoveAll(file), os.RemoveAll(j.backup(r.ID)))
}
