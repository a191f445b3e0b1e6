package natsserver

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"agentsync/bus/protocol"
	"agentsync/internal/safewrite"
)

// inventory has the least size of each file that a store must have, by a pattern below the store's
// parent folder. Without it a store that has lost a file looks like one that never had it.
type inventory map[string]int64

// inventoryFile lies beside the store, so that it outlasts the loss of the whole folder.
func inventoryFile(store string) string { return store + ".files" }

// TakeInventory notes the files of a store's streams for the next Salvage.
// A running server adds and removes blocks, so until it has stopped
// the inventory says only that the streams of what people wrote have one.
func TakeInventory(store string, stopped bool, guard *safewrite.Guard) error {
	parent, streams := os.DirFS(filepath.Dir(store)), path.Join(filepath.Base(store), streamFolders)
	files := inventory{}
	for _, lane := range protocol.Lanes() {
		folders, _ := fs.Glob(parent, path.Join(streams, protocol.StreamName(lane))) // the pattern is well-formed
		for _, folder := range folders {
			anyBlock := path.Join(folder, blocks)
			if stopped {
				names, _ := fs.Glob(parent, anyBlock)
				for _, name := range names {
					files[name] = sizeOf(parent, name)
				}
			} else if protocol.Lasting(lane) {
				files[anyBlock] = 0
			}
		}
	}
	return guard.WriteJSON(inventoryFile(store), files)
}

// missingFiles lists what the last inventory has, and is now gone or cut short.
func missingFiles(store string) (missing []string) {
	var files inventory
	_ = safewrite.ReadJSON(inventoryFile(store), &files) // without an inventory nothing is known to be missing
	parent := os.DirFS(filepath.Dir(store))
	for pattern, size := range files {
		if names, _ := fs.Glob(parent, pattern); len(names) == 0 || sizeOf(parent, names[0]) < size {
			missing = append(missing, pattern)
		}
	}
	slices.Sort(missing)
	return missing
}

func sizeOf(folder fs.FS, name string) int64 {
	info, err := fs.Stat(folder, name)
	if err != nil {
		return 0
	}
	return info.Size()
}
