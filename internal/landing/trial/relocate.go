package trial

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// relocation leads what points into a real checkout to the scratch checkout, so
// that a check neither tests nor changes the wrong files. Each pair is an old folder and a new one.
type relocation [][2]string

// with adds a pair. Folders may lie inside one another, so the longest comes first.
func (r relocation) with(old, replacement string) relocation {
	r = append(slices.Clip(r), [2]string{old, replacement})
	slices.SortStableFunc(r, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	return r
}

// ofThisProcess matches the links that lead elsewhere for a check than they do here.
var ofThisProcess = regexp.MustCompile(`^/(dev/(std|fd)|proc/self)`)

// path moves an absolute path, also one that leads there through links.
func (r relocation) path(name string) (string, bool) {
	if !filepath.IsAbs(name) || ofThisProcess.MatchString(name) {
		return name, false
	}
	for _, spelled := range []string{filepath.Clean(name), safewrite.Resolve(name)} {
		for _, pair := range r {
			if safewrite.Within(pair[0], spelled) {
				return pair[1] + spelled[len(pair[0]):], pair[0] != pair[1]
			}
		}
	}
	return name, false
}

// folderVariables maps the ways in which a command may write a variable that names a folder, such as $HOME or ~, to that folder.
func folderVariables(env []string) map[string]string {
	folders := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if !filepath.IsAbs(value) || slices.Contains(volatile, name) {
			continue
		}
		for _, form := range []string{"$%s/", "${%s}/", "$(%s)/", `"$%s"/`, "$$%s/", "$${%s}/"} {
			folders[fmt.Sprintf(form, name)] = filepath.Clean(value) + "/"
		}
		if name == "HOME" {
			folders["~/"] = filepath.Clean(value) + "/"
		}
	}
	return folders
}

// respelled adds a pair for each way to write an old folder with a variable, or with its spaces escaped.
func (r relocation) respelled(variables map[string]string) relocation {
	for _, pair := range r {
		for written, folder := range variables {
			if rest, isBelow := strings.CutPrefix(pair[0], folder); isBelow {
				r = r.with(written+rest, pair[1])
			}
		}
	}
	for _, pair := range r {
		if strings.Contains(pair[0], " ") {
			r = r.with(strings.ReplaceAll(pair[0], " ", `\ `), pair[1])
		}
	}
	return r
}

var commandWord = regexp.MustCompile(`(\$\(\w+\)|"\$\w+"|[^\s"'=;,&|()<>!\x60])+`)

// wordsIn splits commands into words, and spells out the folder that one starts with.
func wordsIn(commands string, variables map[string]string) []string {
	words := commandWord.FindAllString(commands, -1)
	for i, word := range words {
		word = word[strings.LastIndex(word, ":-")+1:] // the default of ${PYTHON:-/usr/bin/python3}
		if first, rest, _ := strings.Cut(strings.TrimPrefix(word, "-"), "/"); variables[first+"/"] != "" {
			word = variables[first+"/"] + rest
		}
		words[i] = strings.Trim(word, "-}@")
	}
	return words
}

// beforePath matches what may stand before a path in a text, but not inside a longer path or an address.
var beforePath = regexp.MustCompile(`(^|[\s:=;,"'(<>!\[\x60]|:-|\t[@-]|:///?|(^|\s)-[A-Za-z])$`)

// text moves each path in a text.
func (r relocation) text(s string) string {
	return r.replace(s, func(_, folder string) string { return folder })
}

// closedQuotes matches a shell's text in which no quote is open.
var closedQuotes = regexp.MustCompile(`^([^'"\\]|\\.|'[^']*'|"([^"\\]|\\.)*")*$`)

// command moves each path in a shell command. The new folder may need quotes where the old one did not.
func (r relocation) command(s string) string {
	return r.replace(s, func(before, folder string) string {
		if runtime.GOOS != "windows" && closedQuotes.MatchString(before) {
			return text.ShellWord(folder)
		}
		return folder
	})
}

func (r relocation) replace(s string, spell func(before, folder string) string) string {
	var moved strings.Builder
	copied := 0
	for at := 0; at < len(s); at++ {
		if old, replacement := r.pairAt(s, at); old != "" {
			moved.WriteString(s[copied:at] + spell(s[:at], replacement))
			copied = at + len(old)
			at = copied - 1
		}
	}
	return moved.String() + s[copied:]
}

// plainPath matches the start of an absolute path, as far as it needs no quotes and has no variable or wildcard.
var plainPath = regexp.MustCompile(`^(/[\pL\pN_.@+-]+)+`)

// pairAt returns the old path that starts at some place in a text, as it is written there, and the new one.
func (r relocation) pairAt(s string, at int) (old, replacement string) {
	i := slices.IndexFunc(r, func(pair [2]string) bool {
		rest, found := strings.CutPrefix(s[at:], pair[0])
		return found && (rest == "" || strings.ContainsAny(rest[:1], "/\\ \t\r\n:;,\"')]}&|`"))
	})
	if i < 0 && s[at] != '/' || !beforePath.MatchString(s[max(at-5, 0):at]) {
		return "", ""
	} else if i >= 0 {
		return r[i][0], r[i][1]
	}
	written := plainPath.FindString(s[at:])
	if written == "" || safewrite.Resolve(written) == written {
		return "", ""
	} else if moved, inside := r.path(written); inside {
		return written, moved
	}
	return "", ""
}

// dropped are the variables that would point git at another repository, as they do
// inside a git hook, or have Python use what it compiled in an earlier run.
var dropped = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "PYTHONPYCACHEPREFIX",
}

// environment moves the paths in some variables. It writes what that takes into the folder tools.
func (r relocation) environment(env []string, tools string) ([]string, error) {
	if err := os.MkdirAll(tools, 0o700); err != nil {
		return nil, err
	}
	var moved []string
	var pythonPath, home, userBase string
	respelled := r.respelled(folderVariables(env))
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if slices.Contains(dropped, name) {
			continue
		}
		if strings.HasSuffix(strings.ToUpper(name), "PATH") {
			var err error
			if value, err = r.searchPath(value, filepath.Join(tools, name)); err != nil {
				return nil, err
			}
		} else if path, inside := r.path(value); inside && name != "HOME" {
			value = path
		}
		if name != "HOME" {
			value = respelled.text(value)
		}
		switch moved = append(moved, name+"="+value); name {
		case "PYTHONPATH":
			pythonPath = value
		case "HOME":
			home = value
		case "PYTHONUSERBASE":
			userBase = value
		}
	}
	steering, err := r.steerPython(tools, pythonPath, cmp.Or(userBase, filepath.Join(home, ".local")))
	return append(moved, steering...), err
}

// searchPath moves a list of folders. One that holds links into a checkout, as
// `npm link` makes them, comes after a folder that has those links moved.
func (r relocation) searchPath(list, shims string) (string, error) {
	var dirs []string
	for i, dir := range strings.Split(list, string(os.PathListSeparator)) {
		if moved, inside := r.path(dir); inside {
			dirs = append(dirs, moved)
			continue
		}
		entries, _ := os.ReadDir(dir) // such lists often name folders that are not there
		shim := fmt.Sprint(shims, i)
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink == 0 {
				continue
			}
			if target, inside := r.path(filepath.Join(dir, entry.Name())); inside {
				if err := cmp.Or(os.MkdirAll(shim, 0o700), os.Symlink(target, filepath.Join(shim, entry.Name()))); err != nil {
					return "", err
				}
				dirs = model.Union(dirs, shim)
			}
		}
		dirs = append(dirs, dir)
	}
	return strings.Join(dirs, string(os.PathListSeparator)), nil
}
