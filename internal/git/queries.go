package git

import (
	"context"
	"slices"
	"strings"
)

// Fields splits the output of a command that was given -z.
func Fields(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}

// Setting is one line of git's configuration.
type Setting struct{ Key, Value string }

// Config returns the settings whose keys match a regular expression, in git's
// order: a later one overrides an earlier one. A key without a value is "true".
func (r Runner) Config(ctx context.Context, pattern string, options ...string) ([]Setting, error) {
	output, err := r.Find(ctx, slices.Concat([]string{"config", "-z"}, options, []string{"--get-regexp", pattern})...)
	var settings []Setting
	for _, field := range Fields(output) {
		key, value, hasValue := strings.Cut(field, "\n")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, Setting{key, value})
	}
	return settings, err
}

// IsFalse reports whether a setting's value is one of git's ways to say no.
func IsFalse(value string) bool {
	return slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(value))
}

// Attributes returns, by path and then by name, those of some attributes that
// are specified. A value is "set", "unset" or what the attribute was given.
func (r Runner) Attributes(ctx context.Context, paths []string, names ...string) (map[string]map[string]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	args := append([]string{"check-attr", "-z", "--stdin"}, names...)
	output, err := r.With(strings.Join(paths, "\x00")+"\x00").Output(ctx, args...)
	found := map[string]map[string]string{}
	for fields := Fields(output); len(fields) >= 3; fields = fields[3:] {
		if path, name, value := fields[0], fields[1], fields[2]; value != "unspecified" {
			if found[path] == nil {
				found[path] = map[string]string{}
			}
			found[path][name] = value
		}
	}
	return found, err
}

// Ignored returns those of some paths that git ignores. Git refuses a path that
// lies beyond a link. The flag --no-index makes it judge tracked files too.
func (r Runner) Ignored(ctx context.Context, paths []string, flags ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// The dot keeps a name that starts with a colon from being read as a pathspec.
	input := "./" + strings.Join(paths, "\x00./") + "\x00"
	output, err := r.With(input).Find(ctx, append([]string{"check-ignore", "-z", "--stdin"}, flags...)...)
	ignored := Fields(output)
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored, err
}
