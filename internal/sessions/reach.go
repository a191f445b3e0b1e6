package sessions

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/projects"
	"agentsync/internal/safewrite"
	"agentsync/internal/shell"
	"agentsync/internal/team/sharing"
)

// reach finds the work trees that a text, a search or a command may have touched. It remembers what it has looked at.
type reach struct {
	*Service
	at        time.Time // when that was
	known     []string  // the roots at which a repository has been seen, though it may have gone
	knowsSeal bool
	holders   map[string]string              // by path: the root of its work tree, or ""
	others    map[string][]string            // by root: its submodules, and the known roots of other projects
	histories map[string]projects.History    // by root
	finders   map[string]sharing.QuoteFinder // by root
}

func (s *Service) newReach() *reach {
	known := s.env.Projects.Checkouts()
	slices.Sort(known)
	return &reach{
		Service: s, at: time.Now(), known: known, knowsSeal: s.deps.Sharing.KnowsSeal(),
		holders: map[string]string{}, others: map[string][]string{}, histories: map[string]projects.History{},
		finders: map[string]sharing.QuoteFinder{},
	}
}

// holder returns the root of the work tree that held a path, or "".
func (r *reach) holder(path string) string {
	present := r.holderNow(path)
	for dir := path; len(dir) > len(present) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, known := slices.BinarySearch(r.known, dir); known && r.holderNow(dir) != dir && r.wasThere(dir) {
			return dir
		}
	}
	return present
}

func (r *reach) wasThere(root string) bool {
	if r.holderNow(root) == root {
		return true
	} else if _, looked := r.histories[root]; !looked {
		r.histories[root] = r.env.Projects.HistoryOf(r.env.Ctx, root)
	}
	return r.histories[root].HadRepository(r.at)
}

// holderNow is repositoryAt with one look at each name.
func (r *reach) holderNow(path string) string {
	root, looked := r.holders[path]
	if looked || !filepath.IsAbs(path) || path == filepath.Dir(path) {
		return root
	}
	root = r.holderNow(filepath.Dir(path))
	info, err := os.Lstat(path)
	mayLeadElsewhere := err == nil && (info.Mode()&fs.ModeSymlink != 0 || info.IsDir() && git.Exists(filepath.Join(path, ".git")))
	if mayLeadElsewhere || root == r.env.Vars["HOME"] { // a repository of dotfiles holds only some of the home
		root = repositoryAt(path)
	}
	r.holders[path] = root
	return root
}

// repositoryAt returns the root of the work tree that holds a path, or "".
func repositoryAt(path string) string {
	if place := git.Locate(path); place.InGit() {
		return place.Root
	}
	return ""
}

// around returns the work trees that pass a test, of those outside a folder's project that can be found without a walk.
func (r *reach) around(dir string, test func(root string) bool) []string {
	root := r.holderNow(dir)
	if _, looked := r.others[root]; !looked {
		own, _ := r.env.Projects.Known(root)
		r.others[root] = model.Filter(r.known, func(other string) bool { return !slices.Contains(own.Dirs, other) })
		if root != "" {
			submodules, err := git.Locate(root).Submodules(r.env.Ctx)
			r.env.Report(err)
			r.others[root] = append(r.others[root], submodules...)
		}
	}
	return model.Filter(r.others[root], func(other string) bool { return test(other) && r.wasThere(other) })
}

// writtenPath matches a path in any text, if it may lead out of the folder: bare, after a flag's letter, or whole between quotes.
var writtenPath = regexp.MustCompile(`"(` + pathStart + `[^"\n]*)"|'(` + pathStart + `[^'\n]*)'|` +
	`(?:^|[\s"'@=(,<>\x60]|\s-[A-Za-z])(` + pathStart + `[^\s"'(),;\x60]*)`)

const pathStart = `(?:~|\.\.|[A-Za-z]:)?[/\\]`

// text returns the work trees that the paths in a text lead to.
func (r *reach) text(text, dir string) (roots []string) {
	for _, match := range writtenPath.FindAllStringSubmatch(text, -1) {
		roots = append(roots, r.holder(r.absolute(cmp.Or(match[1:]...), dir)))
	}
	return roots
}

// output returns the other projects' work trees whose files are named in what a call returned in a folder.
func (r *reach) output(output, dir string) []string {
	if !strings.Contains(output, "/") {
		return nil
	}
	return r.around(dir, func(root string) bool {
		if safewrite.Within(root, dir) {
			return false
		}
		relative, err := filepath.Rel(dir, root)
		return namesFileIn(output, filepath.ToSlash(root)) || err == nil && namesFileIn(output, filepath.ToSlash(relative))
	})
}

// result is output for any call in a transcript, which may also name a clone that the node has never met.
// On a host that knows of no seal, these count for nothing until it does.
func (r *reach) result(output, dir string) []string {
	roots := r.output(output, dir)
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(output, `\n`, "\n"), endsPath) {
		leadsOut := filepath.IsAbs(word) || strings.HasPrefix(word, "../") || strings.HasPrefix(word, "~/")
		if leadsOut || r.knowsSeal && strings.Contains(word, "/") {
			roots = model.Union(roots, r.holder(filepath.Dir(r.absolute(word, dir))))
		}
	}
	roots = slices.DeleteFunc(roots, func(root string) bool { return root == "" || root == r.holderNow(dir) })
	for i := 0; i < len(roots) && !r.knowsSeal; i++ {
		roots[i] = search{folder: roots[i]}.source()
	}
	return roots
}

func endsPath(r rune) bool {
	return r <= ' ' || r == '"' || r == '\'' || r == '`' || r == '(' || r == ')' || r == ',' || r == '='
}

// namesFileIn reports whether a path in a text starts with a folder, and goes on.
func namesFileIn(text, folder string) bool {
	for from := 0; ; {
		found := strings.Index(text[from:], folder+"/")
		if found < 0 {
			return false
		}
		before := strings.TrimSuffix(text[:from+found], "./")
		from += found + len(folder) + 1
		goesOn := from < len(text) && !strings.ContainsRune(" \t\r\n\"'\\", rune(text[from]))
		if goesOn && (filepath.IsAbs(folder) || !endsInName.MatchString(before[max(len(before)-2, 0):])) {
			return true
		}
	}
}

// endsInName takes an escaped line end, as in JSON, for no name.
var endsInName = regexp.MustCompile(`(^|[^\\])[\w./-]$`)

func (s *Service) absolute(path, dir string) string {
	if rest, inHome := strings.CutPrefix(path, "~"); inHome {
		path = s.env.Vars["HOME"] + rest
	}
	return shell.Join(dir, path)
}
