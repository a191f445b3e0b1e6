package sessions

import (
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/shell"
	"agentsync/internal/text"
)

// afterUnknown matches the part of a path that follows a variable or a substitution, up to the next.
var afterUnknown = regexp.MustCompile(`(?:\$\w+|[)}\x60])"?(/[^\s"'$)}\x60]+)`)

// command returns the work trees that a command line names, runs in, searches or clones.
func (r *reach) command(line, dir string) []string {
	roots := append(r.text(line, dir), r.holder(dir))
	for _, call := range shell.Calls(runtime.GOOS, line, dir, "") {
		roots = append(append(roots, r.holder(call.Dir)), r.program(call, line)...)
		folders := searchedBy(call, r.absolute)
		for _, folder := range folders {
			roots = append(roots, r.tree(folder, depthOf(call))...)
		}
		for _, argument := range call.Args {
			path := r.absolute(argument, call.Dir)
			if roots = append(roots, r.holder(path)); strings.ContainsAny(argument, "*?[") {
				if folders != nil { // it goes on into the folders that match
					path = filepath.Join(path, depthOf(call))
				}
				roots = append(roots, r.glob(path, call.Dir)...)
			} else if call.Program == "git" {
				roots = append(roots, r.clonesOf(argument)...)
			}
		}
		if slices.Contains(call.Args, "") { // only the rest of such a path is known
			for _, match := range afterUnknown.FindAllStringSubmatch(line, -1) {
				roots = append(roots, r.endingIn(match[1], dir)...)
			}
		}
	}
	return roots
}

// endingIn returns the other work trees into which a path may lead, of which only the end is known.
func (r *reach) endingIn(end, dir string) []string {
	mayHold := func(root string) bool {
		for folder := end; folder != "/"; folder = path.Dir(folder) {
			if strings.HasSuffix(filepath.ToSlash(root), folder) {
				return true
			}
		}
		return false
	}
	guesses := []string{r.holder(r.absolute("~"+end, dir))} // for a clone that the node has never seen
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		guesses = append(guesses, r.holder(filepath.Join(above, end)))
	}
	return append(r.around(dir, mayHold), model.Filter(guesses, mayHold)...)
}

// clonesOf returns a checkout of each project that has a remote.
func (r *reach) clonesOf(address string) (roots []string) {
	if remote := git.NormaliseRemote(address); remote != "" {
		for _, project := range r.env.Projects.All() {
			if slices.Contains(project.Keys.Remotes, text.Hash(remote)) {
				roots = append(roots, r.RootsIn(project.ID, nil)...)
			}
		}
	}
	return roots
}

// searcher is a program that goes through all the files under a folder.
type searcher struct {
	needs   *regexp.Regexp // an argument without which it does not
	pattern bool           // its first operand is what it looks for
}

var (
	recursive = regexp.MustCompile(`^(-[a-zA-Z]*[rR][a-zA-Z]*|--recurs.*|/[sS])$`)
	searchers = map[string]searcher{
		"rg": {pattern: true}, "ag": {pattern: true}, "ack": {pattern: true}, "fd": {pattern: true}, "fdfind": {pattern: true},
		"grep": {recursive, true}, "egrep": {recursive, true}, "fgrep": {recursive, true}, "ugrep": {recursive, true},
		"find": {}, "tree": {}, "tar": {}, "ast-grep": {},
		"diff": {needs: recursive}, "cp": {needs: recursive}, "findstr": {needs: recursive}, "get-childitem": {needs: recursive},
		"ls":  {needs: regexp.MustCompile(`^(-[a-zA-Z]*R[a-zA-Z]*|--recursive)$`)},
		"git": {needs: regexp.MustCompile(`^(--recurse-submodules|--submodule=diff|--no-index|foreach)$`)},
	}
)

// depthOf returns a pattern for the folders that a search enters below the one that it is given.
func depthOf(call shell.Call) string {
	at := slices.Index(call.Args, "-maxdepth")
	if at < 0 || at+1 == len(call.Args) || slices.ContainsFunc(call.Args, runsProgram) {
		return anyDepth
	}
	depth, err := strconv.ParseUint(call.Args[at+1], 10, 8)
	if err != nil {
		return anyDepth
	}
	return strings.TrimSuffix(strings.Repeat("*/", max(int(depth)-1, 0)), "/")
}

func runsProgram(argument string) bool { return strings.HasPrefix(argument, "-exec") }

// searchedBy returns the folders and files that a call searches, or none if it is no search.
func searchedBy(call shell.Call, absolute func(path, dir string) string) (paths []string) {
	how, searches := searchers[call.Program]
	if !searches || how.needs != nil && !slices.ContainsFunc(call.Args, how.needs.MatchString) {
		return nil
	}
	skips := how.pattern && !slices.Contains(call.Args, "--files")
	for _, argument := range call.Args {
		if strings.HasPrefix(argument, "-") {
			continue
		} else if path := absolute(argument, call.Dir); !skips && argument != "" && git.Exists(path) {
			paths = append(paths, path)
		}
		skips = false
	}
	if paths == nil {
		return []string{call.Dir}
	}
	return paths
}
