package install

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"agentsync/adapters"
)

// withoutMark drops a byte order mark. The text is not decoded, since its bytes are written back as they were.
func withoutMark(text string) string { return strings.TrimPrefix(text, "\uFEFF") }

// ownVariables starts the names of the variables that are dropped from a
// server's entry when no longer declared. Any others there are the user's.
const ownVariables = "AGENTSYNC_"

// errTaken means that the user has a value of their own, which stays.
var errTaken = errors.New("you have your own")

// addSetting returns text with the setting in it. Text that has it is returned as is.
func addSetting(text string, setting adapters.Setting) (string, error) {
	return edit(text, setting, func(body string, value any) (string, error) {
		if setting.Defaults != nil {
			value = withDefaults(value, generic(setting.Defaults), lookupSetting(text, setting))
			setting.Value = value
		}
		content, _ := value.(string)
		switch setting.Form {
		case adapters.FormMember, adapters.FormElement, adapters.FormDefault:
			return addJSON(body, setting, value)
		case adapters.FormTable:
			return addTable(body, setting.Key, value)
		case adapters.FormBlock:
			return addBlock(body, content)
		case adapters.FormScript:
			return addScript(body, content)
		default:
			return addFile(body, content)
		}
	})
}

// withDefaults adds to want, at any depth, the members of defaults that have lacks.
func withDefaults(want, defaults, have any) any {
	members, _ := want.(map[string]any)
	merged := map[string]any{}
	maps.Copy(merged, members)
	present, _ := have.(map[string]any)
	for name, value := range defaults.(map[string]any) {
		_, isTable := value.(map[string]any)
		switch own, hasTable := present[name].(map[string]any); {
		case present[name] == nil:
			merged[name] = value
		case isTable && hasTable:
			merged[name] = withDefaults(merged[name], value, own)
		}
	}
	return merged
}

// removeSetting returns text without the setting, in whichever version it is there.
// Of the JSON containers that lead to it, the first keep stay even if emptied.
func removeSetting(text string, setting adapters.Setting, keep int) (string, error) {
	return edit(text, setting, func(body string, value any) (string, error) {
		switch setting.Form {
		case adapters.FormMember, adapters.FormElement, adapters.FormDefault:
			return removeJSON(body, setting, value, keep)
		case adapters.FormTable:
			return removeTable(body, setting.Key)
		case adapters.FormBlock:
			return removeBlock(body)
		case adapters.FormScript:
			content, _ := value.(string)
			return removeScript(body, content), nil
		default:
			return removeFile(body), nil
		}
	})
}

// keyDepth counts how much of a setting's key is in a JSON text.
func keyDepth(text string, setting adapters.Setting) int {
	doc, err := parseJSON(withoutMark(text))
	if err != nil {
		return 0
	}
	_, depth := doc.find(setting.Key)
	return depth
}

// lookupSetting returns what a JSON or TOML text has at a setting's key; nil if nothing.
func lookupSetting(text string, setting adapters.Setting) (value any) {
	text = withoutMark(text)
	if setting.Form == adapters.FormTable {
		value, _ = tableAt(text, setting.Key)
	} else if doc, err := parseJSON(text); err == nil {
		if found, depth := doc.find(setting.Key); depth == len(setting.Key) {
			value = decode(found)
		}
	}
	return value
}

// formerSetting reports whether a text has the user's own version of a setting, and
// returns that with only the values that Add replaces.
func formerSetting(text string, setting adapters.Setting) (former adapters.Setting, had bool) {
	former = setting
	former.Defaults = nil
	have := lookupSetting(text, setting)
	switch list, _ := have.([]any); {
	case have == nil || isSigned(setting) || setting.Form == adapters.FormDefault:
		return former, false
	case setting.Form == adapters.FormElement:
		return former, slices.ContainsFunc(list, func(element any) bool { return isVersionOf(element, generic(setting.Value)) })
	}
	former.Value = replaced(have, generic(setting.Value))
	return former, true
}

func replaced(have, want any) any {
	kept, hasMembers := have.(map[string]any)
	members, wantsMembers := want.(map[string]any)
	if !hasMembers || !wantsMembers {
		return have
	}
	former := map[string]any{}
	for name, member := range members {
		if value, present := kept[name]; present {
			former[name] = replaced(value, member)
		}
	}
	return former
}

// isEmptyFile reports whether a file with this text says nothing.
func isEmptyFile(text string) bool {
	text = strings.Join(strings.Fields(withoutMark(text)), "")
	return text == "" || text == "{}"
}

// isSigned reports whether only agentsync would have written a setting, unlike
// a server's entry or an approval, which the user may have made by hand.
func isSigned(setting adapters.Setting) bool {
	switch setting.Form {
	case adapters.FormBlock, adapters.FormFile, adapters.FormScript:
		return true
	default:
		return signature(generic(setting.Value)) != ""
	}
}

// sameSetting reports whether two settings of one file are versions of each other.
func sameSetting(a, b adapters.Setting) bool {
	if a.Form != b.Form || !slices.Equal(a.Key, b.Key) {
		return false
	}
	return a.Form != adapters.FormElement || isVersionOf(generic(a.Value), generic(b.Value))
}

func edit(text string, setting adapters.Setting, change func(body string, value any) (string, error)) (string, error) {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") || strings.Contains(text, "\x00") {
		return text, errors.New("line 1: the file is UTF-16 or binary; save it as UTF-8")
	}
	body := withoutMark(text)
	changed, err := change(body, generic(setting.Value))
	if err != nil {
		return text, err
	}
	return text[:len(text)-len(body)] + changed, nil
}

// generic returns a value as encoding/json would decode it.
func generic(value any) any {
	var decoded any
	if data, err := json.Marshal(value); err == nil {
		_ = json.Unmarshal(data, &decoded) // it was just written
	}
	return decoded
}

// mentionsUs reports whether a text could hold any setting of ours.
func mentionsUs(text string) bool { return strings.Contains(text, adapters.ServerName) }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
