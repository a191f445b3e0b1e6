package install

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/adapters"
	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
	"agentsync/internal/self"
	"agentsync/internal/text"
)

// journal records what was done to each file. It holds no copies of them, as
// settings often hold secrets: only what removing ours would not bring back.
type journal struct {
	path  string
	Files map[string]entry `json:"files"`
}

// entry is the journal's record of one file.
type entry struct {
	Project  string  `json:"project,omitempty"`
	Binary   string  `json:"binary"`
	Settings []owned `json:"settings"`
	Existed  bool    `json:"existed"`
	// Kept says, by a setting's key, how much of that key the user already had.
	Kept map[string]int `json:"kept,omitempty"`
	// Former has the settings that the user had made by hand, as they were.
	Former []adapters.Setting `json:"former,omitempty"`
	Repair *repair            `json:"repair,omitempty"`
	// Folders were made for the file, the innermost first.
	Folders []string `json:"folders,omitempty"`
}

// repair turns the text that is left when our settings are removed into the
// original, which may differ by a last line end or a value that we replaced.
type repair struct {
	Of    string `json:"of"` // the hash of the text that it fits
	Start int    `json:"start"`
	End   int    `json:"end"`
	With  []byte `json:"with"`
}

func loadJournal(stateDir string) (*journal, error) {
	j := &journal{path: self.HomeAt(stateDir).File("install.json"), Files: map[string]entry{}}
	if err := safewrite.ReadJSON(j.path, j); err != nil || j.Files == nil {
		return nil, fmt.Errorf("read the record of earlier installs, %s, which can be deleted: %w", j.path, cmp.Or(err, fs.ErrInvalid))
	}
	return j, nil
}

// put stores an entry, or forgets one that has no settings left.
func (j *journal) put(guard *safewrite.Guard, path string, e entry) error {
	j.Files[path] = e
	if len(e.Settings) == 0 {
		delete(j.Files, path)
	}
	if len(j.Files) == 0 {
		return guard.Remove(j.path)
	}
	return guard.WriteJSON(j.path, j)
}

// settingsOf lists what was installed for an agent, which may be more than it
// declares today.
func (j *journal) settingsOf(agent, project string) []adapters.Setting {
	var all []adapters.Setting
	for _, path := range slices.Sorted(maps.Keys(j.Files)) {
		for _, o := range j.Files[path].Settings {
			if o.Agent == agent && j.Files[path].Project == project {
				all = append(all, o.Setting)
			}
		}
	}
	return all
}

// foldersFor lists the folders that a new file needs and we have to make, or
// made for another file. Whichever file goes last removes them.
func (j *journal) foldersFor(path string) []string {
	made := map[string]bool{}
	for _, e := range j.Files {
		for _, folder := range e.Folders {
			made[folder] = true
		}
	}
	var folders []string
	isOurs := func(dir string) bool { return made[dir] || !readonly.Exists(dir) }
	for dir := filepath.Dir(path); dir != path && isOurs(dir); path, dir = dir, filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	return folders
}

func (e entry) kept(o owned) int { return e.Kept[strings.Join(o.Key, "\x00")] }

// remember prepares the entry to turn installed back into original.
func (e *entry) remember(original content, installed string) error {
	e.Existed, e.Kept, e.Former, e.Repair = original.exists, map[string]int{}, nil, nil
	for _, o := range e.Settings {
		if former, had := formerSetting(original.text, o.Setting); had {
			e.Former = append(e.Former, former)
		}
		if depth := keyDepth(original.text, o.Setting); depth > 0 {
			e.Kept[strings.Join(o.Key, "\x00")] = depth
		}
	}
	left, err := e.undo(content{text: installed, exists: true}, e.Settings)
	if err == nil && left.text != original.text {
		e.Repair = newRepair(left.text, original.text)
	}
	return err
}

// undo removes settings or gives the user's own back, and removes a file that is then empty and was not there before.
func (e entry) undo(now content, unwanted []owned) (content, error) {
	// A default goes last, since it stays while anything else does.
	unwanted = slices.Clone(unwanted)
	slices.SortStableFunc(unwanted, func(a, b owned) int { return cmp.Compare(removalOrder(a), removalOrder(b)) })
	left := now.text
	for _, o := range unwanted {
		var err error
		if i := slices.IndexFunc(e.Former, func(former adapters.Setting) bool { return sameSetting(former, o.Setting) }); i >= 0 {
			left, err = addSetting(left, e.Former[i])
		} else {
			left, err = removeSetting(left, o.Setting, e.kept(o))
		}
		if err != nil {
			return now, err
		}
	}
	if left == now.text && len(e.Former) == 0 {
		return now, nil
	}
	if r := e.Repair; r != nil && r.Of == text.Digest(left) {
		left = left[:r.Start] + string(r.With) + left[r.End:]
	}
	if !e.Existed && isEmptyFile(left) {
		return content{}, nil
	}
	return content{text: left, exists: true}, nil
}

func removalOrder(o owned) int {
	if o.Form == adapters.FormDefault && !isSigned(o.Setting) {
		return 1
	}
	return 0
}

func newRepair(from, to string) *repair {
	start, tail, shorter := 0, 0, min(len(from), len(to))
	for start < shorter && from[start] == to[start] {
		start++
	}
	for start+tail < shorter && from[len(from)-1-tail] == to[len(to)-1-tail] {
		tail++
	}
	return &repair{Of: text.Digest(from), Start: start, End: len(from) - tail, With: []byte(to[start : len(to)-tail])}
}
