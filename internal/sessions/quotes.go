package sessions

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/internal/index"
	"agentsync/internal/model"
)

// An output quotes a checkout if a passage of it has a tenth of its size, within these numbers of letters.
const leastQuoted, enoughQuoted = 12, 100

// quoted returns the sealed checkouts whose text is in the output of a session's call.
func (r *reach) quoted(ref, output, dir string) (roots []string) {
	if !r.knowsSeal || time.Since(r.at) > model.Recent { // an older session is in doubt anyway
		return nil
	}
	here := r.holderNow(dir)
	if _, made := r.finders[here]; !made {
		own, _ := r.env.Projects.Known(here)
		r.finders[here] = r.deps.Sharing.NewQuoteFinder(own.ID, r.lookAfter(), here)
	}
	for _, quote := range r.finders[here].Find(output, min(max(len(output)/10, leastQuoted), enoughQuoted)) {
		if !slices.Contains(roots, quote.Root) {
			roots = append(roots, quote.Root)
			r.env.Log.Info("an output quotes a sealed project", "session", ref, "file", filepath.Join(quote.Root, quote.File))
		}
	}
	return roots
}

// lookAfter is a moment by which the call had ended. Some agents record only its start.
func (r *reach) lookAfter() time.Time {
	if ended := r.at.Add(time.Hour); ended.Before(time.Now()) {
		return ended
	}
	return time.Now()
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
		s.Visit(ref, s.newReach().quoted(ref, output+"\n"+event.OutputTail, cwd)...)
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
			s.Visit(shown.Ref, reach.quoted(shown.Ref, cmp.Or(shown.Result, shown.Output), shown.Dir)...)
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
