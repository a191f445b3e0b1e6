package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Attributes are what git's attributes say of a file that bears on conflicts.
type Attributes struct {
	// Union says that git does not stop where lines meet, or may not: it keeps
	// both sides' lines, or leaves the merge to a driver of the user's.
	Union bool
	// Unmergeable says that git stops on any two changes, wherever their lines are.
	Unmergeable bool
	Generated   bool
	Filtered    bool // a filter, an encoding or $Id$ makes its lines on disk differ from git's
}

// MergeDrivers are a repository's settings for the attribute merge.
type MergeDrivers struct {
	fallback string // for a file without the attribute
	defined  []string
}

// MergeDrivers reads the settings.
func (p Place) MergeDrivers(ctx context.Context) (drivers MergeDrivers, _ error) {
	settings, err := p.Runner().Config(ctx, `^merge\.(default|.+\.driver)$`)
	for _, setting := range settings {
		if name, isDriver := strings.CutSuffix(strings.TrimPrefix(setting.Key, "merge."), ".driver"); isDriver {
			drivers.defined = append(drivers.defined, name)
		} else {
			drivers.fallback = setting.Value
		}
	}
	return drivers, err
}

// Attributes asks git about some paths, since only it knows all the places that may set them.
func (p Place) Attributes(ctx context.Context, paths []string, drivers MergeDrivers) (map[string]Attributes, error) {
	converters := []string{"filter", "working-tree-encoding", "ident"}
	specified, err := p.Runner().Attributes(ctx, paths, append(converters, "merge", "linguist-generated")...)
	if err != nil {
		return nil, err
	}
	found := make(map[string]Attributes, len(paths))
	for _, path := range paths {
		values := specified[path]
		driver := cmp.Or(values["merge"], drivers.fallback)
		isUsers := slices.Contains(drivers.defined, driver) // it may have a built-in one's name
		found[path] = Attributes{
			Union:       isUsers || driver == "union",
			Unmergeable: !isUsers && (driver == "binary" || driver == "unset"),
			Generated:   values["linguist-generated"] == "set" || values["linguist-generated"] == "true",
			Filtered: slices.ContainsFunc(converters, func(name string) bool {
				return values[name] != "" && values[name] != "unset"
			}),
		}
	}
	return found, nil
}
