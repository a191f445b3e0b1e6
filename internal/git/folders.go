package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agentsync/internal/safewrite"
)

// RootHolding returns the innermost of some roots that holds a path.
func RootHolding(roots []string, path string) (holding string, inside bool) {
	for _, root := range roots {
		if safewrite.Within(root, path) && len(root) > len(holding) {
			holding, inside = root, true
		}
	}
	return holding, inside
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Exists reports whether anything has that name, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ReadInside reads a regular file below dir. The name may come from another
// host, so neither it nor a link on its way may lead elsewhere.
func ReadInside(dir, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	switch info, err := root.Stat(filepath.FromSlash(name)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is no longer there", name)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is over %d MiB", name, limit>>20)
	}
	return root.ReadFile(filepath.FromSlash(name))
}
