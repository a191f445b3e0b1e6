package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

const (
	mark = " # agentsync guard; `agentsync guard uninstall` removes this line\n"
	// aside is where a hook that is not a shell script moves to.
	aside   = ".before-agentsync"
	shebang = "#!/bin/sh\n"
	chain   = `if [ -x "$0` + aside + `" ]; then exec "$0` + aside + `" "$@"; fi` + mark
)

// PreCommit is a repository's pre-commit hook.
type PreCommit struct {
	Path string
	// Shared is for husky's hook, which a team commits: it finds agentsync on PATH.
	Shared bool
	// generated is the file that husky writes anew at each npm install, where earlier versions put the guard.
	generated string
	guard     *safewrite.Guard
}

// FindPreCommit locates the hook, following core.hooksPath as long as that stays in the repository.
func FindPreCommit(ctx context.Context, place git.Place, guard *safewrite.Guard) (PreCommit, error) {
	if !place.InGit() {
		return PreCommit{}, fmt.Errorf("%s is not in a git repository", place.Root)
	}
	output, err := place.Git(ctx, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return PreCommit{}, err
	}
	dir := filepath.FromSlash(strings.TrimSpace(output))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(place.Root, dir)
	}
	if dir = safewrite.Resolve(dir); !safewrite.Within(place.Root, dir) && !safewrite.Within(place.CommonDir, dir) {
		const remedy = "add `agentsync guard check` to its pre-commit yourself"
		return PreCommit{}, fmt.Errorf("core.hooksPath is %s, which other repositories may share; %s", dir, remedy)
	}
	hook := PreCommit{Path: filepath.Join(dir, "pre-commit"), Shared: filepath.Base(dir) == ".husky", guard: guard}
	if isHusky9 := filepath.Base(dir) == "_" && git.Exists(filepath.Join(dir, "h")); isHusky9 {
		hook.Path, hook.generated, hook.Shared = filepath.Join(filepath.Dir(dir), "pre-commit"), hook.Path, true
	}
	if target := safewrite.Resolve(hook.Path); hook.Shared && !safewrite.Within(place.Root, target) {
		return PreCommit{}, fmt.Errorf("%s is a link to %s, outside the repository", hook.Path, target)
	}
	return hook, nil
}

// Install makes the hook run the check first. A shell script gains one line,
// and so keeps its name, by which hook managers know it. Anything else moves
// aside and is called after the check.
func (h PreCommit) Install(goos, program string) error {
	if _, err := h.Uninstall(); err != nil {
		return err
	}
	quoted := text.ShellWord(filepath.ToSlash(program))
	check := fmt.Sprintf("if [ -x %[1]s ]; then %[1]s guard check || exit 1; fi%[2]s", quoted, mark)
	if h.Shared {
		check = "if command -v agentsync >/dev/null; then agentsync guard check || exit 1; fi" + mark
	}
	content, _ := os.ReadFile(h.Path) // one that cannot be read moves aside
	first, rest, _ := strings.Cut(string(content), "\n")
	stat := os.Lstat
	if h.generated != "" {
		stat = os.Stat // it is edited where a link leads
	}
	switch info, err := stat(h.Path); {
	case errors.Is(err, fs.ErrNotExist) && h.generated != "":
		return h.guard.WriteFile(h.Path, []byte(check), 0o644)
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case h.generated != "" && (!isShell(first) || rest == ""): // husky gives it to sh, whatever its mode and first line
		return h.guard.WriteFile(h.Path, []byte(check+string(content)), info.Mode().Perm())
	case (h.generated != "" || isRunnable(goos, info.Mode())) && isShell(first) && rest != "":
		return h.guard.WriteFile(h.Path, []byte(first+"\n"+check+rest), info.Mode().Perm())
	default:
		if _, err := os.Lstat(h.Path + aside); err == nil {
			return fmt.Errorf("%s is in the way", h.Path+aside)
		}
		if err := os.Rename(h.Path, h.Path+aside); err != nil {
			return err
		}
	}
	return h.guard.WriteFile(h.Path, []byte(shebang+check+chain), 0o755)
}

// isRunnable follows git, which on Windows goes by a script's first line alone.
func isRunnable(goos string, mode fs.FileMode) bool {
	return mode.IsRegular() && (goos == "windows" || mode&0o100 != 0)
}

func isShell(first string) bool {
	for word := range strings.FieldsSeq(first) {
		if name := filepath.Base(word); name == "sh" || name == "bash" || name == "zsh" || name == "dash" {
			return strings.HasPrefix(first, "#!")
		}
	}
	return false
}

// Uninstall undoes Install, and reports whether there was anything to undo.
func (h PreCommit) Uninstall() (bool, error) {
	if h.generated != "" {
		if _, err := (PreCommit{Path: h.generated, guard: h.guard}).Uninstall(); err != nil {
			return false, err
		}
	}
	signature := []byte(strings.TrimSpace(mark)) // git may have changed the line ends of a shared hook
	content, err := os.ReadFile(h.Path)
	if err != nil || !bytes.Contains(content, signature) {
		return false, nil
	}
	var kept []byte
	for line := range bytes.Lines(content) {
		// In a script of ours that the user has added to, the chain must stay.
		if !bytes.HasSuffix(bytes.TrimSpace(line), signature) || string(line) == chain && !bytes.HasSuffix(content, []byte(chain)) {
			kept = append(kept, line...)
		}
	}
	if len(kept) > 0 && (string(kept) != shebang || h.generated != "") {
		info, err := os.Stat(h.Path)
		if err != nil {
			return false, err
		}
		return true, h.guard.WriteFile(h.Path, kept, info.Mode().Perm())
	}
	if err := os.Rename(h.Path+aside, h.Path); !errors.Is(err, fs.ErrNotExist) {
		return true, err
	}
	return true, h.guard.Remove(h.Path)
}
