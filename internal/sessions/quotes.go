package sessions

import (
	"context"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Limits on what counts as a quote. Short lines, and those in many files, could come from anywhere.
const (
	shortestLine = 12
	mostFiles    = 2
	largestFile  = 1 << 20
	// An output quotes a checkout if this many of its bytes do, or a tenth of them.
	enoughQuoted = 120
)

var (
	// borrowed matches the files whose text many projects have in common.
	borrowed    = regexp.MustCompile(`(?i)(^|/)((vendor|third_party|node_modules)/|(licen[cs]e|copying|notice|\.\w+ignore|go\.sum)[^/]*$)|[.-]lock\b`)
	quotedValue = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
	// stockLine matches statements that any project in a language may have.
	stockLine = regexp.MustCompile(`^(import|from|use|using|package|#include|raise|throw|except) [\w .,<>/*;:"'(){}]{0,40}$`)
	// unescape undoes what JSON and a language's own printing do to lines.
	unescape = strings.NewReplacer(`\n`, "\n", `\r`, "", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\\`, `\`)
	lineSeed = maphash.MakeSeed()
)

// contents are the hashes of the lines of a checkout's files. They tell that a call has read a checkout, however it got there.
type contents struct {
	mu     sync.Mutex
	stamp  string    // of the files' names, sizes and times
	expiry time.Time // so that a large checkout takes a small share of a core
	hashes []uint64  // sorted, with one for each file that has the line
}

// quoted returns the sealed checkouts whose lines are in an output, and not in the checkout where the call ran.
func (r *reach) quoted(output, dir string) (roots []string) {
	if !r.knowsSeal || output == "" || time.Since(r.at) > model.Recent { // an older session is in doubt anyway
		return nil
	}
	here := r.holderNow(dir)
	if _, looked := r.sealed[here]; !looked {
		own, _ := r.env.Projects.Known(here)
		r.sealed[here] = r.around(dir, func(root string) bool {
			return r.holderNow(root) == root && r.deps.Sharing.OtherSeal(root, own.ID) != ""
		})
	}
	for _, root := range r.sealed[here] {
		theirs := r.linesOf(root)
		isQuote := func(piece string) bool {
			files := countLine(theirs, piece)
			return files > 0 && files <= mostFiles && !stockLine.MatchString(piece) &&
				!git.Exists(filepath.Join(dir, piece)) && countLine(r.linesOf(here), piece) == 0
		}
		size := sizeOfQuotes(output, isQuote)
		if strings.Contains(output, `\`) {
			size = max(size, sizeOfQuotes(unescape.Replace(output), isQuote))
		}
		if size > 0 && size >= min(enoughQuoted, len(output)/10) {
			roots = append(roots, root)
		}
	}
	return roots
}

// sizeOfQuotes adds up the lines that are quotes, after whatever grep, diff, a listing or a test has put before them.
func sizeOfQuotes(output string, isQuote func(string) bool) (size int) {
	const mostCuts, separators = 8, "\t:-+|→>\"'"
	for line := range strings.Lines(output) {
		rest := strings.TrimSpace(line)
		for cuts := 0; cuts <= mostCuts && len(rest) >= shortestLine; cuts++ {
			if isQuote(rest) {
				size += len(line)
				break
			}
			at := strings.IndexAny(rest, separators)
			if strings.HasPrefix(rest, "E ") { // pytest's
				at = 1
			} else if at < 0 {
				break
			}
			_, width := utf8.DecodeRuneInString(rest[at:])
			rest = strings.TrimSpace(rest[at+width:])
		}
	}
	return size
}

// noteQuotes is quoted for a hook, which waits only a moment for a large checkout.
func (s *Service) noteQuotes(ref string, event adapters.HookEvent, cwd string) {
	if event.Phase != adapters.PhaseAfterTool || len(event.Edits) > 0 || !s.deps.Sharing.KnowsSeal() {
		return
	}
	ctx, cancel := context.WithTimeout(s.env.Ctx, 30*time.Millisecond)
	defer cancel()
	s.workers.Within(ctx, func() {
		output := event.Output + "\n" + event.OutputTail
		if gjson.Valid(event.Output) {
			output = stringsIn(gjson.Parse(event.Output))
		}
		s.Visit(ref, s.newReach().quoted(output, cwd)...)
	})
}

// stringsIn returns the strings of a JSON value, each on lines of its own.
func stringsIn(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.Str + "\n"
	}
	var all strings.Builder
	for _, inner := range value.ForEach {
		all.WriteString(stringsIn(inner))
	}
	return all.String()
}

func countLine(hashes []uint64, line string) int {
	hash := maphash.String(lineSeed, line)
	first, _ := slices.BinarySearch(hashes, hash)
	after, _ := slices.BinarySearch(hashes, hash+1)
	return after - first
}

// linesOf returns the hashes of a checkout's lines. After a failure they are those that it had before.
func (s *Service) linesOf(root string) []uint64 {
	if root == "" {
		return nil
	}
	known, found := s.contents.Get(root)
	if !found {
		known = &contents{}
		s.contents.Add(root, known)
	}
	known.mu.Lock()
	defer known.mu.Unlock()
	if began := time.Now(); began.After(known.expiry) {
		s.env.Report(known.refresh(s.env.Ctx, root))
		known.expiry = began.Add(10 * time.Since(began))
	}
	return known.hashes
}

func (c *contents) refresh(ctx context.Context, root string) error {
	listed, err := git.Locate(root).Git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	var paths, stamps []string
	for _, name := range git.Fields(listed) {
		path := filepath.Join(root, name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() <= largestFile && !borrowed.MatchString(name) {
			paths, stamps = append(paths, path), append(stamps, fmt.Sprint(name, info.Size(), info.ModTime().UnixNano()))
		}
	}
	if stamp := text.Hash(stamps...); stamp != c.stamp {
		c.stamp, c.hashes = stamp, nil
		for _, path := range paths {
			content, _ := os.ReadFile(path) // after a failure, the agent could not read it either
			if !text.IsBinary(content) {
				c.hashes = append(c.hashes, hashLines(string(content))...)
			}
		}
		slices.Sort(c.hashes)
	}
	return nil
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
	slices.Sort(hashes)
	return slices.Compact(hashes)
}
