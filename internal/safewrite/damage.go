package safewrite

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentsync/internal/text"
)

const (
	// DamagedSuffix follows the name of what was damaged. A date may follow it.
	DamagedSuffix = ".damaged"
	// LostList is the file, in a folder that was set aside, that names the files which were missing.
	LostList = "lost.txt"
	// told is how long damage is recent. Telling once would not do, since a script may be the first to ask.
	told = 24 * time.Hour
)

// Damage is one file or folder that was set aside.
type Damage struct {
	Path   string
	Lost   []string // the files that were missing or cut short
	Recent bool     // commands still mention it
}

// FindDamage lists the findings in the folder of a node or a hub.
func FindDamage(dir string) (found []Damage) {
	names, _ := fs.Glob(os.DirFS(dir), "*"+DamagedSuffix+"*") // the pattern is well-formed
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil {
			lost, _ := os.ReadFile(filepath.Join(path, LostList)) // most have none
			found = append(found, Damage{path, strings.Fields(string(lost)), time.Since(info.ModTime()) < told})
		}
	}
	return found
}

// SetAside keeps a damaged file under another name, dated now.
func SetAside(path string) error {
	if err := os.Rename(path, path+DamagedSuffix); err != nil {
		return err
	}
	return os.Chtimes(path+DamagedSuffix, time.Now(), time.Now())
}

// Notice words a finding, with what follows from it.
func (f Damage) Notice(outcome string) string {
	what := "damaged files were set aside as " + f.Path
	if len(f.Lost) > 0 {
		what = fmt.Sprintf("the store has lost %s, in whole or in part; what is known of that was set aside as %s",
			text.Count(len(f.Lost), "file"), f.Path)
	}
	return what + "; " + outcome + "; delete that to end this notice"
}
