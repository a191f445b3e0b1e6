package readonly

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File is a regular file, open for reading.
type File interface {
	io.ReadSeekCloser
	io.ReaderAt
	Stat() (fs.FileInfo, error)
}

// file hides the methods of os.File that are not in File.
type file struct{ File }

var errNotRegular = errors.New("not a regular file")

// Open opens a regular file. It refuses a pipe or device, which could block.
func Open(path string) (File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: errNotRegular}
	}
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	return file{f}, nil
}

// maxWhole bounds a file that is read into memory.
const maxWhole = 512 << 20

// ReadFile returns the content of a regular file.
func ReadFile(path string) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	} else if info.Size() > maxWhole {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("larger than the limit of %d MiB", maxWhole>>20)}
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(f)
	return content.Bytes(), err
}

// Stat describes a file, following symbolic links.
func Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// Exists reports whether a path leads to a file or a folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Stamp returns a text that changes when a file is written, or "" if the file is not there.
func Stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// ReadDir lists a folder, sorted by name.
func ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// Glob lists the files below dir that match a pattern with forward slashes.
func Glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern) // a malformed pattern matches nothing
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}
