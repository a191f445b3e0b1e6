package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// launchers only find or prepare the program that follows them. Each has its options that take a value.
var launchers = map[string]string{
	"env": "-u -C --chdir", "time": "", "timeout": "-s -k", "nice": "-n", "sudo": "-u", "command": "", "exec": "", "xvfb-run": "", "cross-env": "",

	"python -m": "", "coverage run -m": "", "uvx": uvOptions, "uv run": uvOptions, "uv tool run": uvOptions, "pipx run": "--spec",
	"poetry run": "", "pipenv run": "", "pdm run": "", "hatch run": "", "rye run": "", "pixi run": "-e --environment",
	"conda run": condaOptions, "mamba run": condaOptions, "micromamba run": condaOptions,

	"npx": "-p --package", "bunx": "-p --package", "bun x": "", "npm exec": "-p --package",
	"pnpm exec": "", "pnpm dlx": "", "yarn exec": "", "yarn dlx": "",

	"bundle exec": "", "go tool": "", "mise exec": "", "direnv exec .": "",
}

const (
	uvOptions    = "--with --with-editable --with-requirements --from --extra --group --python -p --env-file --index --cache-dir --project --directory --package"
	condaOptions = "-n --name -p --prefix"
)

var (
	python        = regexp.MustCompile(`^(python[\d.]*|pypy3?|py)$`)
	pythonVersion = regexp.MustCompile(`python\d\.\d+$`)
	// scriptRunners run a package's scripts by name. All but npm also run its dependencies' programs that way.
	scriptRunners = strings.Fields("npm pnpm yarn bun")
	nodeTools     = strings.Fields("jest vitest mocha eslint tsc")
)

// unwrap returns a command without its launchers, and with its program's plain name. So
// `uv run python -m pytest x` and `.venv/bin/pytest x` both become `pytest x`. The options are the launchers'.
func unwrap(words []string) (_ []string, options []option) {
	for len(words) > 0 {
		if version := pythonVersion.FindString(words[0]); version != "" {
			options = append(options, launcherOption("python="+version))
		}
		words = slices.Concat([]string{programName(words[0])}, words[1:])
		launched, own, isLauncher := afterLauncher(words)
		if !isLauncher {
			break
		}
		words, options = launched, append(options, own...)
	}
	if len(words) > 2 && slices.Contains(scriptRunners, words[0]) && words[1] == "run" && (words[0] != "bun" || words[2] != "test") {
		return slices.Delete(words, 1, 2), options // but `bun test` is bun's own runner, and not the script
	}
	return words, options
}

func afterLauncher(words []string) (launched []string, options []option, isLauncher bool) {
	if len(words) > 1 && slices.Contains(scriptRunners, words[0]) && slices.Contains(nodeTools, words[1]) {
		return words[1:], nil, true
	}
	if module := slices.Index(words, "-m"); words[0] == "python" && module > 1 && !slices.ContainsFunc(words[1:module], isPythonFile) {
		words = slices.Delete(words, 1, module) // the interpreter's own options
	}
	for length := min(len(words), 3); length > 0; length-- {
		withValue, known := launchers[strings.Join(words[:length], " ")]
		if !known {
			continue
		}
		for launched = words[length:]; len(launched) > 0 && isOption(launched[0]); launched = launched[1:] {
			word := launched[0]
			if len(launched) > 1 && slices.Contains(strings.Fields(withValue), word) {
				launched = launched[1:]
				word += "=" + launched[0]
			}
			if strings.ContainsAny(word, "-=") { // and not a time limit
				options = append(options, launcherOption(word))
			}
		}
		return launched, options, true
	}
	return nil, nil, false
}

func launcherOption(word string) option {
	name, value, _ := strings.Cut(word, "=")
	effect, _, _ := lookUp(launcher, name)
	return option{name, strings.Trim(value, `"'`), effect}
}

func isPythonFile(word string) bool { return strings.HasSuffix(word, ".py") }

// programName drops what differs between two installations of a program: its folder, version and extension.
func programName(word string) string {
	dir, name := path.Split(strings.ReplaceAll(word, `\`, "/"))
	name, _, _ = strings.Cut(strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd"), "@")
	switch {
	case python.MatchString(name):
		return "python"
	case dir != "" && !slices.Contains([]string{"bin", ".bin", "Scripts"}, path.Base(dir)):
		return word // a project's own script
	case name == "py.test":
		return "pytest"
	}
	return name
}

var shells = strings.Fields("sh bash zsh dash ash ksh mksh csh tcsh yash rbash fish")

// InlineScript returns the script that some words hand to a shell, as `bash -euo pipefail -c SCRIPT` and `eval SCRIPT` do.
func InlineScript(words []string) (script string, found bool) {
	if len(words) > 1 && words[0] == "eval" {
		return strings.Join(words[1:], " "), true
	} else if len(words) == 0 || !slices.Contains(shells, programName(words[0])) {
		return "", false
	}
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case strings.HasPrefix(word, "--"):
		case strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+"):
			if found = found || strings.Contains(word, "c"); strings.ContainsAny(word, "oO") {
				i++
			}
		default:
			return word, found
		}
	}
	return "", false
}

// carriesHiddenStatus reports whether a program such as docker or ssh is given a script that hides a status.
func carriesHiddenStatus(words []string) bool {
	for i := 1; i < len(words); i++ {
		script, found := InlineScript(words[i:])
		if words[0] == "ssh" && i == len(words)-1 {
			script, found = words[i], true
		}
		if found && Parse(script).HidesStatus() {
			return true
		}
	}
	return false
}

// interpreters take a script's name, as runners take a task's.
var interpreters = strings.Fields("node ruby perl php sh bash zsh")

// taskOf names the task or script that a command runs, such as "make docs" or "./deploy.sh". It is "" for any other program.
func taskOf(words []string) string {
	if words, _ = unwrap(words); len(words) == 0 {
		return ""
	} else if strings.HasPrefix(words[0], "./") || strings.HasSuffix(words[0], ".sh") {
		return words[0]
	} else if !slices.Contains(runners, words[0]) && !slices.Contains(interpreters, words[0]) {
		return ""
	}
	for _, word := range words[1:] {
		if word == "-c" || word == "-e" || word == "-" || word == "--version" { // code that is typed in has no name
			return ""
		} else if !isOption(word) {
			return words[0] + " " + word
		}
	}
	return words[0]
}
