package hooks

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/safewrite"
	"agentsync/internal/shell"
)

// resolvePaths makes a hazard's pathspecs absolute, and sets apart those that exclude.
func (h *Hazard) resolvePaths() {
	specs, all := h.Paths, false
	h.Paths = nil
	for _, spec := range specs {
		magic, name := "", spec
		if rest, isLong := strings.CutPrefix(spec, ":("); isLong {
			magic, name, _ = strings.Cut(rest, ")")
		} else if strings.HasPrefix(spec, ":") {
			name = strings.TrimLeft(spec, ":/!^")
			magic = spec[:len(spec)-len(name)]
		}
		dir := h.Dir
		if strings.Contains(magic, "/") || strings.Contains(magic, "top") {
			dir = git.Locate(dir).Root
		}
		if strings.ContainsAny(magic, "!^") || strings.Contains(magic, "exclude") {
			h.Excluded = append(h.Excluded, shell.Join(dir, name))
		} else {
			h.Paths, all = append(h.Paths, shell.Join(dir, name)), all || spec == ""
		}
	}
	if all {
		h.Paths = nil
	}
}

// Covers reports whether the command's paths take in a file, given by its absolute path without links.
func (h Hazard) Covers(file string) bool {
	// In a pathspec, a wildcard matches slashes too.
	flat := func(name string) string { return strings.ReplaceAll(filepath.ToSlash(name), "/", "\x00") }
	matches := func(spec string) bool {
		spec = safewrite.Resolve(spec)
		matched, _ := path.Match(strings.ReplaceAll(flat(spec), "**\x00", "*"), flat(file))
		return matched || safewrite.Within(spec, file)
	}
	return (len(h.Paths) == 0 || slices.ContainsFunc(h.Paths, matches)) && !slices.ContainsFunc(h.Excluded, matches)
}

// Names reports whether the command gives that very file.
func (h Hazard) Names(file string) bool {
	return slices.ContainsFunc(h.Paths, func(spec string) bool { return safewrite.Resolve(spec) == file })
}
