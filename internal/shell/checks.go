package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Kind is what a check does.
type Kind string

// The kinds of check.
const (
	Test  Kind = "test"
	Lint  Kind = "lint"
	Build Kind = "build"
)

// Check is one program's run within a command line.
type Check struct {
	Kind Kind
	Name string // the words that name it: "go test", "npm run test:unit"
	// Hidden is true if the line can exit with 0 though this check failed.
	Hidden bool

	dir     string
	targets []string // what it was limited to, as paths from the root; dir if nothing
	options []option
	shown   shown
}

var (
	// kinds has the words that make a command a check, as its program, subcommand or task.
	kinds = map[string]Kind{
		"test": Test, "tests": Test, "pytest": Test, "unittest": Test, "jest": Test, "vitest": Test, "rspec": Test,
		"phpunit": Test, "ctest": Test, "tox": Test, "nextest": Test, "mocha": Test, "gotestsum": Test,
		"lint": Lint, "vet": Lint, "clippy": Lint, "eslint": Lint, "ruff": Lint, "mypy": Lint, "flake8": Lint,
		"check": Lint, "typecheck": Lint, "rubocop": Lint, "pyright": Lint, "staticcheck": Lint,
		"build": Build, "compile": Build, "tsc": Build,
	}
	// otherTests name tests that stand beside the main ones, and so cannot be taken to run those.
	otherTests = strings.Fields("e2e integration smoke verify")
	// runners are followed by the name of what they run.
	runners = strings.Fields(`go cargo npm pnpm yarn bun deno make just task mise rake gradle gradlew mvn dotnet
		swift mix bazel python manage.py playwright uv poetry run`)
	taskRunners = strings.Fields("make just task mise rake")
	// searchers find their work in the folders below, so that a run can cover one in another folder.
	searchers = strings.Fields("go pytest ruff flake8 golangci-lint staticcheck")
	// inquiries make a check's program answer a question and check nothing.
	inquiries = strings.Fields("--help --version --collect-only --co --list --listTests -list --dry-run --no-run")
)

// isOption picks out flags, numbers, variables and redirections.
func isOption(word string) bool {
	return word == "" || word[0] == '-' || word[0] >= '0' && word[0] <= '9' || strings.ContainsAny(word, "=<>")
}

func checkOf(c command, at state) (Check, bool) {
	if c.words[0] == "test" { // the shell's own
		return Check{}, false
	}
	if strings.HasPrefix(c.words[0], "/tmp/") && strings.Count(c.words[0], "/") == 2 {
		return Check{}, false // a program that was built to be tried, such as /tmp/shop-test
	}
	words, options := unwrap(c.words)
	if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(inquiries, word) }) {
		return Check{}, false
	}
	check := Check{Hidden: c.hidden, shown: c.shown, dir: at.Dir}
	operands, own := check.readWords(slices.Concat(c.vars, words))
	if check.Kind == "" {
		return Check{}, false
	}
	if at.Stashed {
		own = append(own, option{name: "git stash", effect: narrows})
	}
	if at.revision != "" {
		own = append(own, option{"git switch", at.revision, narrows})
	}
	for _, o := range slices.Concat(options, own) {
		if o.effect == changeDir {
			check.dir = resolve(check.dir, o.value)
		} else if o.effect != cosmetic {
			check.options = append(check.options, o)
		}
	}
	if len(operands) == 0 {
		operands = []string{"."}
	}
	for _, operand := range operands {
		check.targets = append(check.targets, resolve(check.dir, operand))
	}
	return check, true
}

// readWords sets the check's name and kind, and returns the rest of its words. Kind stays empty if they are no check.
func (c *Check) readWords(words []string) (operands []string, options []option) {
	mayBeValue := func(word string) bool { return c.Kind != "" || kindOf(word) == "" && !slices.Contains(runners, word) }
	for len(words) > 0 {
		word := words[0]
		if word != "--" && (strings.HasPrefix(word, "-") || isAssignment(word)) {
			var read []option
			read, words = readOption(c.program(), words, mayBeValue)
			options = append(options, read...)
			continue
		}
		switch words = words[1:]; {
		case word == "--", word == "", c.Kind == "" && isOption(word):
		case c.Name != "" && (word == "run" || word == "discover"): // what the program does anyway
		case c.Kind == "":
			if c.Name, c.Kind = strings.TrimSpace(c.Name+" "+word), kindOf(word); c.Kind == "" && !slices.Contains(runners, path.Base(word)) {
				return nil, nil
			}
		case c.Name == "ruff" && (word == "check" || word == "format"), c.program() == "make": // a subcommand, or another goal
			c.Name += " " + word
		default:
			operands = append(operands, word)
		}
	}
	return operands, options
}

