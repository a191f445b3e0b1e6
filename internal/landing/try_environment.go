package landing

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/landing/trial"
	"agentsync/internal/model"
	"agentsync/internal/team/privacy"
)

// A saved check runs with the variables of the terminal that saved it. No pattern
// knows every secret, so a value is written to disk only if it is plainly none.
// The node keeps the others in memory, and on disk their names.
var (
	// ofOneTerminal matches the names that describe a window or a shell, and are dropped.
	ofOneTerminal = regexp.MustCompile(`^(_|PWD|OLDPWD|SHLVL|PS\d|LS_?COLORS|WINDOWID|STY|SSH_(TTY|CLIENT|CONNECTION)|` +
		`(PROMPT|TMUX|XDG_SESSION_|TERM_|ITERM|VSCODE_|KITTY_|WEZTERM_|WT_|BASH_FUNC_|DIRENV_|HIST|LESS|__).*)$`)
	settingName = regexp.MustCompile(`^(USER(NAME)?|LOGNAME|HOSTNAME|SHELL|EDITOR|VISUAL|PAGER|DISPLAY|(COLOR)?TERM|TZ|LANG(UAGE)?|` +
		`LC_\w+|CC|CXX|OS|PATHEXT|GO(OS|ARCH|TOOLCHAIN|EXPERIMENT|DEBUG|PRIVATE|NOSUMDB|SUMDB)|\w*FLAGS|` +
		`\w+_(ENV|MODE|LEVEL|PROFILE|REGION|HOST|PORT|VERSION|TOOLCHAIN|SETTINGS_MODULE))$`)
	// doubtfulName is wider than the names whose values a trial masks, since a wrong match here hides no output.
	doubtfulName = regexp.MustCompile(`(?i)pass|pw|secret|token|key|cred|auth|pin|code|salt|sign|cookie|session|hook`)
	// plainValue matches a switch, a small number, or an address with no user and a short path.
	plainValue = regexp.MustCompile(`^(|(?i:true|false|yes|no|on|off)|\d{1,3}|[a-z0-9]+://[a-z0-9.-]+(:\d+)?(/[a-z_]{0,16})?)$`)
	folderName = regexp.MustCompile(`(PATH|DIRS?|HOME|ROOT|PREFIX|CACHE)$`)
)

func isPlainlyNoSecret(name, value string) bool {
	if filepath.IsAbs(value) && git.Exists(value) {
		return true
	}
	isRelative := func(dir string) bool { return dir != "" && dir != "." && !filepath.IsAbs(dir) }
	isPlain := settingName.MatchString(name) || plainValue.MatchString(value) ||
		folderName.MatchString(name) && !slices.ContainsFunc(filepath.SplitList(value), isRelative)
	pair := name + "=" + value
	return isPlain && !doubtfulName.MatchString(name) && privacy.Redact(pair, nil) == pair
}

// splitEnvironment puts into a check what may be stored of some variables, and returns the rest.
func splitEnvironment(check *model.CheckSettings, env []string) (withheld []string) {
	check.Env, check.Withheld = nil, nil
	for _, pair := range slices.Sorted(slices.Values(env)) {
		switch name, value, _ := strings.Cut(pair, "="); {
		case name == "" || ofOneTerminal.MatchString(name):
		case strings.EqualFold(name, "PATH"):
			check.SearchPath = value
		case isPlainlyNoSecret(name, value):
			check.Env = append(check.Env, pair)
		default:
			check.Withheld, withheld = append(check.Withheld, name), append(withheld, pair)
		}
	}
	return withheld
}

// hold keeps in memory the values of a project's withheld variables. Those that it has stay, unless it is to start over.
func (s *savedChecks) hold(project string, env []string, startOver bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if startOver || s.withheld[project] == nil {
		s.withheld[project] = map[string]string{}
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if _, held := s.withheld[project][name]; !held {
			s.withheld[project][name] = value
		}
	}
}

// hasEnvironment is false for a check of the first format, which has only its terminal's PATH.
func hasEnvironment(check model.CheckSettings) bool { return len(check.Env)+len(check.Withheld) > 0 }

// options returns what runs a project's saved check as the terminal that saved it did, as far as that is known.
func (s *savedChecks) options(project string, check model.CheckSettings) trial.Options {
	var base []string
	if !hasEnvironment(check) {
		base = os.Environ()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return trial.Options{Check: check}.AsSaved(check, base, func(name string) (string, bool) {
		value, held := s.withheld[project][name]
		return value, held
	})
}
