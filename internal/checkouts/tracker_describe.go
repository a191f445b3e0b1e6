package checkouts

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"agentsync/conflicts"
	"agentsync/conflicts/symbols"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Limits that keep a change record within one message.
const (
	maxRuns  = 4
	maxSteps = 6    // in a run: its first, and the latest
	maxHunks = 2000 // in a step; with more, the change counts as one to the whole file
	maxBytes = 600 << 10
)

// describer builds the change record of one file.
type describer struct {
	*Tracker
	path     string
	now      version
	credit   *credit
	texts    map[string]*index.FileText // by blob
	opaque   bool
	nameless bool // leave out what dependencies rest on
}

// describe returns a file's change record, and whether there is any to make.
func (t *Tracker) describe(ctx context.Context, path string, f *file, edits []edit) (model.Change, bool) {
	change := model.Change{Checkout: t.checkout.ID, Path: path, Op: model.OpModify}
	if f.ignored || t.isRenamedAway(path) {
		return change, false
	}
	d := t.describerFor(path, f, edits)
	links, base := slices.Clone(t.linksOf(path, f)), f.head
	f.landed = t.landedLinks(ctx, path, f, links)
	for i := range links[:f.landed] {
		links[i].landed = true
	}
	if len(links) > 0 {
		base = links[0].Before
	}
	if t.place.InGit() {
		change.Runs = d.boundedRuns(links)
	} else {
		change.Runs, d.opaque = runsFromEdits(d.credit.edits), true
	}
	if !d.now.opaque {
		change.Lost = d.credit.losses(d.text(base).Content, d.now.text)
	}
	for _, l := range links {
		change.From = cmp.Or(change.From, l.From)
	}
	switch {
	case d.now.blob == "":
		change.Op = model.OpDelete
	case change.From != "":
		change.Op = model.OpRename
	case base == "" && t.place.InGit():
		change.Op = model.OpCreate
	}
	attributes := t.attributes.byPath[path]
	change.Opaque, change.Touched = d.opaque, d.credit.touched()
	change.Union, change.Unmergeable = attributes.Union, attributes.Unmergeable
	change.Quiet = attributes.Generated || isGenerated(path, d.now.text)
	return change, len(change.Runs) > 0 || len(change.Lost) > 0
}

func (t *Tracker) describerOf(path string, now version, credit *credit) *describer {
	return &describer{Tracker: t, path: path, now: t.withText(now), credit: credit, texts: map[string]*index.FileText{}}
}

// describerFor prepares to describe a file of the checkout.
func (t *Tracker) describerFor(path string, f *file, edits []edit) *describer {
	if from := t.renames[path]; from != "" {
		edits = slices.Concat(t.editsOf(from), edits)
	}
	d := t.describerOf(path, f.now, newCredit(edits, f.sightings, model.CheckoutPrefix+t.checkout.ID))
	d.opaque = t.attributes.byPath[path].Filtered && f.dirty()
	return d
}

// isRenamedAway reports whether a deleted file is described under its new name.
func (t *Tracker) isRenamedAway(path string) bool {
	for _, from := range t.renames {
		if from == path {
			return true
		}
	}
	return false
}

// wholeChange describes a change to the file as one step.
func (d *describer) wholeChange(change git.FileChange) model.Change {
	step := model.Step{Before: change.Before, After: change.After, Hunks: d.hunks(change.Before, change.After, change.From != "")}
	return model.Change{Path: change.Path, From: change.From, Opaque: d.opaque, Runs: []model.Run{{Steps: []model.Step{step}}}}
}

func (t *Tracker) linksOf(path string, f *file) []link {
	links, last := t.chains[path], link{time: f.modified.UTC()}
	last.Before, last.After = f.head, f.now.blob
	if from := t.renames[path]; from != "" {
		links, last.From, last.Before = t.chains[from], from, t.files[from].head
	}
	if last.Before == last.After && last.From == "" {
		return links
	}
	return append(slices.Clip(links), last)
}

func (d *describer) text(blob string) *index.FileText {
	if d.texts[blob] == nil {
		v := d.now
		if blob != v.blob {
			v = d.withText(version{blob: blob})
		}
		d.texts[blob], d.opaque = index.NewFileText(d.path, v.text), d.opaque || v.opaque
	}
	return d.texts[blob]
}

// boundedRuns gives up first the names and then the lines, until the record fits a message.
func (d *describer) boundedRuns(links []link) []model.Run {
	runs := d.runs(links)
	for _, giveUp := range []*bool{&d.nameless, &d.opaque} {
		if encoded, _ := json.Marshal(runs); len(encoded) <= maxBytes {
			break
		}
		*giveUp = true
		runs = d.runs(links)
	}
	return runs
}

