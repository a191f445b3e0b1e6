package landing

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// verdict is the sum of a project's last whole trial, and what it rests on.
type verdict struct {
	Line    string
	Root    string
	Version string
	Saved   string            // the saved check at that time
	Seen    map[string]string // as in the plan
	// AsOf is set if it covers other hosts, whose edits by hand are not heard of at once.
	AsOf time.Time `json:",omitzero"`
}

func newVerdict(plan model.TrialPlan, result model.Trial) verdict {
	v := verdict{Line: result.Verdict(), Root: plan.Root, Version: plan.Version, Saved: plan.Saved.Command, Seen: plan.Seen}
	if slices.ContainsFunc(result.Work, func(w model.Work) bool { return w.Remote }) {
		v.AsOf = time.Now().UTC()
	}
	return v
}

// Verdict sums up a project's last trial, such as "3 of 4 can land on main", or is "" if anything has changed since.
func (s *Trials) Verdict(ctx context.Context, project string) string {
	last, _ := s.verdicts.Get(project)
	switch {
	case !s.isCurrent(ctx, project, last):
		return ""
	case !last.AsOf.IsZero():
		return fmt.Sprintf("%s (tried %s ago)", last.Line, text.Span(time.Since(last.AsOf)))
	}
	return last.Line
}

// isCurrent looks at this host's checkouts anew, since their facts lack a change of mode, and an edit by hand for a while.
func (s *Trials) isCurrent(ctx context.Context, project string, last verdict) bool {
	checkout := s.deps.Checkouts.At(last.Root)
	if checkout == nil || last.Seen == nil {
		return false
	}
	sources := s.deps.Landing.Sources(project)
	target, targetErr := s.deps.Landing.Target(ctx, checkout.Place)
	check, checkErr := s.checks.get(project)
	if targetErr != nil || checkErr != nil || check.Command != last.Saved || versionOf(target.Commit, sources) != last.Version {
		return false
	}
	store, err := s.deps.Landing.Open(ctx, project)
	if err != nil {
		return false
	}
	defer store.Close()
	sources = model.Filter(sources, func(src Source) bool { return last.Seen[src.Checkout] != "" })
	readings, failures := s.readAll(ctx, store, sources, checkout.Place)
	for i, src := range sources {
		if last.Seen[src.Checkout] != stampOf(readings[i], failures[i]) {
			return false
		}
	}
	return true
}

// stampOf stands for all that was seen of a checkout.
func stampOf(reading Reading, failure error) string {
	return text.Hash(fmt.Sprint(reading.Commit, reading.LeftOut, failure))
}

// versionOf stands for a target and the work of some checkouts.
func versionOf(target string, sources []Source) string {
	parts := model.FilterMap(sources, func(src Source) (string, bool) {
		return src.Checkout + src.Version + src.Head, src.Version != "" && !src.Muted
	})
	slices.Sort(parts)
	return text.Hash(target, strings.Join(parts, " "))
}
