package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/readonly"
)

// gitTimeout leaves time to pack or check out a large tree.
const gitTimeout = 5 * time.Minute

// isolated runs git in one of our own repositories, which has none of the user's hooks, filters or merge drivers.
func isolated(dir string) git.Runner {
	return git.Runner{
		Dir: dir, Environment: git.Isolated, Timeout: gitTimeout,
		Env:      []string{"GIT_DIR=" + filepath.Join(dir, ".git"), "LC_ALL=C"},
		Settings: []string{"core.hooksPath=" + os.DevNull, "core.protectHFS=true", "core.protectNTFS=true"},
	}
}

// git runs git in the store's repository.
func (s *Store) git() git.Runner { return isolated(s.dir) }

// gitIn runs git in a checkout, with the user's settings, but has it write objects into the store.
func (s *Store) gitIn(root string) git.Runner {
	return git.Runner{
		Dir: root, Timeout: gitTimeout, Env: []string{"GIT_OBJECT_DIRECTORY=" + s.path("objects")},
		Settings: []string{"core.hooksPath=" + os.DevNull},
	}
}

// fileSet holds the content of some files, by their paths with forward slashes.
type fileSet map[string][]byte

// addRepository adds the files of an empty repository in dir, which borrows the objects of some folders.
// They are written here, since `git init` would choose a format for refs, and cost a process.
func (f fileSet) addRepository(dir string, sha256 bool, settings []git.Setting, objectDirs ...string) {
	config := "[core]\n\trepositoryformatversion = 0\n"
	if sha256 {
		config = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for _, setting := range settings {
		first, last := strings.Index(setting.Key, "."), strings.LastIndex(setting.Key, ".")
		section := setting.Key[:first]
		if first < last {
			section += ` "` + quote(setting.Key[first+1:last]) + `"`
		}
		config += fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, setting.Key[last+1:], quote(setting.Value))
	}
	for name, content := range map[string]string{
		"config": config, "HEAD": "ref: refs/heads/none\n", "refs/heads/": "", "objects/pack/": "",
		"objects/info/alternates": strings.Join(objectDirs, "\n") + "\n",
	} {
		f[path.Join(dir, ".git")+"/"+name] = []byte(content)
	}
}

// writeTo writes the files below dir. A path that ends in a slash is a folder.
func (f fileSet) writeTo(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range f {
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		if !strings.HasSuffix(name, "/") {
			if err := root.WriteFile(name, content, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// create makes dir with these files, unless it exists. Nobody sees half of it.
func (f fileSet) create(dir string) error {
	if readonly.Exists(dir) {
		return nil
	}
	fresh, err := os.MkdirTemp(filepath.Dir(dir), filepath.Base(dir)+transient)
	if err != nil {
		return err
	}
	defer os.RemoveAll(fresh)
	if err := f.writeTo(fresh); err != nil {
		return err
	}
	if err := os.Rename(fresh, dir); !readonly.Exists(dir) { // it also fails if another process was first
		return err
	}
	return nil
}

// replaceFile writes a file atomically, unless it already has that content.
func replaceFile(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	return writeAtomically(path, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

// writeAtomically makes the file's folder but none above, so it cannot revive an erased store.
func writeAtomically(path string, write func(*os.File) error) error {
	_ = os.Mkdir(filepath.Dir(path), 0o700)
	temp, err := os.CreateTemp(filepath.Dir(path), "tmp_")
	if err != nil {
		return err
	}
	if err = errors.Join(write(temp), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// readOptional reads a file that need not exist.
func readOptional(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}
