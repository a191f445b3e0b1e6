package trial

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// mirror is a set of files that are copied into a folder, by their paths there.
// They are never linked: a check that installs or cleans would reach the originals.
type mirror map[string]original

type original struct {
	path string
	info fs.FileInfo
	// isSetting says that paths in its text are moved. Of dependencies only a few files are searched for those.
	isSetting bool
}

// holdsPaths matches the files in which package managers write absolute paths.
var holdsPaths = regexp.MustCompile(
	`(^|/)((bin|Scripts|\.bin)/[^/]+|[^/]+\.(pth|egg-link)|_[^/]*editable[^/]*\.py|pyvenv\.cfg|direct_url\.json|RECORD)$`)

// add takes a file, or a folder with all but some of its files, unless that name is taken. A link gives what it leads to.
func (m mirror) add(name, source string, isDependency bool, skipped map[string]bool) error {
	if _, taken := m[name]; taken {
		return nil
	}
	return m.fill(name, source, isDependency, skipped)
}

// fill takes what the mirror lacks of a folder. It does not mix two copies of one package.
func (m mirror) fill(name, source string, isDependency bool, skipped map[string]bool) error {
	source = safewrite.Resolve(source)
	return filepath.WalkDir(source, func(file string, entry fs.DirEntry, err error) error {
		inner := path.Join(name, filepath.ToSlash(file[len(source):]))
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		known, isKnown := m[inner]
		isComplete := isKnown && (!known.info.IsDir() || m[inner+"/package.json"].path != "")
		switch {
		case isOutOfReach(err):
		case err != nil:
			return err
		case skipped[file] || buildCaches.MatchString(inner) || isComplete:
			if entry.IsDir() {
				return fs.SkipDir
			}
		case info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) == 0:
			m[inner] = original{path: file, info: info, isSetting: !isDependency || holdsPaths.MatchString(inner)}
		}
		return nil
	})
}

// isOutOfReach reports whether a check could not have read the original either.
func isOutOfReach(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

// stamp changes whenever one of the originals does.
func (m mirror) stamp() string {
	var all []byte
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if info := m[name].info; !info.IsDir() && path.Ext(name) != ".pyc" {
			all = fmt.Appendln(all, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return text.Hash(string(all))
}

// copyTo brings the copies in dir up to date, but leaves alone the paths that are tracked there.
func (m mirror) copyTo(dir string, moves relocation, tracked map[string]snapshot.Entry) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	isFile := func(name string) bool { return tracked[name].ID != "" && tracked[name].Mode != snapshot.ModeSubmodule }
	for _, name := range slices.Sorted(maps.Keys(m)) { // a folder comes before its files
		if tracked[name].ID != "" || slices.ContainsFunc(snapshot.FoldersAbove(name), isFile) {
			continue
		}
		if err := m[name].copyTo(root, name, moves); err != nil && !isOutOfReach(err) {
			return fmt.Errorf("copy %s: %w", m[name].path, err)
		}
	}
	return nil
}

func (o original) copyTo(root *os.Root, name string, moves relocation) error {
	old, err := os.Lstat(filepath.Join(root.Name(), name))
	switch {
	case err != nil:
		err = root.MkdirAll(path.Dir(name), 0o777)
	case old.IsDir() && o.info.IsDir(),
		old.Mode() == o.info.Mode() && old.Size() == o.info.Size() && old.ModTime().Equal(o.info.ModTime()):
		return nil
	default:
		err = root.RemoveAll(name)
	}
	switch {
	case err != nil:
		return err
	case o.info.IsDir():
		return root.Mkdir(name, 0o777)
	case o.info.Mode()&fs.ModeSymlink != 0:
		return o.copyLink(root, name, moves)
	}
	return o.copyFile(root, name, moves)
}

// copyLink keeps a link that stays inside, as to a package of the same workspace, and moves one into a checkout.
func (o original) copyLink(root *os.Root, name string, moves relocation) error {
	target, err := os.Readlink(o.path)
	if err != nil {
		return err
	}
	if filepath.IsAbs(target) {
		target, _ = moves.path(target)
	} else if !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
		target, _ = moves.path(filepath.Join(filepath.Dir(o.path), target))
	}
	return root.Symlink(target, name)
}

func (o original) copyFile(root *os.Root, name string, moves relocation) error {
	const largestSetting = 1 << 20
	if o.isSetting && o.info.Size() <= largestSetting {
		content, err := os.ReadFile(o.path)
		if err != nil {
			return err
		}
		// This copy gets a time of its own, so that Python does not take the original's compiled form for it.
		if !text.IsBinary(content) {
			if moved := moves.text(string(content)); moved != string(content) {
				return root.WriteFile(name, []byte(quoteInterpreter(string(content), moved)), o.info.Mode().Perm())
			}
		}
	}
	from, err := os.Open(o.path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Chmod(o.info.Mode().Perm()), to.Close(), root.Chtimes(name, time.Time{}, o.info.ModTime()))
}

// quoteInterpreter mends a script's first line if moving it has put a space in the interpreter's path.
func quoteInterpreter(before, after string) string {
	old, _, _ := strings.Cut(before, "\n")
	line, rest, _ := strings.Cut(after, "\n")
	if interpreter, isScript := strings.CutPrefix(line, "#!"); isScript && strings.Contains(line, " ") && !strings.Contains(old, " ") {
		return "#!/usr/bin/env -S " + text.ShellWord(interpreter) + "\n" + rest
	}
	return after
}

// prune removes from dir all but some files, the folders on the way to them, and what is spared whole.
func prune(dir string, kept map[string]bool, spare func(name string, entry fs.DirEntry) bool) error {
	folders := map[string]bool{".": true}
	for name := range kept {
		for folder := path.Dir(name); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		name := path.Join(".", filepath.ToSlash(file[len(dir):]))
		switch {
		case err != nil:
			return err
		case entry.IsDir() && folders[name] || kept[name] && !folders[name]:
			return nil
		case !spare(name, entry):
			err = snapshot.RemoveAll(file)
		}
		if err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}
