package install

import (
	"errors"
	"slices"
	"strings"

	"agentsync/adapters"
)

var errNameTaken = errors.New("a file of your own has this name; move it, and add its lines to ours afterwards")

func addFile(text, content string) (string, error) {
	if !isBlank(text) && !mentionsUs(text) {
		return "", errNameTaken
	}
	return content, nil
}

func removeFile(text string) string {
	if mentionsUs(text) {
		return ""
	}
	return text
}

// addScript changes only our command in a script that is there. An agent may
// allow one script for each event, which the user then has to share with us.
func addScript(text, content string) (string, error) {
	if isBlank(text) {
		return content, nil
	}
	have, want := slices.Collect(strings.Lines(text)), slices.Collect(strings.Lines(content))
	old, current := slices.IndexFunc(have, isOurCommand), slices.IndexFunc(want, isOurCommand)
	if old < 0 || current < 0 {
		return "", errNameTaken
	}
	have[old] = want[current]
	return strings.Join(have, ""), nil
}

// removeScript keeps any lines that the user added, and their interpreter.
func removeScript(text, content string) string {
	lines := slices.Collect(strings.Lines(text))
	if !slices.ContainsFunc(lines, isOurCommand) {
		return text
	}
	written := slices.Collect(strings.Lines(content))
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return isOurCommand(line) || slices.Contains(written, line) && !strings.HasPrefix(line, "#!")
	})
	if len(lines) == 1 && strings.HasPrefix(lines[0], "#!") {
		return ""
	}
	return strings.Join(lines, "")
}

func isOurCommand(line string) bool {
	_, ours := adapters.CommandArguments(strings.TrimSpace(line))
	return ours
}
