package sessions

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"agentsync/internal/base/model"
	"agentsync/internal/base/repo"
	"agentsync/internal/base/safewrite"
	"agentsync/internal/core/githazard"
)

// reach finds the work trees that a text, a search or a command may have touched. It remembers what it has looked at.
type reach struct {
	*Service
	holders    map[string]string   // by path: the root of its work tree, or ""
	submodules map[string][]string // by root
	trees      map[string][]string // by folder
	known      []string
}

func (s *Service) newReach() *reach {
	return &reach{Service: s, holders: map[string]string{}, submodules: map[string][]string{}, trees: map[string][]string{}}
}

// holder returns the root of the work tree that holds a path, or "". It is repositoryAt with one look at each name.
func (r *reach) holder(path string) string {
	root, looked := r.holders[path]
	if looked || !filepath.IsAbs(path) || path == filepath.Dir(path) {
		return root
	}
	root = r.holder(filepath.Dir(path))
	info, err := os.Lstat(path)
	mayLeadElsewhere := err == nil && (info.Mode()&fs.ModeSymlink != 0 || info.IsDir() && repo.Exists(filepath.Join(path, ".git")))
	if mayLeadElsewhere || root == r.env.Vars["HOME"] { // a repository of dotfiles holds only some of the home
		root = repositoryAt(path)
	}
	r.holders[path] = root
	return root
}

// repositoryAt returns the root of the work tree that holds a path, or "".
func repositoryAt(path string) string {
	if place := repo.Locate(path); place.InGit() {
		return place.Root
	}
	return ""
}

// around returns the work trees that can be found from a folder without a walk: those of known projects, and submodules.
func (r *reach) around(dir string) []string {
	if r.known == nil {
		for _, project := range r.env.Projects.All() {
			if len(project.Keys.Roots) > 0 {
				r.known = append(r.known, project.Dirs...)
			}
		}
	}
	root := r.holder(dir)
	if _, looked := r.submodules[root]; !looked && root != "" {
		found, err := repo.Locate(root).Submodules(r.env.Ctx)
		r.env.Report(err)
		r.submodules[root] = found
	}
	return slices.Concat(r.submodules[root], r.known)
}

// tree returns the work trees of all the files under a folder.
func (r *reach) tree(dir string) []string {
	if _, looked := r.trees[dir]; !looked {
		resolved := safewrite.Resolve(dir)
		beneath := model.Filter(r.around(dir), func(root string) bool { return safewrite.Within(resolved, root) })
		r.trees[dir] = append(beneath, r.holder(dir))
	}
	return slices.Clone(r.trees[dir])
}

// glob returns the work trees in which a shell's pattern may name a file.
func (r *reach) glob(pattern, dir string) []string {
	wanted := strings.Split(filepath.ToSlash(pattern), "/")
	return model.Filter(r.around(dir), func(root string) bool {
		for i, name := range strings.Split(filepath.ToSlash(root), "/") {
			if i == len(wanted) {
				return false
			} else if wanted[i] == "**" && i > 1 { // "/**" more often opens a comment
				break
			} else if matches, _ := filepath.Match(wanted[i], name); !matches {
				return false
			}
		}
		return true
	})
}

// writtenPath matches a path in any text, if it may lead out of the folder: bare, or whole between quotes.
var writtenPath = regexp.MustCompile(`"(` + pathStart + `[^"\n]*)"|'(` + pathStart + `[^'\n]*)'|(?:^|[\s"'@=(,\x60])(` + pathStart + `[^\s"'(),;\x60]*)`)

const pathStart = `(?:~|\.\.|[A-Za-z]:)?[/\\]`

// text returns the work trees that the paths in a text lead to.
func (r *reach) text(text, dir string) (roots []string) {
	for _, match := range writtenPath.FindAllStringSubmatch(text, -1) {
		roots = append(roots, r.holder(r.absolute(cmp.Or(match[1:]...), dir)))
	}
	return roots
}

// output returns the work trees under a folder whose files the output of a command that ran there names.
func (r *reach) output(output, dir string) []string {
	if output == "" {
		return nil
	}
	return model.Filter(r.tree(dir), func(root string) bool {
		below, inside := repo.Place{Root: dir}.Rel(root)
		return inside && below != "." && strings.Contains(output, below+"/")
	})
}

// command returns the work trees that a command line names, runs in or searches.
func (r *reach) command(line, dir string) []string {
	roots := append(r.text(line, dir), r.holder(dir))
	for _, call := range githazard.Calls(runtime.GOOS, line, dir, "") {
		roots = append(roots, r.holder(call.Dir))
		isSearch, namesFiles := readsTrees(call), false
		for i, argument := range call.Args {
			path := r.absolute(argument, call.Dir)
			if roots = append(roots, r.holder(path)); strings.ContainsAny(argument, "*?[") {
				roots = append(roots, r.glob(path, call.Dir)...)
			}
			isPattern := argument == "/" && i < len(call.Args)-1
			if isSearch && argument != "" && !isPattern && repo.Exists(path) {
				roots, namesFiles = append(roots, r.tree(path)...), true
			}
		}
		if isSearch && !namesFiles {
			roots = append(roots, r.tree(call.Dir)...)
		}
	}
	return roots
}

var recursiveFlag = regexp.MustCompile(`^(-[a-zA-Z]*[rR][a-zA-Z]*|--recurs.*|/[sS])$`)

// readsTrees reports whether a call goes through all the files under the folders that it is given, or else under its own.
func readsTrees(call githazard.Call) bool {
	switch call.Program {
	case "rg", "ag", "ack", "fd", "fdfind", "find", "tree", "tar", "ast-grep":
		return true
	case "grep", "egrep", "fgrep", "ugrep", "diff", "cp", "findstr", "get-childitem", "gci":
		return slices.ContainsFunc(call.Args, recursiveFlag.MatchString)
	}
	return call.Program == "git" && slices.ContainsFunc(call.Args, func(argument string) bool {
		return argument == "--recurse-submodules" || argument == "--submodule=diff" || argument == "foreach"
	})
}

func (s *Service) absolute(path, dir string) string {
	if rest, inHome := strings.CutPrefix(path, "~"); inHome {
		path = s.env.Vars["HOME"] + rest
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
