package checkouts

import (
	"fmt"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Missing returns what a partial clone has to download for its work to be tested in full against the target.
func (t *Tracker) Missing() []git.Span {
	if spans := t.missing.Load(); spans != nil {
		return *spans
	}
	return nil
}

// noteMissing records which of the two sides a partial clone could not see in full.
func (t *Tracker) noteMissing(ours, theirs bool) {
	d := &t.divergence
	var spans []git.Span
	if ours {
		spans = append(spans, git.Span{From: d.base, To: d.head})
	}
	if theirs {
		spans = append(spans, git.Span{From: d.base, To: d.target.Commit})
	}
	t.missing.Store(&spans)
}

func (t *Tracker) missingNotice() string {
	commands := model.Map(t.Missing(), func(span git.Span) string { return span.DownloadCommand() })
	return fmt.Sprintf("conflicts of %s with %s may be missed: it is a partial clone, "+
		"and has not downloaded the files to compare; run `%s` there, or set conflicts.fetch_every",
		t.place.Root, t.divergence.target.Name, strings.Join(commands, "` and `"))
}

// has reports whether the repository has a blob. No blob, as before a file was added, counts as there.
func (t *Tracker) has(blob string) bool { return blob == "" || t.object(blob).ID != "" }

// unseenChange describes a change whose lines cannot be read, as one to the whole file.
func unseenChange(file git.FileChange, credit *credit) model.Change {
	whole := model.Hunk{Mark: text.Hash(file.Path, file.After), Parts: []model.Part{credit.latest()}}
	step := model.Step{Before: file.Before, After: file.After, Hunks: []model.Hunk{whole}}
	return model.Change{Path: file.Path, From: file.From, Opaque: true, Runs: []model.Run{{Steps: []model.Step{step}}}}
}
