package trial

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/safewrite"
)

// isolatingFlags matches Python's -I or -E, up to what it is to run. A compiler has flags of those names too.
const isolatingFlags = ` +(-\w+ +)*-[A-Za-z]*[IE]([A-Za-z]*[mc] |[A-Za-z]* +(-\w+ +)*(-[mc]? |\S+\.py\b))`

var (
	choosesPython = regexp.MustCompile(`\b(pyenv|asdf|mise|conda|mamba|micromamba|workon|WORKON_HOME|poetry|pipenv)\b`)
	// computesPython matches a Python whose path is known only as the command runs.
	computesPython = regexp.MustCompile(`[$*)\x60]\S*(/bin/(py|activate)|` + isolatingFlags + `)`)
	isolatesPython = regexp.MustCompile(isolatingFlags)
	// replacesVariables matches a command that may take the folder of steerPython off PYTHONPATH.
	replacesVariables = regexp.MustCompile(`(^|[^${\w])PYTHONPATH *[:?=]|\bunset\b.*\bPYTHONPATH\b|\benv +-`)
	commentLine       = regexp.MustCompile(`(?m)^\s*#[^!].*$`)
)

// doubt says why a run that passed may have tested a real checkout's code, or is "".
// That takes a Python that is not a copy, started so that no variable steers it.
func (s *scratch) doubt() string {
	const advice = "; name the environment by its whole path, or activate it and run its python"
	if strayed, err := os.ReadFile(filepath.Join(s.steeringDir(), strayedFile)); err == nil {
		return fmt.Sprintf("the check passed, but it started a Python of %s that imports a real checkout's code%s", strayed, advice)
	} else if !s.setup.scripts.hasPython {
		return ""
	}
	commands := commentLine.ReplaceAllString(s.spelledOut(s.setup.scripts.text), "")
	isUnsteered := slices.ContainsFunc(strings.Split(commands, "\n"), func(line string) bool {
		return isolatesPython.MatchString(line) || replacesVariables.MatchString(line) && !strings.Contains(line, s.steeringDir())
	})
	wasSteered := git.Exists(filepath.Join(s.steeringDir(), importedFile))
	if environment := s.uncopied(commands); environment != "" && (isUnsteered || !wasSteered) {
		return fmt.Sprintf("the check passed, but it may have used %s, which imports a real checkout's code%s", environment, advice)
	} else if isUnsteered && computesPython.MatchString(commands) {
		return "the check passed, but it works out which Python to run as it goes, and that may import a real checkout's code" + advice
	}
	return ""
}

// uncopied returns a real environment that has a package from a checkout and that some commands may reach, or "".
func (s *scratch) uncopied(commands string) string {
	for _, dir := range pythonEnvironments(nil, wordsIn(commands, folderVariables(s.options.Env))) {
		if found, _ := installedFrom(dir, s.setup.moves); found && !safewrite.Within(filepath.Dir(s.dir), dir) {
			return dir
		}
	}
	isActive := s.movedVariables()["VIRTUAL_ENV"] != ""
	chooses := slices.ContainsFunc(choosesPython.FindAllString(commands, -1), func(manager string) bool {
		return keyedByFolder[manager] == "" || !isActive
	})
	for _, dir := range s.setup.editable {
		isNamed := slices.Contains(fileName.FindAllString(commands, -1), filepath.Base(filepath.Dir(dir)))
		if chooses || isNamed || computesPython.MatchString(commands) {
			return dir
		}
	}
	return ""
}
