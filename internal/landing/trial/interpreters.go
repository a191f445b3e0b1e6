package trial

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// interpreter is a Python that a check may start. Under `python -I` no variable steers it,
// so if it has a package from a checkout, another program has to stand in for it.
type interpreter struct {
	Program, Prefix, Version string

	name    string // as the check calls it: a path, or a name to look for on PATH
	standIn string // "" if it needs none
	// needsOverlay says that standIn is in a virtual environment on top of it, and not in a copy of its own.
	needsOverlay bool
}

const describePython = `import json, sys
print(json.dumps({"Program": sys.executable, "Prefix": sys.prefix, "Version": "%d.%d" % sys.version_info[:2]}))`

var pythonName = regexp.MustCompile(`^python(3[\d.]*)?$`)

// findInterpreters asks each Python among some words where it is installed, since it may be a version manager's stub.
func (s *scratch) findInterpreters(ctx context.Context, words []string, moves relocation) (found []interpreter) {
	if runtime.GOOS == "windows" {
		return nil
	}
	for _, name := range model.Union([]string{"python3"}, words...) {
		_, isCopied := moves.path(filepath.Dir(name))
		if isCopied || !pythonName.MatchString(filepath.Base(name)) || !filepath.IsAbs(name) && strings.Contains(name, "/") {
			continue
		}
		answer := s.ask(ctx, s.plan.Root, `"$0" -I -c "$1"`, name, describePython)
		if python := (interpreter{name: name}); json.Unmarshal(answer, &python) == nil {
			found = append(found, python)
		}
	}
	return found
}

// addInterpreter finds a Python its stand-in, if it needs one.
func (u *setup) addInterpreter(python interpreter, s *scratch) error {
	_, isCopied := u.moves.path(python.Prefix)
	if found, _ := installedFrom(python.Prefix, u.moves); found && !isPythonEnvironment(python.Prefix) {
		python.needsOverlay = true
		python.standIn = filepath.Join(s.besideDir(), "python-"+text.Hash(python.name), "bin", filepath.Base(python.name))
	} else if found && !isCopied {
		if err := u.addEnvironment(python.Prefix, s); err != nil {
			return err
		}
	}
	if dir, moved := u.moves.path(filepath.Dir(python.Program)); moved {
		python.standIn = filepath.Join(dir, filepath.Base(python.Program))
	}
	u.interpreters = append(u.interpreters, python)
	return nil
}

// packages changes whenever one is installed or removed.
func (p interpreter) packages() string { return text.Hash(inSitePackages(p.Prefix, "*-info")...) }

// replace makes the stand-in ready, and returns some variables by which it is found in place of this Python.
func (p interpreter) replace(script []byte, env []string) (_ []string, err error) {
	bin := filepath.Dir(p.standIn)
	if p.needsOverlay {
		site := filepath.Join(bin, "..", "lib", "python"+p.Version, "site-packages")
		settings := "home = " + filepath.Dir(p.Program) + "\ninclude-system-site-packages = true\n"
		err = errors.Join(os.MkdirAll(site, 0o700), os.MkdirAll(bin, 0o700), os.Symlink(p.Program, p.standIn),
			os.WriteFile(filepath.Join(bin, "..", "pyvenv.cfg"), []byte(settings), 0o600),
			os.WriteFile(filepath.Join(site, "agentsync_relocate.py"), script, 0o600),
			os.WriteFile(filepath.Join(site, "agentsync.pth"), []byte("import agentsync_relocate\n"), 0o600))
	}
	for i, pair := range env {
		path, isPath := strings.CutPrefix(pair, "PATH=")
		if isPath && p.standIn != "" && !filepath.IsAbs(p.name) && !slices.Contains(filepath.SplitList(path), bin) {
			env[i] = "PATH=" + bin + string(os.PathListSeparator) + path
		}
	}
	return env, err
}
