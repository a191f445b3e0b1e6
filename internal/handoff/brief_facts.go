package handoff

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/model"
)

// These are the sections that list what the work left behind.

func (w Work) fileEntries() (entries []entry) {
	for _, file := range w.Files() {
		entries = append(entries, func(l level) string { return wordFile(file, l) })
	}
	return entries
}

func wordFile(f api.BriefFile, l level) string {
	var details []string
	if op, notable := map[model.Op]string{model.OpCreate: "new", model.OpDelete: "deleted", model.OpRename: "was " + name(f.From)}[f.Op]; notable {
		details = append(details, op)
	}
	if l != points && f.Added+f.Removed > 0 {
		details = append(details, fmt.Sprintf("+%d -%d", f.Added, f.Removed))
	}
	if l != points && f.Uncommitted {
		details = append(details, "uncommitted")
	}
	line := "- " + name(f.Path)
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	isImport := func(symbol string) bool { return strings.HasPrefix(symbol, "import ") }
	if symbols := slices.DeleteFunc(slices.Clone(f.Symbols), isImport); len(symbols) > 0 {
		line += ": " + names(symbols, [levels]int{every, 8, 2}[l])
	}
	return line
}

func (w Work) commitEntries() (entries []entry) {
	var branches []string
	for _, part := range slices.Backward(w.Parts) {
		if part.Branch != "" {
			branches = model.Union(branches, part.Branch)
		}
	}
	if len(branches) > 0 {
		entries = append(entries, func(l level) string { return "On " + names(branches, [levels]int{every, 5, 1}[l]) })
	}
	for _, commit := range w.Commits() {
		entries = append(entries, graded(120, 60, func(limit int) string {
			if commit.Subject == "" {
				return "- " + name(commit.ID)
			}
			return quote("- "+name(commit.ID), commit.Subject, limit)
		}))
	}
	return entries
}

// readEntries lists by folder the files that were read and not changed, the latest first.
func (w Work) readEntries() (entries []entry) {
	const mostFiles = 30
	seen := model.SetOf(w.Files(), func(file api.BriefFile) string { return file.Path })
	byFolder := map[string][]string{}
	var folders []string
	count := 0
	for part, round := range w.latestFirst() {
		for _, file := range slices.Backward(round.Reads) {
			file = strings.ReplaceAll(part.relative(file), `\`, "/")
			if seen[file] || count == mostFiles {
				continue
			}
			seen[file] = true
			count++
			folder, base := path.Split(file)
			folders, byFolder[folder] = model.Union(folders, folder), append(byFolder[folder], base)
		}
	}
	for _, folder := range folders {
		entries = append(entries, func(l level) string {
			if len(byFolder[folder]) == 1 {
				return "- " + name(folder+byFolder[folder][0])
			}
			return "- In " + name(cmp.Or(folder, "./")) + ": " + names(byFolder[folder], [levels]int{every, 12, 6}[l])
		})
	}
	return entries
}

// searchEntries has the last few patterns that were looked for, the latest first.
func (w Work) searchEntries() (entries []entry) {
	const most = 15
	seen := map[string]bool{}
	for _, round := range w.latestFirst() {
		for _, pattern := range slices.Backward(round.Searches) {
			if !seen[pattern] && len(seen) < most {
				seen[pattern] = true
				entries = append(entries, graded(160, 100, func(limit int) string { return "- " + asCode(pattern, limit) }))
			}
		}
	}
	return entries
}

func (w Work) conflictEntries() (entries []entry) {
	for _, conflict := range w.Conflicts {
		others := slices.DeleteFunc(slices.Clone(conflict.Sessions), func(ref string) bool {
			return slices.ContainsFunc(w.Parts, func(part Part) bool { return part.Ref == ref })
		})
		if len(others) == 0 {
			others = conflict.Sessions
		}
		entries = append(entries, func(l level) string {
			limit := [levels]int{every, 4, 1}[l]
			line := fmt.Sprintf("- %s conflict in %s", conflict.Kind, name(conflict.Path))
			if len(conflict.Symbols) > 0 {
				line += " (" + names(conflict.Symbols, limit) + ")"
			}
			return line + " with " + names(others, limit)
		})
	}
	return entries
}

func (w Work) imageEntries() (entries []entry) {
	seen := map[string]bool{}
	for _, part := range slices.Backward(w.Parts) {
		for _, round := range slices.Backward(part.Transcript) {
			for _, image := range round.Images {
				if image.Path != "" && seen[image.Path] {
					continue
				}
				seen[image.Path] = true
				short := "- " + name(cmp.Or(image.Path, "an image that is not on this host"))
				long := fmt.Sprintf("%s (round %d%s)", short, round.Number, w.of(part))
				entries = append(entries, twofold(long, short))
			}
		}
	}
	return entries
}
