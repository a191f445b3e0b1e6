package sessions

import (
	"cmp"
	"context"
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
	"agentsync/internal/index"
	"agentsync/internal/model"
)

// Limits on what counts as a quote. Short lines, and those in many files, could come from anywhere.
const (
	shortestLine = 12
	mostFiles    = 2
	// An output quotes a checkout if this many of its bytes do, or a tenth of them.
	enoughQuoted = 120
)

var (
	// stockLine matches statements that any project in a language may have.
	stockLine = regexp.MustCompile(`^(import|from|use|using|package|#include|raise|throw|except) [\w .,<>/*;:"'(){}]{0,40}$`)
	// unescape undoes what JSON and a language's own printing do to lines.
	unescape = strings.NewReplacer(`\n`, "\n", `\r`, "", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\\`, `\`)
)

// quoted returns the sealed checkouts whose lines are in an output, and not in the checkout where the call ran.
// One whose files cannot be listed could be the source of any output.
func (r *reach) quoted(output, dir string) (sources []string) {
	isOld := time.Since(r.at) > model.Recent // such a session is in doubt anyway
	if !r.knowsSeal || isOld || len(strings.TrimSpace(output)) < shortestLine {
		return nil
	}
	here := r.holderNow(dir)
	if _, looked := r.sealed[here]; !looked {
		own, _ := r.env.Projects.Known(here)
		r.sealed[here] = r.around(dir, func(root string) bool {
			return r.holderNow(root) == root && r.deps.Sharing.OtherSeal(root, own.ID) != ""
		})
	}
	ownLines := sync.OnceValue(func() lineSet {
		own, _ := r.linesOf(here) // after a failure, fewer lines are excused
		return own
	})
	for _, root := range r.sealed[here] {
		theirs, err := r.linesOf(root)
		if err != nil {
			r.env.Report(err)
			sources = append(sources, model.DoubtSource+"git could not list the files of "+root+" when its session ran a call")
			continue
		}
		isQuote := func(piece string) bool {
			files := theirs.count(piece)
			return files > 0 && files <= mostFiles && !stockLine.MatchString(piece) &&
				!git.Exists(filepath.Join(dir, piece)) && ownLines().count(piece) == 0
		}
		size := sizeOfQuotes(output, isQuote)
		if strings.Contains(output, `\`) {
			size = max(size, sizeOfQuotes(unescape.Replace(output), isQuote))
		}
		if size > 0 && size >= min(enoughQuoted, len(output)/10) {
			sources = append(sources, root)
		}
	}
	return sources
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

// noteQuotes is quoted for a hook, which waits only a moment for a large checkout. It is needed beside the transcript,
// since some agents record no results, and others record them only after the model has acted on them.
func (s *Service) noteQuotes(ref string, event adapters.HookEvent, cwd string) {
	if event.Phase != adapters.PhaseAfterTool || len(event.Edits) > 0 || !s.deps.Sharing.KnowsSeal() {
		return
	}
	ctx, cancel := context.WithTimeout(s.env.Ctx, 30*time.Millisecond)
	defer cancel()
	s.workers.Within(ctx, func() {
		output := event.Output
		if gjson.Valid(output) {
			output = stringsIn(gjson.Parse(output))
		}
		s.Visit(ref, s.newReach().quoted(output+"\n"+event.OutputTail, cwd)...)
	})
}

// FindEarlierQuotes searches the recent transcripts again for each sealed project that is new to this host.
func (s *Service) FindEarlierQuotes(ctx context.Context) error {
	s.searchMu.Lock()
	defer s.searchMu.Unlock()
	fresh := slices.DeleteFunc(s.deps.Sharing.SealedHere(), func(project string) bool {
		searched, _ := s.searched.Get(project)
		return searched
	})
	if len(fresh) == 0 {
		return nil
	}
	reach := s.newReach()
	err := s.deps.Stores.Reader.Replay(ctx, func(shown index.Shown) {
		if _, isKept := s.Get(shown.Ref); isKept {
			reach.at = cmp.Or(shown.Time, reach.began)
			s.Visit(shown.Ref, reach.quoted(cmp.Or(shown.Result, shown.Output), shown.Dir)...)
		}
	})
	for i := 0; i < len(fresh) && err == nil; i++ {
		err = s.searched.Set(fresh[i], true)
	}
	return err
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
