package sessions

import (
	"context"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/text"
)

const (
	largestFile = 1 << 20
	// An untracked folder with more entries than this holds dependencies or a build's output.
	largestUntracked = 1_000
)

var (
	// borrowed matches the files whose text many projects have in common.
	borrowed = regexp.MustCompile(`(?i)(^|/)((vendor|third_party|node_modules|site-packages)/|` +
		`(licen[cs]e|copying|notice|\.\w+ignore|go\.sum)[^/]*$)|[.-]lock\b`)
	quotedValue = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
	lineSeed    = maphash.MakeSeed()
)

// lineSet has the sorted hashes of the lines that a checkout's files have had.
type lineSet struct {
	tracked []uint64 // of the tracked files at the first look, with one for each file that has the line
	others  []uint64 // of untracked files and later versions, which are often copies, with one for each line
}

// count says how many files have a line.
func (l lineSet) count(line string) int {
	hash := maphash.String(lineSeed, line)
	first, _ := slices.BinarySearch(l.tracked, hash)
	after, _ := slices.BinarySearch(l.tracked, hash+1)
	if _, found := slices.BinarySearch(l.others, hash); found {
		return max(after-first, 1)
	}
	return after - first
}

// contents follows a checkout's lines, reading each version of a file once.
type contents struct {
	mu       sync.Mutex
	lines    lineSet
	looked   time.Time // when the last look began
	versions map[string]fileVersion
}

type fileVersion struct{ size, modified int64 }

// linesOf returns a checkout's lines, by a look that began after the call.
func (r *reach) linesOf(root string) (lineSet, error) {
	if root == "" {
		return lineSet{}, nil
	}
	known, found := r.contents.Get(root)
	if !found {
		known = &contents{}
		r.contents.Add(root, known)
	}
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.looked.After(r.began) || known.looked.Sub(r.at) > time.Hour { // some agents give only a call's start
		return known.lines, nil
	}
	err := known.look(context.WithoutCancel(r.env.Ctx), root) // the node's stopping is no reason for doubt
	return known.lines, err
}

func (c *contents) look(ctx context.Context, root string) error {
	began := time.Now()
	listed, err := git.Locate(root).Git(ctx, "ls-files", "-z", "-t", "--cached", "--others", "--directory")
	if err != nil {
		return err
	}
	isFirst := c.versions == nil
	if isFirst {
		c.versions = map[string]fileVersion{}
	}
	var others []uint64
	for _, field := range git.Fields(listed) {
		tag, listedName, _ := strings.Cut(field, " ")
		for _, name := range filesAt(root, listedName) {
			if hashes := c.hashIfNew(root, name); isFirst && tag != "?" {
				c.lines.tracked = append(c.lines.tracked, hashes...)
			} else {
				others = append(others, hashes...)
			}
		}
	}
	if isFirst {
		slices.Sort(c.lines.tracked)
	}
	if len(others) > 0 { // into a new slice, since readers hold the old one without the lock
		c.lines.others = distinct(append(others, c.lines.others...))
	}
	c.looked = began
	return nil
}

// filesAt returns the files that a name from `git ls-files --directory` stands for, outside any nested repository.
func filesAt(root, name string) (files []string) {
	folder, isFolder := strings.CutSuffix(name, "/")
	if !isFolder {
		return []string{name}
	}
	entries := 0
	_ = fs.WalkDir(os.DirFS(root), folder, func(path string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case entries > largestUntracked:
			files = nil
			return fs.SkipAll
		case err != nil: // the agent could not read it either
		case !entry.IsDir():
			files = append(files, path)
		case borrowed.MatchString(path+"/") || git.Exists(filepath.Join(root, path, ".git")):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

func (c *contents) hashIfNew(root, name string) []uint64 {
	path := filepath.Join(root, name)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil
	}
	version := fileVersion{info.Size(), info.ModTime().UnixNano()}
	if c.versions[name] == version {
		return nil
	} else if c.versions[name] = version; borrowed.MatchString(name) {
		return nil
	}
	content, _ := os.ReadFile(path) // after a failure, the agent could not read it either
	if content = text.ToUTF8(content); text.IsBinary(content) {
		return nil
	}
	return hashLines(string(content))
}

// hashLines also hashes the strings in a line, which a program may print alone.
func hashLines(content string) (hashes []uint64) {
	add := func(piece string) {
		if piece = strings.TrimSpace(piece); len(piece) >= shortestLine {
			hashes = append(hashes, maphash.String(lineSeed, piece))
		}
	}
	for line := range strings.Lines(content) {
		add(line)
		for _, value := range quotedValue.FindAllStringSubmatch(line, -1) {
			add(value[1] + value[2])
		}
	}
	return distinct(hashes)
}

func distinct(hashes []uint64) []uint64 {
	slices.Sort(hashes)
	return slices.Compact(hashes)
}
