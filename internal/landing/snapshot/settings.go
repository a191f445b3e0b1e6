package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/text"
)

// followed matches the settings that decide what git ignores, merges and writes to disk.
const followed = `^(core\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode|longpaths|attributesfile|excludesfile)` +
	`|merge\.(default|renames|renamelimit|directoryrenames|renormalize|conflictstyle|.+\.(driver|recursive))` +
	`|diff\.(renames|renamelimit|algorithm)|pull\.twohead|branch\..+\.mergeoptions)$`

// driverStub stands in for a merge driver, which may be any program. It fails, so
// that git names each file that needs one, also where only a merge of the bases did.
const driverStub = "echo unmerged >%A; false"

// Settings are those of a checkout's repository that git needs to act as it would there. None runs a program.
type Settings struct {
	place  git.Place
	values map[string]string
	// info holds the rules that belong to no commit: info/exclude and info/attributes.
	info fileSet
	// globalAttributes is the content of core.attributesFile.
	globalAttributes []byte
}

// ReadSettings reads a checkout's settings.
func ReadSettings(ctx context.Context, place git.Place) (Settings, error) {
	all, err := place.Runner().Config(ctx, followed)
	if err != nil {
		return Settings{}, err
	}
	s := Settings{place: place, values: map[string]string{}, info: fileSet{}}
	for _, setting := range all {
		s.values[setting.Key] = setting.Value
		if strings.HasSuffix(setting.Key, ".driver") && !keepsOurs(setting.Value) {
			s.values[setting.Key] = driverStub
		}
	}
	home, _ := os.UserHomeDir()
	for key, name := range map[string]string{"core.attributesfile": "attributes", "core.excludesfile": "ignore"} {
		file, given := s.values[key]
		if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
			s.values[key] = filepath.Join(home, rest)
		} else if !given {
			s.values[key] = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", name)
		} else if file != "" && !filepath.IsAbs(file) {
			s.values[key] = place.Abs(file)
		}
	}
	s.globalAttributes, _ = os.ReadFile(s.values["core.attributesfile"]) // git too goes on without it
	for _, name := range []string{"exclude", "attributes"} {
		if s.info[".git/info/"+name], err = readOptional(filepath.Join(place.CommonDir, "info", name)); err != nil {
			return Settings{}, err
		}
	}
	return s, nil
}

// keepsOurs recognises the usual driver for merge=ours, which does nothing.
func keepsOurs(driver string) bool {
	return slices.Contains([]string{"true", ":", "exit 0", "/bin/true", "/usr/bin/true"}, strings.TrimSpace(driver))
}

func (s Settings) list() (all []git.Setting) {
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		all = append(all, git.Setting{Key: key, Value: s.values[key]})
	}
	return all
}

// isOn reads a boolean setting.
func (s Settings) isOn(key string, byDefault bool) bool {
	if value, given := s.values[key]; given {
		return !git.IsFalse(value)
	}
	return byDefault
}

func (s Settings) hasDrivers() bool {
	return slices.Contains(slices.Collect(maps.Values(s.values)), driverStub)
}

// driverFor names the user's program that would merge a file with this attribute, or is "".
func (s Settings) driverFor(attribute string) string {
	if name := cmp.Or(attribute, s.values["merge.default"]); s.values["merge."+name+".driver"] == driverStub {
		return name
	}
	return ""
}

// mergeFlags returns the flags with which `git merge-tree` acts as `git merge` does on a branch.
func (s Settings) mergeFlags(ctx context.Context, branch string) (flags []string, err error) {
	// `git merge` follows this setting since 2.47, and merge-tree never does.
	if algorithm := s.values["diff.algorithm"]; algorithm != "" {
		version, err := s.place.Git(ctx, "version")
		var major, minor int
		if _, _ = fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil {
			return nil, err
		} else if major > 2 || minor >= 47 {
			flags = append(flags, "-Xdiff-algorithm="+algorithm)
		}
	}
	strategy := s.values["pull.twohead"]
	spelled := strings.NewReplacer("--strategy-option=", "-X", "--strategy-option ", "-X", "-X ", "-X",
		"--strategy=", "-s", "--strategy ", "-s", "-s ", "-s", `"`, "", "'", "")
	for _, option := range strings.Fields(spelled.Replace(s.values["branch."+branch+".mergeoptions"])) {
		if name, isStrategy := strings.CutPrefix(option, "-s"); isStrategy {
			strategy = name
		} else if strings.HasPrefix(option, "-X") {
			flags = append(flags, option)
		}
	}
	if strategy != "" && strategy != "ort" && strategy != "recursive" {
		return nil, fmt.Errorf("this repository is set to merge with the strategy %q, which only `git merge` has", strategy)
	}
	return flags, nil
}

// view makes a work tree that holds only some files with rules, and returns git
// in it. Git reads attributes and patterns to ignore from a work tree, and not from a commit.
func (s *Store) view(settings Settings, rules fileSet) (git.Runner, error) {
	files := fileSet{}
	maps.Copy(files, settings.info)
	maps.Copy(files, rules)
	files.addRepository(".", s.sha256, settings.list())
	identity := []string{string(settings.globalAttributes)}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		identity = append(identity, name, string(files[name]))
	}
	dir := s.path("view-" + text.Hash(identity...))
	return isolated(dir).WithEnv("GIT_OBJECT_DIRECTORY="+s.path("objects"), "GIT_SHALLOW_FILE="+s.path("shallow")), files.create(dir)
}
