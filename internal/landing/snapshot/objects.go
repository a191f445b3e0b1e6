package snapshot

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

// Objects are written here and not by git, which would set the time of each one
// that it found in a checkout's repository, and would cost a process for each step.

var compressors = sync.Pool{New: func() any {
	writer, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	return writer
}}

var errBeingWritten = errors.New("it is being written")

func (s *Store) idSize() int {
	if s.sha256 {
		return sha256.Size
	}
	return sha1.Size
}

// write stores a loose object, and returns its id.
func (s *Store) write(kind string, content []byte) (string, error) {
	return s.writeFrom(kind, bytes.NewReader(content), int64(len(content)))
}

// writeFrom streams content twice: for its id, and if that is new, into the store.
func (s *Store) writeFrom(kind string, content io.ReaderAt, size int64) (string, error) {
	copyTo := func(out io.Writer) (id string, err error) {
		sum := git.NewHash(kind, size, strings.Repeat("00", s.idSize()))
		if _, err = io.CopyN(io.MultiWriter(sum, out), io.NewSectionReader(content, 0, size), size); errors.Is(err, io.EOF) {
			err = errBeingWritten
		}
		return hex.EncodeToString(sum.Sum(nil)), err
	}
	id, err := copyTo(io.Discard)
	if err != nil || s.hasLoose(id) {
		return id, err
	}
	return id, writeAtomically(s.path("objects", id[:2], id[2:]), func(file *os.File) error {
		buffered, compressor := bufio.NewWriter(file), compressors.Get().(*zlib.Writer)
		defer compressors.Put(compressor)
		compressor.Reset(buffered)
		_, _ = fmt.Fprintf(compressor, "%s %d\x00", kind, size) // Close returns a failure
		written, err := copyTo(compressor)
		if err == nil && written != id {
			err = errBeingWritten
		}
		return errors.Join(err, compressor.Close(), buffered.Flush())
	})
}

func (s *Store) hasLoose(id string) bool { return readonly.Exists(s.path("objects", id[:2], id[2:])) }

// WriteBlob stores a file's content, and returns its id.
func (s *Store) WriteBlob(content []byte) (string, error) { return s.write("blob", content) }

// Has reports whether the store or a checkout has all of some objects.
func (s *Store) Has(names ...string) (bool, error) {
	for _, name := range names {
		if id, err := s.Resolve(name); id == "" {
			return false, err
		}
	}
	return true, nil
}

// Resolve returns the id that a name such as main:cart.go stands for, or "".
func (s *Store) Resolve(name string) (string, error) {
	object, err := s.objects.Read(name)
	return object.ID, err
}

// read returns an object that must be there.
func (s *Store) read(kind, id string) ([]byte, error) {
	object, err := s.objects.Read(id)
	if err == nil && object.Type != kind {
		err = fmt.Errorf("the %s %s is missing", kind, model.ShortCommit(id))
	}
	return object.Content, err
}

// Blob returns a file's content, or nil if it is over git.MaxText.
func (s *Store) Blob(id string) ([]byte, error) { return s.read("blob", id) }

// Lines returns a file's lines, and whether it is text that can be compared. No file is an empty text.
func (s *Store) Lines(file Entry) (lines []string, isText bool, err error) {
	if file.ID == "" || file.Mode == ModeSubmodule {
		return nil, file.ID == "", nil
	}
	content, err := s.Blob(file.ID)
	if content == nil || text.IsBinary(content) {
		return nil, false, err
	}
	return text.SplitLines(string(content)), true, nil
}

type commit struct {
	tree    string
	parents []string
	time    int64
	// words holds what a person wrote: the names of author and committer, and the message.
	words string
}

func (s *Store) readCommit(id string) (commit, error) {
	content, err := s.read("commit", id)
	if err == nil && content == nil {
		err = fmt.Errorf("the commit %s is over %d MiB", model.ShortCommit(id), git.MaxText>>20)
	}
	return parseCommit(content), err
}

func parseCommit(content []byte) commit {
	header, message, _ := strings.Cut(string(content), "\n\n")
	c := commit{words: message}
	for line := range strings.SplitSeq(header, "\n") {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "tree":
			c.tree = value
		case "parent":
			c.parents = append(c.parents, value)
		case "author", "committer":
			person, date, _ := strings.Cut(value, "> ")
			seconds, _, _ := strings.Cut(date, " ")
			c.time, _ = strconv.ParseInt(seconds, 10, 64)
			c.words += "\n" + person
		}
	}
	return c
}

// Tree returns a commit's tree. No commit, "", has the empty tree.
func (s *Store) Tree(commit string) (string, error) {
	if commit == "" {
		return s.write("tree", nil)
	}
	c, err := s.readCommit(commit)
	return c.tree, err
}

// Commit makes a commit whose id depends on its tree and parents alone, so that
// results can be cached by it. An empty parent is skipped.
func (s *Store) Commit(tree string, parents ...string) (string, error) {
	content, latest := "tree "+tree+"\n", int64(0)
	for _, id := range parents {
		if id == "" {
			continue
		}
		parent, err := s.readCommit(id)
		if err != nil {
			return "", err
		}
		content += "parent " + id + "\n"
		latest = max(latest, parent.time)
	}
	// Git's walks expect a commit to be younger than its parents.
	person := fmt.Sprintf("agentsync <agentsync@localhost> %d +0000", latest+1)
	return s.write("commit", fmt.Appendf(nil, "%sauthor %s\ncommitter %s\n\nSnapshot\n", content, person, person))
}

// Reparent returns a commit with another's files, on other parents.
func (s *Store) Reparent(commit string, parents ...string) (string, error) {
	tree, err := s.Tree(commit)
	if err != nil {
		return "", err
	}
	return s.Commit(tree, parents...)
}