func (d *describer) runs(links []link) []model.Run {
	var runs []model.Run
	for end := len(links); end > 0 && len(runs) < maxRuns; {
		start := end - 1
		for start > 0 && links[start-1].After == links[start].Before {
			start--
		}
		if run := d.run(links[start:end]); slices.ContainsFunc(run.Steps, func(step model.Step) bool { return len(step.Hunks) > 0 }) {
			runs = append(runs, run)
		}
		end = start
	}
	slices.Reverse(runs)
	return runs
}

func (d *describer) run(links []link) model.Run {
	var run model.Run
	end := links[len(links)-1].After
	for i, l := range links {
		if i > 0 && i <= len(links)-maxSteps {
			// A checkout that has this commit has the one before it too.
			run.Steps[0].Commit, run.Steps[0].After, run.Steps[0].Landed = l.commit, l.After, l.landed
			continue
		}
		renamed := slices.ContainsFunc(links[i:], func(later link) bool { return later.From != "" })
		run.Steps = append(run.Steps, model.Step{
			Commit: l.commit, Time: l.time, Before: l.Before, After: l.After, Hunks: d.hunks(l.Before, end, renamed), Landed: l.landed,
		})
	}
	return run
}

func (d *describer) hunks(from, to string, renamed bool) []model.Hunk {
	older, newer := d.text(from), d.text(to)
	var hunks []model.Hunk
	diff := text.Diff(older.Lines, newer.Lines)
	if len(diff) > maxHunks {
		d.opaque = true
	}
	lineless := len(diff) == 0 && (from == "") != (to == "") // an empty file came or went
	if renamed || from != to && (d.opaque || lineless) {
		whole := model.Hunk{Mark: text.Hash(d.path, to), Parts: []model.Part{d.credit.latest()}}
		if !d.opaque && !lineless {
			whole.Mark = text.Hash(d.path)
		}
		hunks = append(hunks, whole)
	}
	if d.opaque {
		return hunks
	}
	changed := &conflicts.NameChanges{}
	if !d.nameless && symbols.Supported(d.path) {
		changed = conflicts.CompareNames(d.path, older.SourceFile, newer.SourceFile)
	}
	for _, span := range diff {
		if to == d.now.blob || d.survives(older, newer, span) {
			hunk := HunkOf(older.Lines, newer.Lines, span)
			hunk.Parts = d.credit.parts(older, newer, span, changed)
			hunks = append(hunks, hunk)
		}
	}
	return hunks
}

// survives reports whether a hunk of an earlier run still shows in the file:
// pulled work may have reverted or replaced it.
func (d *describer) survives(older, newer *index.FileText, span text.Hunk) bool {
	present := func(line string) bool { return slices.Contains(d.text(d.now.blob).Lines, line) }
	if added := model.Filter(newer.Lines[span.NewStart:span.NewEnd], index.IsDistinctive); len(added) > 0 {
		return slices.ContainsFunc(added, present)
	}
	return slices.ContainsFunc(older.Lines[span.OldStart:span.OldEnd], func(line string) bool { return !present(line) })
}

// HunkOf gives a span of a diff its published form, without credit.
func HunkOf(before, after []string, span text.Hunk) model.Hunk {
	return model.Hunk{
		Old:  model.Range{Start: span.OldStart + 1, Count: span.OldEnd - span.OldStart},
		New:  model.Range{Start: span.NewStart + 1, Count: span.NewEnd - span.NewStart},
		Mark: text.Hash(strings.Join(before[span.OldStart:span.OldEnd], ""), strings.Join(after[span.NewStart:span.NewEnd], "")),
	}
}

// runsFromEdits describes a file outside git, where there is no base to
// compare with. An edit and its undoing cancel out.
func runsFromEdits(edits []edit) []model.Run {
	var standing []edit
	for _, e := range edits {
		isReversed := func(earlier edit) bool {
			return len(e.added)+len(e.removed) > 0 &&
				slices.Equal(earlier.added, e.removed) && slices.Equal(earlier.removed, e.added)
		}
		if _, undoes := model.Extract(&standing, isReversed); !undoes {
			standing = append(standing, e)
		}
	}
	if len(standing) == 0 {
		return nil
	}
	step := model.Step{Time: standing[len(standing)-1].Time.UTC()}
	for _, e := range standing {
		step.Hunks = append(step.Hunks, model.Hunk{Mark: e.id, Parts: []model.Part{{By: e.by, Time: e.Time.UTC(), Symbols: e.Symbols}}})
	}
	return []model.Run{{Steps: []model.Step{step}}}
}

// isGenerated recognises files that a tool rewrites, whose conflicts are
// settled by running the tool again.
func isGenerated(file, content string) bool {
	name := path.Base(file)
	for _, suffix := range []string{".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.json", ".lockfile", ".min.js", ".min.css", ".pb.go", "_pb2.py"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	top := content[:min(len(content), 1000)]
	return slices.Contains([]string{"go.sum", "go.work.sum", "Package.resolved", "npm-shrinkwrap.json"}, name) ||
		strings.Contains(top, "@generated") || strings.Contains(top, "DO NOT EDIT") && strings.Contains(strings.ToLower(top), "generated")
}
