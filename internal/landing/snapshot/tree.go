package snapshot

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// Git's modes.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
	modeTree       = "40000"
)

// maxCompared bounds a comparison, since a few nested trees can stand for billions of paths.
const (
	maxCompared = 200_000
	maxDepth    = 100
)

// Entry is a file in a tree. The zero value is no file.
type Entry struct{ Mode, ID string }

// Change is a file that differs between two commits.
type Change struct {
	Path          string
	Before, After Entry
}

// IsFile is false for a link and a submodule.
func (e Entry) IsFile() bool { return strings.HasPrefix(e.Mode, "100") }

// split tells a folder from a file: it returns the entry as one or the other.
func (e Entry) split() (tree string, file Entry) {
	if e.Mode == modeTree {
		return e.ID, Entry{}
	}
	return "", e
}

func (s *Store) readTree(ctx context.Context, id string) (map[string]Entry, error) {
	entries := map[string]Entry{}
	if id == "" {
		return entries, nil
	}
	content, err := s.read("tree", id)
	if err != nil {
		return nil, err
	} else if content == nil { // too large for the reader
		whole, err := s.git().Output(ctx, "cat-file", "tree", id)
		if err != nil {
			return nil, err
		}
		content = []byte(whole)
	}
	for len(content) > 0 {
		label, rest, _ := bytes.Cut(content, []byte{0})
		mode, name, ok := strings.Cut(string(label), " ")
		if !ok || len(rest) < s.idSize() {
			return nil, fmt.Errorf("tree %s is damaged", id)
		}
		entries[name] = Entry{Mode: strings.TrimLeft(mode, "0"), ID: hex.EncodeToString(rest[:s.idSize()])}
		content = rest[s.idSize():]
	}
	return entries, nil
}

func (s *Store) writeTree(entries map[string]Entry) (string, error) {
	// Git sorts a folder as if its name ended in a slash.
	keys := make([]string, 0, len(entries))
	for name, entry := range entries {
		if entry.Mode == modeTree {
			name += "/"
		}
		keys = append(keys, name)
	}
	slices.Sort(keys)
	var content []byte
	for _, key := range keys {
		name := strings.TrimSuffix(key, "/")
		content = append(content, entries[name].Mode+" "+name+"\x00"...)
		content, _ = hex.AppendDecode(content, []byte(entries[name].ID))
	}
	return s.write("tree", content)
}

// Amend returns a commit on parent that has the files of from, but for some
// that are replaced or removed. If that changes nothing, it returns parent.
func (s *Store) Amend(ctx context.Context, parent, from string, files map[string]Entry) (string, error) {
	tree, err := s.Tree(from)
	if err == nil && len(files) > 0 {
		tree, _, err = s.editTree(ctx, tree, files)
	}
	if err != nil {
		return "", err
	}
	if unchanged, _ := s.Tree(parent); tree == unchanged && parent != "" {
		return parent, nil
	}
	return s.Commit(tree, parent)
}

// editTree reads and writes only the trees on the way to the files.
func (s *Store) editTree(ctx context.Context, tree string, files map[string]Entry) (id string, empty bool, err error) {
	entries, err := s.readTree(ctx, tree)
	if err != nil {
		return "", false, err
	}
	below := map[string]map[string]Entry{}
	for path, file := range files {
		name, rest, nested := strings.Cut(path, "/")
		switch {
		case nested && below[name] == nil:
			below[name] = map[string]Entry{rest: file}
		case nested:
			below[name][rest] = file
		case file != Entry{}:
			entries[name] = file
		case entries[name].Mode != modeTree:
			delete(entries, name)
		}
	}
	for name, files := range below {
		subtree, _ := entries[name].split()
		edited, empty, err := s.editTree(ctx, subtree, files)
		switch {
		case err != nil:
			return "", false, err
		case !empty:
			entries[name] = Entry{Mode: modeTree, ID: edited}
		case subtree != "": // otherwise a file has taken the folder's name
			delete(entries, name)
		}
	}
	id, err = s.writeTree(entries)
	return id, len(entries) == 0, err
}

// Entries returns the files that a commit has at some paths.
func (s *Store) Entries(ctx context.Context, commit string, paths []string) (map[string]Entry, error) {
	root, err := s.Tree(commit)
	if err != nil {
		return nil, err
	}
	found, trees := map[string]Entry{}, map[string]map[string]Entry{}
	for _, path := range paths {
		tree, file := root, Entry{}
		for name := range strings.SplitSeq(path, "/") {
			if trees[tree] == nil {
				if trees[tree], err = s.readTree(ctx, tree); err != nil {
					return nil, err
				}
			}
			tree, file = trees[tree][name].split()
		}
		if file.ID != "" {
			found[path] = file
		}
	}
	return found, nil
}

// Files returns all of a commit's files, as changes that add them.
func (s *Store) Files(ctx context.Context, commit string) (files []Change, _ error) {
	output, err := s.git().Output(ctx, "ls-tree", "-r", "-z", commit)
	for _, line := range git.Fields(output) {
		label, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(label) // mode, type, id
		files = append(files, Change{Path: path, After: Entry{Mode: fields[0], ID: fields[2]}})
	}
	return files, err
}

// PathsOf lists the paths of some changes.
func PathsOf(changes []Change) []string {
	return model.Map(changes, func(change Change) string { return change.Path })
}

// Changes lists the files that differ between two commits, without looking for renames.
func (s *Store) Changes(ctx context.Context, from, to string) ([]Change, error) {
	before, err := s.Tree(from)
	if err != nil {
		return nil, err
	}
	after, err := s.Tree(to)
	if err != nil {
		return nil, err
	}
	c := comparison{store: s}
	err = c.trees(ctx, "", before, after)
	return c.changes, err
}

type comparison struct {
	store    *Store
	changes  []Change
	compared int
}

func (c *comparison) trees(ctx context.Context, prefix, before, after string) error {
	if before == after {
		return nil
	}
	if strings.Count(prefix, "/") > maxDepth {
		return fmt.Errorf("its folders are nested more than %d deep", maxDepth)
	}
	older, err := c.store.readTree(ctx, before)
	if err != nil {
		return err
	}
	newer, err := c.store.readTree(ctx, after)
	if err != nil {
		return err
	}
	differing := map[string]bool{}
	for _, entries := range []map[string]Entry{older, newer} {
		for name := range entries {
			if older[name] != newer[name] {
				differing[name] = true
			}
		}
	}
	if c.compared += len(differing); c.compared > maxCompared {
		return fmt.Errorf("it changes more than %d files", maxCompared)
	}
	for _, name := range slices.Sorted(maps.Keys(differing)) {
		oldTree, oldFile := older[name].split()
		newTree, newFile := newer[name].split()
		if oldFile != newFile {
			c.changes = append(c.changes, Change{Path: prefix + name, Before: oldFile, After: newFile})
		}
		if err := c.trees(ctx, prefix+name+"/", oldTree, newTree); err != nil {
			return err
		}
	}
	return ctx.Err()
}
