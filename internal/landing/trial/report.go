package trial

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// report words the order, and says why each of the rest is blocked.
func (t *trial) report(ctx context.Context) (model.Trial, error) {
	rest, merges, err := t.mergeRest(ctx)
	if err != nil {
		return model.Trial{}, err
	}
	result := model.Trial{
		Target: t.plan.Target, TargetCommit: t.plan.TargetCommit, Order: refsOf(t.order),
		Blocked: []model.Blocked{}, Work: []model.Work{}, Merges: t.merger.Runs, Empty: t.empty,
	}
	for _, w := range slices.Concat(t.order, rest) {
		result.Work = append(result.Work, w.Work)
	}
	for i, w := range rest {
		if failed := t.failedClash(w); failed != nil {
			result.Blocked = append(result.Blocked, blockedByCheck(w, *failed))
			continue
		}
		blocked, err := t.blockedByGit(w, merges[i])
		if err != nil {
			return model.Trial{}, err
		}
		result.Blocked = append(result.Blocked, blocked)
	}
	for _, w := range t.unseen {
		result.Work = append(result.Work, w)
		result.Blocked = append(result.Blocked, model.Blocked{
			Session: w.Session, With: []string{}, Paths: []string{}, Reason: model.BlockedUnseen, Detail: w.Unseen,
		})
	}
	if t.checker != nil {
		result.Check = &t.checker.result
		result.Check.Unchecked = refsOf(model.Filter(t.order, func(w *work) bool { return w.Foreign }))
		result.Check.Dir = t.plan.Scratch
		t.addCaveats(result.Check)
	}
	return result, err
}

func refsOf(some []*work) []string {
	return model.NonNil(model.Map(some, func(w *work) string { return w.Session }))
}

func othersIn(c clash, w *work) []*work {
	return slices.DeleteFunc(slices.Clone(c.members), func(member *work) bool { return member == w })
}

func blockedByCheck(w *work, failed clash) model.Blocked {
	changed := slices.Clone(w.paths)
	for _, other := range othersIn(failed, w) {
		changed = append(changed, other.paths...)
	}
	blocked := model.Blocked{
		Session: w.Session, With: refsOf(othersIn(failed, w)), Reason: model.BlockedBroken,
		Paths: namedFiles(failed.failure.Output, changed), Detail: failingLines(failed.failure.Output, changed),
	}
	if len(blocked.Paths) == 0 {
		blocked.Paths, blocked.Unnamed = changed[:1], true
	}
	if len(failed.members) == 1 {
		blocked.Reason = model.BlockedFails
	}
	return blocked
}

// blockedByGit describes work on which git stopped when it came after the whole order.
func (t *trial) blockedByGit(w *work, merged snapshot.Merged) (model.Blocked, error) {
	blocked := model.Blocked{Session: w.Session, With: []string{}, Paths: []string{}, Reason: model.BlockedMerge}
	conflicts := model.Filter(merged.Conflicts, func(c snapshot.Conflict) bool { return c.Unjudged == "" })
	blocked.Easy = len(conflicts) > 0 && merged.Unjudged() == ""
	if len(conflicts) == 0 && merged.Unjudged() != "" {
		conflicts, blocked.Reason, blocked.Detail = merged.Conflicts, model.BlockedUnjudged, merged.Unjudged()
	}
	for _, conflict := range conflicts {
		onlyAdds, err := t.onlyAdds(conflict)
		if err != nil {
			return blocked, err
		}
		blocked.Paths, blocked.Easy = append(blocked.Paths, conflict.Path), blocked.Easy && onlyAdds
	}
	if !w.alone.Clean {
		blocked.With = append(blocked.With, model.BranchPrefix+t.plan.Target)
	}
	for _, c := range t.clashes {
		if t.completes(w, c) {
			blocked.With = model.Union(blocked.With, refsOf(othersIn(c, w))...)
		}
	}
	if len(blocked.With) == 0 { // it clashes with no one alone
		for _, other := range t.order {
			if model.Intersects(other.paths, blocked.Paths) {
				blocked.With = append(blocked.With, other.Session)
			}
		}
	}
	if blocked.Easy {
		for _, path := range blocked.Paths {
			blocked.Union = append(blocked.Union, attributePattern(path)+" merge=union")
		}
	}
	return blocked, nil
}

// onlyAdds reports whether, wherever the two sides' changes meet, both only add lines.
func (t *trial) onlyAdds(conflict snapshot.Conflict) (bool, error) {
	var versions [3][]string
	for i, file := range []snapshot.Entry{conflict.Base, conflict.Ours, conflict.Theirs} {
		lines, isText, err := t.store.Lines(file)
		if !isText || !file.IsFile() {
			return false, err
		}
		versions[i] = lines
	}
	met := false
	theirs := text.Diff(versions[0], versions[2])
	for _, a := range text.Diff(versions[0], versions[1]) {
		for _, b := range theirs {
			if a.OldStart > b.OldEnd || b.OldStart > a.OldEnd {
				continue
			}
			if a.OldStart < a.OldEnd || b.OldStart < b.OldEnd {
				return false, nil
			}
			met = true
		}
	}
	return met, nil
}

// attributePattern is the pattern of .gitattributes that matches just one path.
func attributePattern(path string) string {
	pattern := "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
	if strings.ContainsAny(pattern, " \t\n\"") {
		return strconv.Quote(pattern)
	}
	return pattern
}

// addCaveats names the ways in which the check's runs differed from one by hand.
func (t *trial) addCaveats(check *model.Check) {
	if check.NotRun != "" {
		return
	}
	for _, w := range t.work {
		if i := slices.IndexFunc(w.paths, manifests.MatchString); i >= 0 && len(t.copied) > 0 {
			check.Caveats = append(check.Caveats, fmt.Sprintf("%s changes %s, and the check got a copy of the %s installed here; "+
				"other dependencies are there only if the command installs them", w.Name(), w.paths[i], text.List(t.copied, 3)))
		}
	}
	if unset := t.checker.options.Unset; len(unset) > 0 {
		check.Caveats = append(check.Caveats, "it ran without "+text.List(unset, 5)+" of the terminal that saved it, "+
			"which neither the command nor the code names")
	}
}
