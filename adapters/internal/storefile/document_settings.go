package storefile

import (
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

// Settings parses a file of JSON that may have comments. One that is missing or broken sets nothing.
func Settings(path string) gjson.Result {
	content, _ := readonly.ReadFile(path)
	content, err := hujson.Standardize(append(text.ToUTF8(content), '\n')) // a comment may end the last line
	if err != nil {
		return gjson.Result{}
	}
	return gjson.ParseBytes(content)
}

// Setting returns the key of a switch if a file of settings gives it some value, and otherwise "".
func Setting(path, key string, value bool) string {
	if found := Settings(path).Get(key); found.IsBool() && found.Bool() == value {
		return key
	}
	return ""
}
