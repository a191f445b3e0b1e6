package sharing

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

// How many letters make a passage. Projects in one language share short runs of code,
// so a file needs more, or half of its size.
const leastInWords, leastInCode = 40, 200

const maskedFile = "masked.json"

// maskedPhrases are those of the passages that were masked. A fact may be sent again long after a sealed file has changed.
type maskedPhrases struct {
	mu        sync.Mutex
	byProject map[string][]uint64 // entries of a phraseIndex with one file
}

// Unquoting returns a function that masks the passages of other, sealed projects in a project's words or code.
func (s *State) Unquoting(project string, isCode bool) func(string) string {
	// One look serves a burst of facts. Each call's output has had a look of its own.
	known, _ := s.run.Projects.ByID(project)
	finder, most := s.NewQuoteFinder(project, time.Now().Add(-2*time.Second), known.Dirs...), leastInWords
	if isCode { // the project's own files excuse nothing, as they are what is judged
		finder, most = s.NewQuoteFinder(project, time.Now()), leastInCode
	}
	checkouts := finder.sealed
	finder.sealed = sync.OnceValue(func() map[string]phraseIndex {
		indexes := checkouts()
		if earlier := s.maskedIn(project); len(earlier.first) > 0 {
			indexes[""] = earlier
		}
		return indexes
	})
	return func(text string) string {
		var masked strings.Builder
		copied := 0
		for _, quote := range finder.Find(text, min(max(len(text)/2, leastInWords), most)) {
			if quote.Start >= copied {
				masked.WriteString(text[copied:quote.Start] + model.Mask)
			}
			copied = max(copied, quote.End)
			s.maskedIn(project, phrasesOf(text[quote.Start:quote.End])...)
		}
		return masked.String() + text[copied:]
	}
}

// maskedIn returns the phrases that were masked in a project, after adding some.
func (s *State) maskedIn(project string, hashes ...uint64) phraseIndex {
	s.masked.mu.Lock()
	defer s.masked.mu.Unlock()
	path := s.run.Home.File(maskedFile)
	if s.masked.byProject == nil {
		var saved map[string][]uint64
		err := safewrite.ReadJSON(path, &saved)
		if safewrite.IsDamaged(err) {
			saved, err = nil, safewrite.SetAside(path)
		}
		s.run.Report(err)
		s.masked.byProject = map[string][]uint64{}
		maps.Copy(s.masked.byProject, saved)
	}
	before := s.masked.byProject[project]
	if len(hashes) > 0 {
		entries := append(model.Map(hashes, func(hash uint64) uint64 { return hash &^ fileBits }), before...)
		slices.Sort(entries)
		if entries = slices.Compact(entries); len(entries) > len(before) {
			s.masked.byProject[project] = entries
			s.run.Report(s.run.Guard.WriteJSON(path, s.masked.byProject))
		}
	}
	return phraseIndex{first: s.masked.byProject[project], files: []indexedFile{{name: maskedFile}}}
}
