package trial

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// includeFile lists, in the syntax of .gitignore, the ignored files that a new work tree needs.
const includeFile = ".worktreeinclude"

// dependencyNames matches what package managers install into a checkout.
var dependencyNames = regexp.MustCompile(
	`(^|/)(node_modules|bower_components|vendor|deps|Pods|__pypackages__|\.bundle|\.yarn/(cache|unplugged)|\.pnp\.[\w.]+)$`)

// buildCaches matches the build output that tools keep among the dependencies, and Yarn's archives of local packages.
var buildCaches = regexp.MustCompile(`(^|/)(node_modules/\.(cache|tmp|vite|vite-temp|vitest)|\.yarn/cache/[^/]+-file-\w+-\w+\.zip)$`)

// manifests matches the files that say which dependencies a project has.
var manifests = regexp.MustCompile(`(^|/)(package\.json|npm-shrinkwrap\.json|[^/]*[.-]lockb?(\.\w+)?|pyproject\.toml|setup\.(py|cfg)|` +
	`[^/]*requirements[^/]*\.txt|requirements/[^/]*|Pipfile|Gemfile|composer\.json|mix\.exs|Podfile|go\.(mod|sum))$`)

// isDependency reports whether an untracked file or folder of a work tree was installed, and not built.
func isDependency(root, name string) bool {
	return dependencyNames.MatchString(name) || isPythonEnvironment(filepath.Join(root, name))
}

func isPythonEnvironment(dir string) bool {
	return git.Exists(filepath.Join(dir, "pyvenv.cfg")) || git.Exists(filepath.Join(dir, "conda-meta"))
}

// findUntracked lists what a check needs of a checkout besides its tracked files:
// the dependencies that are installed there, and the files that .worktreeinclude names.
func findUntracked(ctx context.Context, place git.Place) (dependencies, included []string, err error) {
	output, err := place.Git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, nil, err
	}
	for _, name := range git.Fields(output) {
		if name = path.Clean(name); isDependency(place.Root, name) {
			dependencies = append(dependencies, name)
		}
	}
	if !git.Exists(place.Abs(includeFile)) {
		return dependencies, nil, nil
	}
	if output, err = place.Git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+includeFile); err != nil {
		return nil, nil, err
	}
	// A trailing slash marks a repository or a work tree that is nested in this one.
	named := slices.DeleteFunc(git.Fields(output), func(name string) bool { return strings.HasSuffix(name, "/") })
	included, err = place.Runner().Ignored(ctx, named)
	return dependencies, included, err
}

// installsPackages matches a command that would change the Python environment in use.
var installsPackages = regexp.MustCompile(`\b(pip3?|uv|poetry|pdm|flit|conda|mamba|setup\.py)\b[^;&|]*\b(install|sync|develop|run)\b`)

// pythonEnvironments lists the virtual and conda environments that some variables or words of commands put to use.
func pythonEnvironments(env, words []string) (dirs []string) {
	for _, pair := range env {
		switch name, value, _ := strings.Cut(pair, "="); strings.ToUpper(name) {
		case "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CONDA_PREFIX":
			dirs = append(dirs, value)
		case "PATH":
			for _, dir := range filepath.SplitList(value) {
				if filepath.Base(dir) != "condabin" { // it is there whichever environment is active
					dirs = append(dirs, filepath.Dir(dir))
				}
			}
		}
	}
	for _, word := range model.Filter(words, filepath.IsAbs) { // the environment, its bin folder, or a program in that
		dirs = append(dirs, filepath.Clean(word), filepath.Dir(word), filepath.Dir(filepath.Dir(word)))
	}
	return slices.DeleteFunc(model.Union(nil, dirs...), func(dir string) bool { return !filepath.IsAbs(dir) || !isPythonEnvironment(dir) })
}

// inSitePackages lists the files of a Python environment's site-packages that match a pattern.
func inSitePackages(environment, pattern string) (files []string) {
	for _, site := range []string{"lib/*/site-packages/", "local/lib/*/*-packages/", "Lib/site-packages/"} {
		names, _ := fs.Glob(os.DirFS(environment), site+pattern) // it fails only on a bad pattern
		for _, name := range names {
			files = append(files, filepath.Join(environment, name))
		}
	}
	return files
}

// installedFrom reports whether a Python environment has a package from a checkout, and lists
// the files of those that were built there. Unlike an editable one, such a package is an old copy.
func installedFrom(environment string, checkouts relocation) (found bool, built []string) {
	for _, pattern := range []string{"*.pth", "*.egg-link", "*.dist-info/direct_url.json"} {
		for _, file := range inSitePackages(environment, pattern) {
			content, _ := os.ReadFile(file) // Python cannot read it either
			if checkouts.text(string(content)) == string(content) {
				continue
			}
			if found = true; filepath.Ext(file) != ".json" || strings.Contains(string(content), `"editable"`) {
				continue
			}
			built = append(built, filepath.Dir(file))
			record, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "RECORD"))
			for line := range strings.Lines(string(record)) {
				name, _, _ := strings.Cut(line, ",")
				built = append(built, filepath.Join(file, "..", "..", name))
			}
		}
	}
	return found, built
}
