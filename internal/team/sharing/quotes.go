package sharing

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

const (
	// A phrase in more tracked files than this could come from anywhere.
	mostFiles = 2
	// A phrase with fewer letters than this could be part of any sentence, so it counts only where it stands alone.
	tellingLetters = 24
)

// Quote is a passage that a sealed checkout has too, widened to whole lines.
type Quote struct {
	Root, File string
	Start, End int
}

// QuoteFinder finds the passages of sealed projects in texts that belong to another.
type QuoteFinder struct {
	ownRoot string
	own     func() phraseIndex
	sealed  func() map[string]phraseIndex // by root
}

// NewQuoteFinder compares with the files as they were after some moment. It reads them only once it needs them.
// What the tracked files of the first of some checkouts have is no quote.
func (s *State) NewQuoteFinder(project string, after time.Time, ownRoots ...string) QuoteFinder {
	ownRoot, _ := model.Find(ownRoots, isRoot)
	own := func() phraseIndex { return s.indexOf(ownRoot, after) }
	sealed := func() map[string]phraseIndex {
		indexes := map[string]phraseIndex{}
		for _, root := range s.sealedCheckouts(project, ownRoot) {
			indexes[root] = s.indexOf(root, after)
		}
		return indexes
	}
	return QuoteFinder{ownRoot, sync.OnceValue(own), sync.OnceValue(sealed)}
}

func isRoot(folder string) bool { return folder != "" && git.Exists(filepath.Join(folder, ".git")) }

// sealedCheckouts lists those of other projects that can be found without a walk.
func (s *State) sealedCheckouts(project, ownRoot string) (roots []string) {
	if !s.KnowsSeal() {
		return nil
	}
	known := s.run.Projects.Checkouts()
	if ownRoot != "" {
		submodules, err := git.Locate(ownRoot).Submodules(s.run.Ctx)
		s.run.Report(err)
		known = model.Union(known, submodules...)
	}
	own, _ := s.run.Projects.ByID(project)
	otherSeal := func(root string) string {
		other, _ := s.run.Projects.Known(root)
		hasSameRoster := s.IsSealed(project) && s.keyring.RosterOf(other.ID) == s.keyring.RosterOf(project)
		if hasSameRoster && other.Keys.Resembles(own.Keys) { // a fork
			return ""
		}
		return s.OtherSeal(root, project)
	}
	present, gone := map[string]bool{}, map[string]string{} // by the project's name
	for _, root := range known {
		if name := otherSeal(root); name != "" && isRoot(root) {
			roots, present[name] = append(roots, root), true
		} else if name != "" {
			gone[name] = root
		}
	}
	for name, root := range gone {
		if present[name] {
			continue
		}
		siblings, _ := os.ReadDir(filepath.Dir(root)) // it may have been renamed
		for _, sibling := range siblings {
			folder := filepath.Join(filepath.Dir(root), sibling.Name())
			if isRoot(folder) && otherSeal(folder) != "" {
				roots = append(roots, folder)
			}
		}
	}
	return roots
}

// Find returns a text's passages that have at least so many letters of a sealed checkout's phrases, and little else.
func (f QuoteFinder) Find(text string, letters int) (quotes []Quote) {
	if len(text) < letters || len(f.sealed()) == 0 {
		return nil
	}
	words := wordsOf(text)
	for root, index := range f.sealed() {
		quotes = append(quotes, passages(text, words, f.filesOf(text, words, index), root, letters)...)
	}
	slices.SortFunc(quotes, func(a, b Quote) int { return a.Start - b.Start })
	return quotes
}

// filesOf names, for each word, a sealed file that has it as part of a phrase, or "".
func (f QuoteFinder) filesOf(text string, words []word, sealed phraseIndex) []string {
	files := make([]string, len(words))
	for first := range words {
		var sum phrase
		for end := first + 1; end <= min(first+phraseWords, len(words)); end++ {
			sum = sum.then(words[end-1])
			standsAlone := !words[first].continues && (end == len(words) || !words[end].continues)
			isTelling := standsAlone || sum.letters >= tellingLetters || end-first == phraseWords
			if sum.letters < fewestLetters || !isTelling {
				continue
			}
			file, tracked := sealed.lookUp(sum.hash)
			if file == "" || tracked > mostFiles || f.isOwn(sum, text[words[first].start:words[end-1].end]) {
				continue
			}
			for i := first; i < end; i++ {
				files[i] = file
			}
		}
	}
	return files
}

// isOwn passes over untracked files, since a session may have saved there what it was about to print.
func (f QuoteFinder) isOwn(sum phrase, written string) bool {
	if f.ownRoot == "" {
		return false
	}
	_, tracked := f.own().lookUp(sum.hash)
	return tracked > 0 || git.Exists(filepath.Join(f.ownRoot, written))
}

// passages joins the quoted words. Each adds its letters to a score, and any other word takes half of its own away.
func passages(text string, words []word, files []string, root string, letters int) (quotes []Quote) {
	var open Quote
	score, isLongEnough := 0, false
	for i, w := range words {
		if files[i] == "" {
			score -= (w.end - w.start + 1) / 2
		} else {
			if open.File == "" {
				open, score = Quote{Root: root, File: files[i], Start: w.start}, 0
			}
			open.End, score = w.end, min(score+w.end-w.start, letters)
			isLongEnough = isLongEnough || score == letters
		}
		if score > 0 && i < len(words)-1 {
			continue
		} else if isLongEnough {
			restOfLine, _, _ := strings.Cut(text[open.End:], "\n")
			open.Start, open.End = strings.LastIndexByte(text[:open.Start], '\n')+1, open.End+len(restOfLine)
			quotes = append(quotes, open)
		}
		open, isLongEnough = Quote{}, false
	}
	return quotes
}
