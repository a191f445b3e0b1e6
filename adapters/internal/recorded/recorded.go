package recorded

import (
	"encoding/base64"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/internal/model"
)

// IsAbs reports whether name is absolute on Unix or on Windows.
func IsAbs(name string) bool { return strings.HasPrefix(name, "/") || isWindows(name) }

func isWindows(name string) bool {
	return strings.HasPrefix(name, `\\`) || len(name) > 2 && name[1] == ':' && (name[2] == '\\' || name[2] == '/')
}

// Path returns name, which may be relative to dir or a file URL, as a clean
// absolute path. It returns "" if there is none.
func Path(dir, name string) string {
	dir, name = fromURL(dir), fromURL(name)
	switch {
	case name == "" || !IsAbs(name) && !IsAbs(dir):
		return ""
	case !IsAbs(name):
		name = dir + "/" + name
	}
	if !isWindows(name) {
		return path.Clean(name)
	}
	name = strings.ReplaceAll(strings.TrimPrefix(name, `\\?\`), `\`, "/")
	volume := min(len("C:"), len(name))
	if strings.HasPrefix(name, "//") {
		volume = 1
	}
	return strings.ReplaceAll(name[:volume]+path.Clean("/"+name[volume:]), "/", `\`)
}

// Base returns a file's name without its folder.
func Base(name string) string { return name[strings.LastIndexAny(name, `/\`)+1:] }

func fromURL(name string) string {
	if !strings.HasPrefix(name, "file://") {
		return name
	}
	parsed, err := url.Parse(name)
	switch {
	case err != nil:
		return strings.TrimPrefix(name, "file://")
	case parsed.Host != "" && parsed.Host != "localhost":
		return `\\` + parsed.Host + parsed.Path
	case isWindows(strings.TrimPrefix(parsed.Path, "/")):
		return strings.TrimPrefix(parsed.Path, "/")
	default:
		return parsed.Path
	}
}

// Time reads an RFC 3339 time, also with a space for the T or an offset without
// a colon. It returns the zero time for anything else.
func Time(text string) time.Time {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05Z0700"} {
		parsed, err := time.Parse(layout, text)
		if parsed = parsed.UTC(); err == nil && parsed.Year() >= 1 && parsed.Year() <= 9999 {
			return parsed
		}
	}
	return time.Time{}
}

// Image decodes base64 text, or a data URL, whose own media type wins.
func Image(mediaType, encoded string) (model.Image, bool) {
	if rest, isURL := strings.CutPrefix(encoded, "data:"); isURL {
		mediaType, encoded, _ = strings.Cut(rest, ";base64,")
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	return model.Image{MediaType: mediaType, Data: data}, err == nil && len(data) > 0
}

// ImageFile describes a picture of which only the path is known.
func ImageFile(name string) model.Image {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	if extension == "jpg" {
		extension = "jpeg"
	}
	return model.Image{MediaType: "image/" + extension, Path: name}
}

// Prompt tells the person's words from agentsync's own: a wake-up, or a brief or alert that they pasted.
func Prompt(text string, images []model.Image, occasion model.Occasion) (entries []model.Entry) {
	typed, brief := model.CutBrief(strings.TrimSpace(text))
	typed, alerts := model.CutAlerts(typed)
	if typed != "" || len(images) > 0 {
		entries = append(entries, model.Entry{Kind: model.EntryPrompt, Text: typed, Images: images, Occasion: occasion})
	}
	if injected := strings.TrimSpace(brief + "\n" + alerts); injected != "" {
		entries = append(entries, model.Entry{Kind: model.EntryInjected, Text: injected})
	}
	return entries
}

// WithoutElements removes every <tag>...</tag> of the given names, and keeps
// the words around them. A tag that is never closed is ordinary text.
func WithoutElements(text string, tags ...string) string {
	if !strings.Contains(text, "<") {
		return strings.TrimSpace(text)
	}
	for _, tag := range tags {
		var kept strings.Builder
		for {
			before, rest, opened := strings.Cut(text, "<"+tag+">")
			_, after, closed := strings.Cut(rest, "</"+tag+">")
			if !opened || !closed {
				break
			}
			kept.WriteString(before)
			text = after
		}
		text = kept.String() + text
	}
	return strings.TrimSpace(text)
}

// Element returns the content of the first <tag>...</tag>.
func Element(text, tag string) (string, bool) {
	_, rest, opened := strings.Cut(text, "<"+tag+">")
	content, _, closed := strings.Cut(rest, "</"+tag+">")
	return content, opened && closed
}

// Strings returns the text of each value, and "" for one that is no string.
func Strings(values []gjson.Result) []string {
	return model.Map(values, func(value gjson.Result) string { return value.Str })
}

// Stem returns the name of a file on this machine, without its folder and its extension.
func Stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// Below returns the names on the way from a folder on this machine to a file, or nil if the file is not inside.
func Below(dir, file string) []string {
	const separator = string(filepath.Separator)
	if rest, inside := strings.CutPrefix(file, dir+separator); inside {
		return strings.Split(rest, separator)
	}
	return nil
}
