package git

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"agentsync/internal/safewrite"
)

// dotfilesTimeout is short because Locate takes no context, and the node waits for it when it stops.
const dotfilesTimeout = 5 * time.Second

// onlyKeepsDotfiles reports whether the place is the user's home, and tracks
// nothing in the folder there that holds dir. Such a repository keeps settings,
// and the projects below it are no part of it.
func (p Place) onlyKeepsDotfiles(dir string) bool {
	if dir == p.Root || !p.InGit() {
		return false
	}
	home, err := os.UserHomeDir()
	if err != nil || safewrite.Resolve(home) != p.Root {
		return false
	}
	below, _ := p.Rel(dir)
	top, _, _ := strings.Cut(below, "/")
	if info, err := os.Stat(p.Abs(top)); err == nil && !info.IsDir() {
		return false
	}
	tracked, err := p.remembered("tracks "+top, stamp(filepath.Join(p.GitDir, "index")), func() (string, error) {
		runner := p.Runner()
		runner.Timeout = dotfilesTimeout
		files, err := runner.Output(context.Background(), "ls-files", "--", ":(literal)"+top)
		return strconv.FormatBool(files != ""), err
	})
	// While git fails the folder stays with the repository, whose checkout then tells of the failure.
	return err == nil && tracked == "false"
}
