package sessions

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/shell"
)

const largestScript = 1 << 20

var (
	interpreter = regexp.MustCompile(`^(python[\d.]*|pypy3?|py|uv|node|deno|bun|tsx|ts-node|ruby|perl|php|rscript|lua|go|(ba|z|da)?sh|source|pwsh)$`)
	scriptName  = regexp.MustCompile(`^[^\s*?]+\.(py|[cm]?[jt]s|rb|pl|php|R|lua|go|sh|ps1)$`)
	// recipes has the file that tells a tool what to run or build.
	recipes = map[string]string{
		"make": "Makefile", "just": "justfile", "go": "go.mod", "cargo": "Cargo.toml",
		"npm": "package.json", "pnpm": "package.json", "yarn": "package.json", "bun": "package.json",
	}

	// climbs matches the ways in which code gets a path outside its folder. Without one, it can only write the path out.
	climbs = regexp.MustCompile(`(?i)(^|[^.])\.\.([^.]|$)|pardir|dirname|\.parents?\b|\.dir\(|home|expanduser|environ|getenv|\benv[.\[{]|\$\{?\w+_(dir|path|root)`)

	identifier = regexp.MustCompile(`\b[A-Z][A-Z0-9_]+\b`)
	nonWord    = regexp.MustCompile(`[^\pL\pN]+`)
)

// program returns the work trees that a call's code names, in the line or in its scripts.
// That also covers a call whose output is not recorded, or is no quote.
func (r *reach) program(call shell.Call, line string) (sources []string) {
	isInterpreter := func(word string) bool { return interpreter.MatchString(filepath.Base(word)) }
	scripts := model.Filter([]string{call.Typed}, scriptName.MatchString)
	launchesOne := isLauncher(call) && slices.ContainsFunc(call.Args, isInterpreter)
	interprets := isInterpreter(call.Program) || strings.HasPrefix(call.Typed, ".") || launchesOne
	if interprets {
		scripts = append(scripts, model.Filter(call.Args, scriptName.MatchString)...)
	}
	if recipe, known := recipes[call.Program]; known {
		scripts = append(scripts, recipe)
	}
	if !interprets && len(scripts) == 0 && !slices.Contains(call.Args, "") {
		return nil
	}
	for _, script := range scripts {
		if time.Since(r.at) > model.Recent { // an older session is in doubt anyway
			break
		}
		sources = append(sources, r.script(script, call.Dir, line, true)...)
	}
	return append(sources, r.code(line, call.Dir)...)
}

func isLauncher(call shell.Call) bool {
	return slices.Contains(call.Args, "run") || slices.Contains(call.Args, "exec") || call.Program == "npx" || call.Program == "uvx"
}

// script is code for a file that a line runs. If that is the outer one, so it is for the scripts that it names.
func (r *reach) script(name, dir, line string, isOuter bool) []string {
	path := r.absolute(name, dir)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestScript {
		return nil
	}
	code, _ := os.ReadFile(path) // after a failure, the agent could not run it either
	sources := r.code(string(code)+"\n"+line, dir)
	for _, root := range r.text(string(code), dir) {
		sources = append(sources, r.besides(dir, root)...)
	}
	for word := range strings.FieldsFuncSeq(string(code), endsPath) {
		if isOuter && filepath.Ext(word) != "" && scriptName.MatchString(word) {
			sources = append(sources, r.script(word, dir, line, false)...)
		}
	}
	return sources
}

// code returns the other work trees that a program names, by their folder or by a variable that holds their path.
func (r *reach) code(code, dir string) (sources []string) {
	for _, name := range identifier.FindAllString(code, -1) {
		if name != "PWD" && name != "OLDPWD" && name != "HOME" { // the node's own say nothing of the session's
			sources = append(sources, r.besides(dir, r.holder(os.Getenv(name)))...)
		}
	}
	if !climbs.MatchString(code) {
		return sources
	}
	words := asWords(code)
	isNamed := func(root string) bool { return strings.Contains(words, asWords(filepath.Base(root))) }
	return append(sources, r.besides(dir, append(r.around(dir, isNamed), r.neighbours(dir, isNamed)...)...)...)
}

func asWords(text string) string { return nonWord.ReplaceAllString(" "+strings.ToLower(text)+" ", " ") }

// neighbours returns the work trees that pass a test, in the home or in a folder above dir. The node may never have met them.
func (r *reach) neighbours(dir string, test func(root string) bool) (roots []string) {
	folders := slices.Clone(r.walker.list(r.walker.home).folders)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, r.walker.list(filepath.Dir(dir)).folders...)
	}
	return model.Filter(folders, func(folder string) bool { return test(folder) && r.walker.list(folder).isRoot })
}

// besides turns work trees that may have been read from dir into sources, which count only if they are sealed.
func (r *reach) besides(dir string, roots ...string) (sources []string) {
	for _, root := range roots {
		if root != "" && !safewrite.Within(root, dir) {
			sources = append(sources, search{folder: root}.source())
		}
	}
	return sources
}
