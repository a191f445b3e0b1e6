package shell

import (
	"slices"
	"strings"
)

// option is a flag or variable of a run, or another condition that it ran under.
type option struct {
	name, value string
	effect      effect
}

// effect says how a pass may differ from a failure in an option, and still mend it.
type effect int

const (
	differs   effect = iota // both runs must have it, which is assumed of any that is not listed
	narrows                 // the pass may lack it
	widens                  // the pass may add it
	prepares                // either may lack it, but they may not disagree
	cosmetic                // it changes only the output or the speed
	changeDir               // its value is the folder to run in
)

// knownOptions lists options by the program that has them, with "" for all programs.
// One that ends in "=" takes a value, which may be the next word.
var knownOptions = map[string]map[effect]string{
	"": {
		cosmetic: `-v -vv -vvv -q -qq --verbose --quiet --silent --color --colors --no-color --pretty --no-progress --json
			--reporter= --output-format= --bail --fail-fast --failfast --no-fail-fast --runInBand --maxWorkers= --jobs= --no-cache
			--nocapture --show-output --run --watch --watchAll --ci --offline --locked --frozen --no-daemon --console= --stacktrace
			CI NO_COLOR FORCE_COLOR TERM COLUMNS RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE
			TMPDIR GOTMPDIR GOCACHE GOMODCACHE GOLANGCI_LINT_CACHE UV_CACHE_DIR XDG_CACHE_HOME CARGO_TARGET_DIR`,
		prepares:  "--fix --coverage --no-coverage --noEmit PATH PYTHONPATH",
		narrows:   "--testNamePattern= --testPathPattern= --grep= --tests=",
		widens:    "--all-targets --workspace",
		changeDir: "--directory= --cwd=",
	},
	"go": {
		cosmetic:  "-x -json -count= -failfast -timeout= -p= -parallel= -cover -coverprofile= -covermode= -coverpkg= -o= -buildvcs=",
		narrows:   "-run= -skip= -short",
		widens:    "-race -shuffle=",
		changeDir: "-C=",
	},
	"pytest": {
		cosmetic: `-x -s -l -ra -rA -rf -rs -r= -n= --exitfirst --maxfail= --tb= --capture= --showlocals --no-header --no-summary
			--disable-warnings --durations= --junitxml= --cov-report= --timeout= --ff --color=`,
		prepares: "--cov= --no-cov",
		narrows:  "-k= --ignore= --ignore-glob= --deselect= --lf --last-failed",
	},
	"unittest": {cosmetic: "-f -b", narrows: "-k="},
	"jest":     {cosmetic: "-i", narrows: "-t="},
	"vitest":   {narrows: "-t="},
	"cargo":    {cosmetic: "-j= --test-threads= --message-format= --color=", narrows: "--lib --test= --exact --skip="},
	"make":     {cosmetic: "-s -k -j= --no-print-directory", changeDir: "-C="},
	"npm":      {cosmetic: "-s", narrows: "-t=", differs: "--workspace=", changeDir: "--prefix= -C="},
	"pnpm":     {cosmetic: "-s", narrows: "-t=", changeDir: "--dir= -C="},

	launcher: {
		cosmetic:  "-y --yes --no-install --no-sync --cache-dir= -s= -k=",
		prepares:  "python --project= -n= --name= --prefix= --from= --index=",
		widens:    "--with= --with-editable= --with-requirements= --extra= --all-extras --group= --dev",
		changeDir: "-C= --chdir=",
	},
}

// launcher stands in knownOptions for all launchers.
const launcher = "(launcher)"

// lookUp returns what is known of a program's option.
func lookUp(program, name string) (e effect, takesValue, known bool) {
	for _, owner := range []string{program, ""} {
		for e, list := range knownOptions[owner] {
			for word := range strings.FieldsSeq(list) {
				if listed, takesValue := strings.CutSuffix(word, "="); listed == name {
					return e, takesValue, true
				}
			}
		}
	}
	return differs, false, false
}

// readOption reads the flag or assignment that words start with, and returns the words after it.
// An unknown flag is taken to have a value, since that value must not pass for a target.
func readOption(program string, words []string, mayBeValue func(string) bool) (options []option, rest []string) {
	name, value, hasValue := strings.Cut(words[0], "=")
	effect, takesValue, known := lookUp(program, name)
	if !known && !hasValue && len(name) > 2 && name[0] == '-' && name[1] != '-' {
		if first, takesValue, known := lookUp(program, name[:2]); known && takesValue { // -j4
			return []option{{name[:2], name[2:], first}}, words[1:]
		} else if known && areCosmetic(program, name[1:]) { // -xvs
			return nil, words[1:]
		}
	}
	rest = words[1:]
	if !hasValue && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		inDoubt := !known || name == "-j" // make's may stand alone
		if inDoubt && mayBeValue(rest[0]) || !inDoubt && takesValue {
			value, rest = rest[0], rest[1:]
		}
	}
	return []option{{name, strings.Trim(value, `"'`), effect}}, rest
}

func areCosmetic(program, letters string) bool {
	return !strings.ContainsFunc(letters, func(letter rune) bool {
		effect, _, _ := lookUp(program, "-"+string(letter))
		return effect != cosmetic
	})
}

// optionsCover reports whether a run with the first options checks all that one with the second did.
func optionsCover(passed, failed []option) bool {
	for _, o := range passed {
		if o.effect != widens && o.effect != prepares && !slices.Contains(failed, o) {
			return false
		}
	}
	for _, o := range failed {
		isChanged := slices.ContainsFunc(passed, func(other option) bool { return other.name == o.name })
		if o.effect != narrows && (o.effect != prepares || isChanged) && !slices.Contains(passed, o) {
			return false
		}
	}
	return true
}
