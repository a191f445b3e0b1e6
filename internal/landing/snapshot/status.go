package snapshot

import (
	"context"
	"errors"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// status is how a work tree differs from HEAD.
type status struct {
	head, branch string
	files        []dirtyFile
	leftOut      []model.LeftOut
}

type dirtyFile struct {
	path   string
	isNew  bool  // HEAD lacks it
	staged Entry // what the index has
	// onDisk says that only the disk has its content. Otherwise it is as staged, or removed.
	onDisk   bool
	diskMode string // empty for an untracked file
}

func (f dirtyFile) removed() bool { return !f.onDisk && f.staged == Entry{} }

func readStatus(ctx context.Context, place git.Place) (status, error) {
	entries, err := place.StatusEntries(ctx, "--branch", "--no-ahead-behind")
	var found status
	for _, entry := range entries {
		switch entry.Kind {
		case "#":
			if entry.Fields[0] == "branch.oid" && git.IsID(entry.Path) {
				found.head = entry.Path
			} else if entry.Fields[0] == "branch.head" {
				found.branch = entry.Path
			}
		case "?":
			found.addUntracked(place, entry.Path)
		case "u":
			return status{}, errors.New("its checkout has files with unresolved conflicts")
		case "1":
			found.addTracked(entry.Path, entry.Fields)
		}
	}
	return found, err
}

func (s *status) addUntracked(place git.Place, path string) {
	switch folder, nested := strings.CutSuffix(path, "/"); {
	case !nested:
		s.files = append(s.files, dirtyFile{path: path, isNew: true, onDisk: true})
	case git.Locate(place.Abs(folder)).CommonDir != place.CommonDir: // otherwise it is a work tree with work of its own
		s.leftOut = append(s.leftOut, model.LeftOut{Path: folder, Reason: "it is a repository of its own", NotWork: true})
	}
}

func (s *status) addTracked(path string, fields []string) {
	const none = "000000"
	state, submodule := fields[0], fields[1]
	file := dirtyFile{path: path, isNew: fields[2] == none, diskMode: fields[4]}
	if fields[3] != none && state[1] != 'D' {
		file.staged = Entry{Mode: fields[3], ID: fields[6]}
	}
	file.onDisk = !slices.Contains([]byte{'.', 'D'}, state[1])
	if file.onDisk && file.diskMode == ModeSubmodule {
		reason := "it is a submodule with uncommitted changes; commit them there, and `git add` it"
		if strings.HasSuffix(submodule, "..") {
			reason = "it is a submodule; `git add` it first"
		}
		s.leftOut = append(s.leftOut, model.LeftOut{Path: path, Reason: reason})
		file.onDisk = false
	}
	s.files = append(s.files, file)
}