func isAssignment(word string) bool {
	name, _, hasValue := strings.Cut(word, "=")
	return hasValue && !strings.ContainsAny(name, "/.[")
}

func kindOf(word string) Kind {
	for _, part := range strings.FieldsFunc(path.Base(word), func(r rune) bool { return strings.ContainsRune(":-_.", r) }) {
		if kind, known := kinds[part]; known {
			return kind
		} else if slices.Contains(otherTests, part) {
			return Test
		}
	}
	return ""
}

// Covers reports whether a pass of c shows that an earlier failure of the other is mended. That
// takes the same check or a wider one, in the same place. It is false when in doubt.
func (c Check) Covers(failed Check) bool {
	isSameTool := c.program() == failed.program() && !c.isTask()
	isSameCheck := c.Name == failed.Name || c.Kind == Test && failed.Kind == Build && isSameTool
	if !isSameCheck && !c.wraps(failed) || c.dir != failed.dir && (!isSameTool || !slices.Contains(searchers, c.program())) {
		return false
	}
	isMissed := func(target string) bool {
		return !slices.ContainsFunc(c.targets, func(own string) bool { return c.reaches(own, target) })
	}
	return !slices.ContainsFunc(failed.targets, isMissed) && optionsCover(c.options, failed.options)
}

// reaches reports whether one of the check's own targets includes another.
func (c Check) reaches(own, target string) bool {
	folder, isTree := strings.CutSuffix(own, "/...")
	if !isTree && (c.program() == "go" || c.program() == "staticcheck") { // a package is one folder
		return own == target
	}
	return within(strings.TrimSuffix(target, "/..."), folder)
}

func (c Check) program() string {
	program, _, _ := strings.Cut(c.Name, " ")
	return path.Base(program)
}

func (c Check) isTask() bool {
	return slices.Contains(taskRunners, c.program()) || slices.Contains(scriptRunners, c.program())
}

// wraps reports whether c is a project's main task of a kind, such as `make test`, which is likely to run
// the other check. One task is not taken to run another, nor one language's tool another's.
func (c Check) wraps(other Check) bool {
	_, task, _ := strings.Cut(c.Name, " ")
	if kinds[task] != other.Kind || other.isTask() {
		return false
	}
	return slices.Contains(taskRunners, c.program()) || c.isTask() && slices.Contains(nodeTools, other.program())
}

var failure = regexp.MustCompile(`(?m)^(--- FAIL|FAIL\b|FAILED\b|panic: |error(\[E\d+\])?: ` +
	`|npm (ERR!|error) |make(\[\d+\])?: \*\*\*)` +
	`|\b[1-9]\d* (failed|failing)\b|^[1-9]\d* issues?:|ERROR task failed|: error TS\d+`)

// signs has a word of each alternative of failure.
var signs = []string{"FAIL", "fail", "panic", "error", "ERR", "***", "issue"}

// Trouble shortens an output that is over a limit to its lines from the first
// sign of trouble, less those of tests that passed.
func Trouble(output string, limit int) string {
	if len(output) <= limit {
		return output
	}
	output = passing.ReplaceAllString(output, "")
	if at := trouble.FindStringIndex(output); at != nil {
		return output[strings.LastIndex(output[:at[0]], "\n")+1:]
	}
	return output
}

var passing = regexp.MustCompile(`(?m)^\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|SKIP)|ok\s|PASS\b|✓|\S+ PASSED).*\n`)

var trouble = regexp.MustCompile(`FAIL|[Ee]rror\b|panic|\.\w+:\d+:`)

// FailedUnseen reports whether the output shows that a check failed, for a line
// whose exit status was not seen, or was hidden as by a pipe through tail.
func FailedUnseen(line, output string) bool {
	// This runs on every command of every transcript, so the cheap tests come first.
	hasSign := slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
	return hasSign && len(Parse(line).Checks) > 0 && failure.MatchString(output)
}
