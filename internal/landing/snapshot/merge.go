package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// Merger merges commits as `git merge` would in one checkout, and remembers the results. It is for one goroutine.
type Merger struct {
	store    *Store
	settings Settings
	flags    []string
	// attributeFiles are the paths at which a commit that is merged into may have one.
	attributeFiles []string
	// submodules lets git read the history of those that move, so that it can fast-forward them.
	submodules fileSet
	views      map[string]git.Runner // by commit
	// Runs counts the merges that were not remembered.
	Runs int
}

// Merged is the outcome of one merge.
type Merged struct {
	Clean bool `json:"clean"`
	// Commit has both sides as parents. Its files hold conflict markers unless it is Clean.
	Commit    string     `json:"commit"`
	Conflicts []Conflict `json:"conflicts,omitempty"`
}

// Conflict is a file on which git stopped. An entry is zero where a side has no such file.
type Conflict struct {
	Path               string
	Base, Ours, Theirs Entry
	// Unjudged says why `git merge` might not stop here.
	Unjudged string
}

// Unjudged says why the outcome of `git merge` is not known for some file, or is "".
func (m Merged) Unjudged() string {
	first, _ := model.Find(m.Conflicts, func(conflict Conflict) bool { return conflict.Unjudged != "" })
	return first.Unjudged
}

// Merger returns a merger for a branch that stands at a commit, and for work that makes some changes.
func (s *Store) Merger(ctx context.Context, settings Settings, branch, commit string, changes []Change) (*Merger, error) {
	flags, flagsErr := settings.mergeFlags(ctx, branch)
	files, filesErr := s.attributeFiles(ctx, commit)
	m := &Merger{store: s, settings: settings, flags: flags, attributeFiles: files, submodules: fileSet{}, views: map[string]git.Runner{}}
	for _, change := range changes {
		if path.Base(change.Path) == attributesFile {
			m.attributeFiles = append(m.attributeFiles, change.Path)
		} else if change.After.Mode == ModeSubmodule {
			objects, err := submoduleObjects(ctx, settings.place, change.Path)
			if err != nil {
				return nil, err
			}
			m.submodules.addRepository(change.Path, s.sha256, nil, objects...)
		}
	}
	return m, errors.Join(flagsErr, filesErr)
}

// viewOf returns git in a work tree with a commit's attributes.
func (m *Merger) viewOf(ctx context.Context, commit string) (git.Runner, error) {
	if view, known := m.views[commit]; known {
		return view, nil
	}
	rules, err := m.store.filesIn(ctx, commit, m.attributeFiles)
	if err != nil {
		return git.Runner{}, err
	}
	maps.Copy(rules, m.submodules)
	view, err := m.store.view(m.settings, rules)
	if err == nil {
		m.views[commit] = view
	}
	return view, err
}

// Merge merges theirs into ours.
func (m *Merger) Merge(ctx context.Context, ours, theirs string) (Merged, error) {
	results, err := m.MergeAll(ctx, [][2]string{{ours, theirs}})
	if err != nil {
		return Merged{}, err
	}
	return results[0], nil
}

// Sides are the commits that MergeFrom merges. Git labels conflict markers with their ids.
type Sides struct{ Ours, Theirs string }

// MergeFrom is Merge with bases of the caller's choice.
func (m *Merger) MergeFrom(ctx context.Context, bases []string, ours, theirs string) (Merged, Sides, error) {
	if len(bases) == 1 { // a copy needs none of its history, and also stands for no commit
		root, err := m.store.Reparent(bases[0])
		if err != nil {
			return Merged{}, Sides{}, err
		}
		bases = []string{root}
	}
	// `merge-tree --merge-base` needs git 2.40 and takes one base, so each side is copied onto the bases.
	ours, oursErr := m.store.Reparent(ours, bases...)
	theirs, theirsErr := m.store.Reparent(theirs, bases...)
	if err := errors.Join(oursErr, theirsErr); err != nil {
		return Merged{}, Sides{}, err
	}
	merged, err := m.Merge(ctx, ours, theirs)
	return merged, Sides{Ours: ours, Theirs: theirs}, err
}

// Combine makes one commit of several merge bases, as git does. Where they
// conflict its files fit neither side, so any difference there is a conflict.
func (m *Merger) Combine(ctx context.Context, bases []string) (string, error) {
	combined := bases[0]
	for _, base := range bases[1:] {
		merged, err := m.Merge(ctx, combined, base)
		if err != nil {
			return "", err
		}
		disputed := map[string]Entry{}
		for _, conflict := range merged.Conflicts {
			id, err := m.store.WriteBlob([]byte("disputed " + merged.Commit + conflict.Path))
			if err != nil {
				return "", err
			}
			disputed[conflict.Path] = Entry{Mode: ModeFile, ID: id}
		}
		if combined, err = m.store.Amend(ctx, merged.Commit, merged.Commit, disputed); err != nil {
			return "", err
		}
	}
	return combined, nil
}

