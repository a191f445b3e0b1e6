package trial

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
)

// Yarn, pnpm and `go mod vendor` copy a package of the repository in among the dependencies.
// A check would then test that old copy, whatever the work has done to the package.

// renewLocalPackages replaces the files of each such copy in a checkout with the package's tracked ones.
func renewLocalPackages(dir string, tracked map[string]snapshot.Entry) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	names := slices.Sorted(maps.Keys(tracked))
	filesIn := func(folder string) []string {
		return model.Filter(names, func(name string) bool {
			return tracked[name].IsFile() && name != folder && snapshot.Under(name, folder)
		})
	}
	for copied, source := range findLocalCopies(root.FS(), names) {
		entries, err := fs.ReadDir(root.FS(), copied)
		if err != nil || safewrite.Resolve(filepath.Join(dir, copied)) != filepath.Join(dir, copied) { // a link is always current
			continue
		}
		files := filesIn(source)
		if len(files) == 0 || len(filesIn(copied)) > 0 {
			continue
		}
		for _, entry := range entries {
			if entry.Name() == nodeModules {
				continue
			} else if err := root.RemoveAll(path.Join(copied, entry.Name())); err != nil {
				return err
			}
		}
		renewed := mirror{}
		for _, file := range files {
			if err := renewed.add(path.Join(copied, strings.TrimPrefix(file, source+"/")), filepath.Join(dir, file), true, nil); err != nil {
				return err
			}
		}
		if err := renewed.copyTo(dir, nil, nil); err != nil {
			return err
		}
	}
	return nil
}

var vendoredReplacement = regexp.MustCompile(`(?m)^# (\S+)(?: \S+)? => (\.\S*)\r?$`)

// findLocalCopies maps the folders that may hold such a copy to those of their packages.
func findLocalCopies(checkout fs.FS, tracked []string) map[string]string {
	copies, byName := map[string]string{}, map[string]string{}
	var stored []string // by pnpm, which also copies the packages of a workspace if it is told to
	for _, file := range tracked {
		dir, manifest := path.Dir(file), path.Base(file)
		if manifest == "go.mod" || manifest == "go.work" {
			list, _ := fs.ReadFile(checkout, path.Join(dir, "vendor/modules.txt")) // most modules have none
			for _, match := range vendoredReplacement.FindAllStringSubmatch(string(list), -1) {
				copies[path.Join(dir, "vendor", match[1])] = path.Join(dir, match[2])
			}
		}
		if manifest != "package.json" {
			continue
		}
		content, _ := fs.ReadFile(checkout, file) // then Node cannot read it either
		byName[gjson.GetBytes(content, "name").Str] = dir
		for _, group := range gjson.GetManyBytes(content, "dependencies", "devDependencies", "optionalDependencies") {
			for name, version := range group.Map() {
				source, isLocal := strings.CutPrefix(version.Str, "file:")
				if !isLocal && !strings.HasPrefix(source, ".") {
					continue
				}
				for _, above := range append(snapshot.FoldersAbove(file), ".") {
					copies[path.Join(above, nodeModules, name)] = path.Join(dir, source)
				}
			}
		}
		for _, pattern := range []string{"[^@]*", "@*/*"} {
			found, _ := fs.Glob(checkout, path.Join(dir, nodeModules, ".pnpm/*file+*", nodeModules, pattern)) // it fails only on a bad pattern
			stored = append(stored, found...)
		}
	}
	for _, copied := range stored {
		if source, isLocal := byName[copied[strings.LastIndex(copied, nodeModules+"/")+len(nodeModules)+1:]]; isLocal {
			copies[copied] = source
		}
	}
	return copies
}
