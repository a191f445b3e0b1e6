package self

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ownFiles and ownFolders are all that the product keeps in the state folder. Home.File names
// nothing else, so whatever is written there is also found by Home.Owned.
var ownFiles = []string{
	"node.lock", "node.pid", "node.sock", "node.log", "node.probe", "start.log", "missed-hooks", "listener.token",
	"unanswered-share", "waiting.json", "masked.json",
	"index.db", "projects.json", "forgotten.json", "erasing.json", "checks.json", "install.json",
	"team.json", "host.key", "seals.json",
}

// companions are the endings of what SQLite, the log and the store put beside a file, and of damaged copies.
var companions = []string{"", "-wal", "-shm", "-journal", ".1", ".old", ".files", ".damaged", ".damaged-[0-9]*"}

// olderLog matches the name that a full log is given, which holds the time.
const olderLog = "node-[0-9][0-9][0-9][0-9]-*T*.log"

// unfinished matches what an atomic write leaves if it is killed.
const unfinished = ".agentsync-[0-9]*"

const hex = "[0-9a-f]"

// ownFolder says what is the product's in a folder, whose name is a usual one: the user may have had it first.
type ownFolder struct {
	name string
	// signs are entries, one of which shows that all of the folder is the product's.
	signs []string
	// entries matches the product's entries in a folder without signs.
	entries []string
}

var ownFolders = []ownFolder{
	{name: "bus", signs: []string{"store.json", "jetstream"}},
	{name: "hub", signs: []string{"hub.lock", "hub.key"}},
	{name: "link", signs: []string{"hub.lock", "hub.key"}},
	{name: "watch", entries: []string{"[0-9]", "[0-9][0-9]", "[0-9][0-9][0-9]"}},
	{name: "images", entries: []string{strings.Repeat(hex, 12) + ".*"}},
	{name: "snapshots", entries: []string{strings.Repeat(hex, 16), strings.Repeat(hex, 16) + ".tmp-*"}},
}

func matches(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well-formed
		return matched
	})
}

// isCompanion reports whether a name is base with one of some endings.
func isCompanion(name, base string, endings []string) bool {
	ending, found := strings.CutPrefix(name, base)
	return found && matches(ending, endings...)
}

func isOwnFile(name string) bool {
	// The index's old copy has SQLite's companions in turn.
	return matches(name, unfinished, olderLog) || isCompanion(name, "bus", companions[1:]) ||
		isCompanion(name, "index.db.old", companions) ||
		slices.ContainsFunc(ownFiles, func(base string) bool { return isCompanion(name, base, companions) })
}

func isDeclared(name string) bool {
	return isOwnFile(name) || slices.ContainsFunc(ownFolders, func(folder ownFolder) bool { return folder.name == name })
}

// Owned lists what is the product's in the state folder, to be removed with all below it. Shared lists
// the folders that the product uses, and that are to be removed only if that leaves them empty.
func (h Home) Owned() (owned, shared []string) {
	owned = entriesOf(h.State, isOwnFile)
	for _, folder := range ownFolders {
		dir := h.File(folder.name)
		if len(entriesOf(dir, func(name string) bool { return matches(name, folder.signs...) })) > 0 {
			owned = append(owned, dir)
		} else if info, err := os.Stat(dir); err == nil && info.IsDir() {
			isOwn := func(name string) bool { return matches(name, unfinished) || matches(name, folder.entries...) }
			owned, shared = append(owned, entriesOf(dir, isOwn)...), append(shared, dir)
		}
	}
	if dir := h.SocketDir(); dir != h.State {
		owned, shared = append(owned, h.Socket()), append(shared, dir)
	}
	return owned, append(shared, h.State)
}

// entriesOf returns the paths of a folder's entries whose names pass a test.
func entriesOf(dir string, test func(name string) bool) (found []string) {
	entries, _ := os.ReadDir(dir) // a folder that is not there has none
	for _, entry := range entries {
		if test(entry.Name()) {
			found = append(found, filepath.Join(dir, entry.Name()))
		}
	}
	return found
}