// MergeAll merges many pairs of ours and theirs, in one process for all that have the same attributes.
func (m *Merger) MergeAll(ctx context.Context, pairs [][2]string) ([]Merged, error) {
	results := make([]Merged, len(pairs))
	unknown := map[string][]int{} // by view
	for i, pair := range pairs {
		view, err := m.viewOf(ctx, pair[0])
		if err != nil {
			return nil, err
		}
		if !m.store.Recall(m.keyOf(view, pair), &results[i]) || !m.isWhole(ctx, pair[0], results[i].Commit) {
			unknown[view.Dir] = append(unknown[view.Dir], i)
		}
	}
	for _, indexes := range unknown {
		batch := model.Map(indexes, func(i int) [2]string { return pairs[i] })
		merged, err := m.run(ctx, m.views[batch[0][0]], batch)
		if err != nil {
			return nil, err
		}
		for n, i := range indexes {
			results[i] = merged[n]
		}
	}
	return results, nil
}

func (m *Merger) keyOf(view git.Runner, pair [2]string) string {
	return fmt.Sprint("merge ", view.Dir, m.flags, pair)
}

// isWhole reports whether a remembered merge can still be read. Git does not
// store again what a checkout has by chance, and `git gc` may since have removed that.
func (m *Merger) isWhole(ctx context.Context, ours, merged string) bool {
	changes, err := m.store.Changes(ctx, ours, merged)
	return err == nil && !slices.ContainsFunc(changes, func(change Change) bool {
		if change.After.ID == "" || change.After.Mode == ModeSubmodule || m.store.hasLoose(change.After.ID) {
			return false
		}
		found, _ := m.store.Has(change.After.ID) // a failure comes again when it is merged
		return !found
	})
}

func (m *Merger) run(ctx context.Context, view git.Runner, pairs [][2]string) ([]Merged, error) {
	var input strings.Builder
	for _, pair := range pairs {
		fmt.Fprintln(&input, pair[0], pair[1])
	}
	m.Runs += len(pairs)
	args := append([]string{"merge-tree", "--write-tree", "--no-messages", "--stdin"}, m.flags...)
	output, err := view.With(input.String()).Output(ctx, args...)
	switch {
	case git.Status(err) == git.StatusUsage && len(m.flags) > 0:
		return nil, fmt.Errorf("this branch is set to merge with %s, which without a work tree needs git 2.43 or later",
			strings.Join(m.flags, " "))
	case git.Status(err) == git.StatusUsage:
		return nil, errors.New("merging without a work tree needs git 2.39 or later")
	case err != nil:
		return nil, err
	}
	records := strings.Split(output, "\x00\x00")
	if len(records) <= len(pairs) {
		return nil, fmt.Errorf("git merge-tree answered %d of %d merges", len(records)-1, len(pairs))
	}
	results := make([]Merged, len(pairs))
	for i, pair := range pairs {
		fields := strings.Split(records[i], "\x00") // the status, the tree, and each stage of each conflict
		results[i] = Merged{Clean: fields[0] == "1", Conflicts: parseConflicts(fields[2:])}
		if results[i].Commit, err = m.store.Commit(fields[1], pair[0], pair[1]); err != nil {
			return nil, err
		}
		if err := m.findUnjudged(ctx, view, results[i].Conflicts); err != nil {
			return nil, err
		}
		if results[i].Unjudged() == "" {
			m.store.Remember(m.keyOf(view, pair), results[i])
		}
	}
	return results, nil
}

func parseConflicts(stages []string) (conflicts []Conflict) {
	for _, stage := range stages {
		label, path, _ := strings.Cut(stage, "\t")
		if len(conflicts) == 0 || conflicts[len(conflicts)-1].Path != path {
			conflicts = append(conflicts, Conflict{Path: path})
		}
		conflict, fields := &conflicts[len(conflicts)-1], strings.Fields(label) // mode, id, stage
		sides := map[string]*Entry{"1": &conflict.Base, "2": &conflict.Ours, "3": &conflict.Theirs}
		*sides[fields[2]] = Entry{Mode: fields[0], ID: fields[1]}
	}
	return conflicts
}

// findUnjudged marks the conflicts that come of a merge driver that was not run, or of a submodule's missing commits.
func (m *Merger) findUnjudged(ctx context.Context, view git.Runner, conflicts []Conflict) error {
	paths := model.FilterMap(conflicts, func(conflict Conflict) (string, bool) {
		return conflict.Path, m.settings.hasDrivers() && conflict.Ours.IsFile() && conflict.Theirs.IsFile()
	})
	attributes, err := view.Attributes(ctx, paths, "merge")
	if err != nil {
		return err
	}
	for i, c := range conflicts {
		if driver := m.settings.driverFor(attributes[c.Path]["merge"]); driver != "" && slices.Contains(paths, c.Path) {
			conflicts[i].Unjudged = fmt.Sprintf("%s needs the merge driver %q, which only `git merge` runs", c.Path, driver)
		} else if c.Ours.Mode == ModeSubmodule && c.Theirs.Mode == ModeSubmodule {
			if found, err := hasCommits(ctx, path.Join(view.Dir, c.Path), c.Ours.ID, c.Theirs.ID); err != nil {
				return err
			} else if !found {
				conflicts[i].Unjudged = fmt.Sprintf("both sides move the submodule %s, whose commits are not all here; "+
					"run `git submodule update --init`, and `git fetch` in it", c.Path)
			}
		}
	}
	return nil
}
