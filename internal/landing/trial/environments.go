package trial

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// A check may reach a Python environment by a path that it works out as it runs, and so get the real one and no copy.
// Variables steer such a Python, but a script can drop those. So the real environments that point
// into a checkout are looked for beforehand, and after a run both they and its pass are examined.

// environmentHomes are the folders in which managers keep environments.
const environmentHomes = `~/.virtualenvs $WORKON_HOME/ ~/.venvs ~/venvs ~/.local/share/virtualenvs ~/.cache/pypoetry/virtualenvs
	~/Library/Caches/pypoetry/virtualenvs ~/.pyenv/versions $PYENV_ROOT/versions $MAMBA_ROOT_PREFIX/envs ~/.conda/envs
	~/.asdf/installs/python ~/.local/share/mise/installs/python`

// findEditable lists the environments outside the checkouts that have a package from one.
// It looks in the usual places, and in the folders that some words name.
func findEditable(words []string, variables map[string]string, checkouts relocation) []string {
	registered, _ := os.ReadFile(variables["~/"] + ".conda/environments.txt") // most have no conda
	found := strings.Split(strings.ReplaceAll(string(registered), "\r", ""), "\n")
	for _, home := range model.Union(wordsIn(environmentHomes, variables), words...) {
		if !filepath.IsAbs(home) {
			continue
		}
		entries, _ := os.ReadDir(home) // most words name no folder
		for _, entry := range model.Filter(entries, os.DirEntry.IsDir) {
			found = append(found, filepath.Join(home, entry.Name()))
		}
	}
	return model.Filter(model.Union(nil, found...), func(dir string) bool {
		if !filepath.IsAbs(dir) || !git.Exists(filepath.Join(dir, "bin", "python")) {
			return false
		}
		_, inCheckout := checkouts.path(dir)
		isEditable, _ := installedFrom(dir, checkouts)
		return isEditable && !inCheckout
	})
}

// keyedByFolder has, for each manager that gives a folder an environment of its own, the command that names it.
var keyedByFolder = map[string]string{"poetry": "poetry env info --path", "pipenv": "pipenv --quiet --venv"}

// activateManaged returns the check's variables with the caller's environment active, where a manager
// would otherwise make an empty one for the scratch checkout.
func (s *scratch) activateManaged(ctx context.Context, words []string) []string {
	env := s.options.Env
	manager := slices.IndexFunc(words, func(word string) bool { return keyedByFolder[word] != "" })
	isActive := slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "VIRTUAL_ENV=") })
	if manager < 0 || isActive {
		return env
	}
	for _, place := range s.homes {
		answer := s.ask(ctx, place.Root, keyedByFolder[words[manager]])
		if dir := strings.TrimSpace(string(answer)); filepath.IsAbs(dir) && isPythonEnvironment(dir) {
			return append(slices.Clip(env), "VIRTUAL_ENV="+dir)
		}
	}
	return env
}

// ask runs a line of shell with the check's variables. A program that fails has no answer.
func (s *scratch) ask(ctx context.Context, dir, line string, arguments ...string) []byte {
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", line}, arguments...)...)
	cmd.Dir, cmd.Env = dir, s.options.Env
	answer, _ := cmd.Output()
	return answer
}

// repoint leads a real environment back to the caller's checkout, if the check has installed the scratch checkout into it.
func (s *scratch) repoint() (failures error) {
	prefixes := slices.Clone(s.setup.editable)
	for _, python := range s.setup.interpreters {
		prefixes = model.Union(prefixes, python.Prefix)
	}
	back := relocation{{s.dir, s.plan.Root}}
	for _, prefix := range prefixes {
		for _, pattern := range []string{"*.pth", "*.egg-link", "_*editable*.py", "*.dist-info/direct_url.json"} {
			for _, file := range inSitePackages(prefix, pattern) {
				content, _ := os.ReadFile(file) // Python cannot read it either
				if mended := back.text(string(content)); mended != string(content) {
					failures = errors.Join(failures, os.WriteFile(file, []byte(mended), 0o644))
				}
			}
		}
	}
	return failures
}
