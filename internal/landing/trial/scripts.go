package trial

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
)

// scripts are the tracked files of commands that a check's command leads to. Their paths are moved as its own are.
type scripts struct {
	names []string
	// text has the command, and the commands in every version of those files that the trial may run.
	text string
	// shell has those of the texts that are a shell's, and tasks the others.
	shell, tasks []string
	// hasPython says that there is Python code to test.
	hasPython bool
}

// taskFiles lists, for each file of tasks, the programs that read it without being told to.
var taskFiles = map[string]string{
	"Makefile": "make gmake MAKE", "makefile": "make gmake MAKE", "GNUmakefile": "make gmake MAKE",
	"justfile": "just", "Justfile": "just", ".justfile": "just", "Taskfile.yml": "task", "Taskfile.yaml": "task",
	"package.json": "npm pnpm yarn bun", "tox.ini": "tox",
}

var (
	shellFile    = regexp.MustCompile(`\.(sh|bash|zsh|mk)$`)
	shellShebang = regexp.MustCompile(`^#!.*\b(ba|da|k|z)?sh\b`)
	fileName     = regexp.MustCompile(`[\w.+-]+`)
)

// findScripts follows a command to the files that it names, and those to others.
// It goes by a file's last name, since a script may change its folder before it runs the next.
func (t *trial) findScripts(ctx context.Context, command string) (found scripts, err error) {
	files, err := t.store.Files(ctx, t.plan.TargetCommit)
	if err != nil {
		return found, err
	}
	for _, w := range checked(t.work) {
		files = append(files, w.changes...)
	}
	byWord := map[string][]snapshot.Change{}
	for _, file := range files {
		name := path.Base(file.Path)
		found.hasPython = found.hasPython || path.Ext(name) == ".py"
		mayBeScript := taskFiles[name] != "" || shellFile.MatchString(name) || path.Ext(name) == ""
		if mayBeScript && file.After.IsFile() || file.After.Mode == snapshot.ModeExecutable {
			for _, word := range append(strings.Fields(taskFiles[name]), name) {
				byWord[word] = append(byWord[word], file)
			}
		}
	}
	texts := []string{command}
	found.shell = []string{command}
	for i := 0; i < len(texts); i++ {
		for _, word := range fileName.FindAllString(texts[i], -1) {
			for _, file := range byWord[word] {
				content, err := t.store.Blob(file.After.ID)
				if err != nil {
					return found, err
				} else if commands := commandsOf(file.Path, string(content)); commands != "" {
					found.names, texts = model.Union(found.names, file.Path), model.Union(texts, commands)
					if taskFiles[path.Base(file.Path)] == "" && path.Ext(file.Path) != ".mk" {
						found.shell = model.Union(found.shell, commands)
					} else {
						found.tasks = model.Union(found.tasks, commands)
					}
				}
			}
			delete(byWord, word)
		}
	}
	found.text = strings.Join(texts, "\n")
	return found, nil
}

// commandsOf returns the start of a file that holds commands. Of a program in another language
// that is only the line that names its interpreter: a path in its code may be a route or test data.
func commandsOf(name, content string) string {
	if taskFiles[path.Base(name)] != "" || shellFile.MatchString(name) || shellShebang.MatchString(content) {
		return content
	} else if first, _, _ := strings.Cut(content, "\n"); strings.HasPrefix(first, "#!") {
		return first
	}
	return ""
}

// moveScripts moves the paths in the scripts of the scratch checkout.
func (s *scratch) moveScripts(ctx context.Context, checkout snapshot.Checkout) error {
	moved := map[string]string{}
	for _, name := range s.setup.scripts.names {
		if !checkout.Files[name].IsFile() {
			continue
		}
		content, err := os.ReadFile(filepath.Join(s.dir, name))
		if err != nil {
			return err
		}
		commands := commandsOf(name, string(content))
		if changed := s.moveCommands(commands); changed != commands {
			moved[name] = changed + string(content[len(commands):])
		}
	}
	for name, content := range moved {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return checkout.Overlook(ctx, slices.Collect(maps.Keys(moved)))
}

// moveCommands makes some lines of commands work on the scratch checkout.
func (s *scratch) moveCommands(lines string) string {
	var moved strings.Builder
	for line := range strings.Lines(lines) {
		if strings.HasPrefix(line, "#!") {
			line = quoteInterpreter(line, s.setup.commandMoves.text(line))
		} else if line = s.setup.commandMoves.command(line); s.setup.scripts.hasPython {
			line = keepSteering(line, s.steeringDir())
		}
		moved.WriteString(line)
	}
	return moved.String()
}
