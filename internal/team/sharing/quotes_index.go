package sharing

import (
	"context"
	"io/fs"
	"math"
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
	// An entry of an index is a phrase's hash with a file's number in these bits.
	fileBits = 1<<20 - 1
)

// borrowed matches the files whose text many projects have in common.
var borrowed = regexp.MustCompile(`(?i)(^|/)((vendor|third_party|node_modules|site-packages|\.git)/|` +
	`(licen[cs]e|copying|notice|\.\w+ignore|go\.sum)[^/]*$)|[.-]lock\b|\.log$`)

// phraseIndex has the phrases that a checkout's files have had. It does not change once it is handed out.
type phraseIndex struct {
	first, later []uint64 // sorted entries; those of later looks are apart, since they are few
	files        []indexedFile
}

type indexedFile struct {
	name           string
	isTracked      bool
	size, modified int64
}

// lookUp names a file that has a phrase, or "", and counts the tracked ones. Untracked files are often copies.
func (x phraseIndex) lookUp(hash uint64) (name string, tracked int) {
	for _, entries := range [][]uint64{x.first, x.later} {
		at, _ := slices.BinarySearch(entries, hash&^fileBits)
		for ; at < len(entries) && entries[at] <= hash|fileBits && tracked <= mostFiles; at++ {
			file := x.files[entries[at]&fileBits]
			if name = file.name; file.isTracked {
				tracked++
			}
		}
	}
	return name, tracked
}

// contents follows a checkout's files, reading each version once.
type contents struct {
	mu      sync.Mutex
	index   phraseIndex
	numbers map[string]int // of the files, by name
	looked  time.Time      // when the last look began
}

// indexOf returns a checkout's phrases, by a look that began after some moment.
func (s *State) indexOf(root string, after time.Time) phraseIndex {
	known, found := s.contents.Get(root)
	if !found {
		known = &contents{numbers: map[string]int{}}
		s.contents.Add(root, known)
	}
	known.mu.Lock()
	defer known.mu.Unlock()
	if !known.looked.After(after) {
		known.look(context.WithoutCancel(s.run.Ctx), root) // a node that is stopping still sends
	}
	return known.index
}

func (c *contents) look(ctx context.Context, root string) {
	c.looked, c.index.files = time.Now(), slices.Clone(c.index.files)
	for i := range c.index.files {
		c.index.files[i].isTracked = false // until git lists it again
	}
	listed, err := git.Locate(root).Git(ctx, "ls-files", "-z", "-t", "--cached", "--others", "--directory")
	limit := largestUntracked
	if err != nil { // then any file could be the project's
		listed, limit = "? ./", math.MaxInt
	}
	var entries []uint64
	for _, field := range git.Fields(listed) {
		tag, listedName, _ := strings.Cut(field, " ")
		for _, name := range filesAt(root, listedName, limit) {
			entries = append(entries, c.newEntries(root, name, tag != "?")...)
		}
	}
	if len(entries) == 0 {
		return
	}
	into := &c.index.later
	if len(c.index.first) == 0 {
		into = &c.index.first
	}
	entries = slices.DeleteFunc(append(entries, *into...), func(entry uint64) bool {
		_, isKnown := slices.BinarySearch(c.index.first, entry)
		return isKnown
	})
	slices.Sort(entries)
	*into = slices.Compact(entries)
}

// filesAt returns the files that a name from `git ls-files --directory` stands for, or none if there are too many.
func filesAt(root, name string, limit int) (files []string) {
	folder, isFolder := strings.CutSuffix(name, "/")
	if !isFolder {
		return []string{name}
	}
	_ = fs.WalkDir(os.DirFS(root), folder, func(path string, entry fs.DirEntry, err error) error {
		switch limit--; {
		case limit < 0:
			files = nil
			return fs.SkipAll
		case err != nil: // an agent could not read it either
		case !entry.IsDir():
			files = append(files, path)
		case borrowed.MatchString(path + "/"):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// newEntries reads a file if it has changed since the last look.
func (c *contents) newEntries(root, name string, isTracked bool) []uint64 {
	path := filepath.Join(root, name)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil
	}
	number, isKnown := c.numbers[name]
	if !isKnown {
		number = len(c.index.files)
		c.numbers[name], c.index.files = number, append(c.index.files, indexedFile{})
	}
	before, now := c.index.files[number], indexedFile{name, isTracked, info.Size(), info.ModTime().UnixNano()}
	c.index.files[number] = now
	if now.size == before.size && now.modified == before.modified || borrowed.MatchString(name) {
		return nil
	}
	content, _ := os.ReadFile(path) // after a failure, an agent could not read it either
	if content = text.ToUTF8(content); text.IsBinary(content) {
		return nil
	}
	entries := phrasesOf(string(content))
	for i, hash := range entries {
		entries[i] = hash&^fileBits | uint64(number)&fileBits
	}
	return entries
}
