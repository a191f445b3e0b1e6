package install

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"agentsync/adapters"
)

// addJSON gets the setting's value decoded too. That is for comparing; the
// original is written, as a struct keeps its fields in order.
func addJSON(text string, setting adapters.Setting, want any) (string, error) {
	doc, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	found, depth := doc.find(setting.Key)
	switch {
	case setting.Form == adapters.FormDefault && depth > 0 && depth < len(setting.Key) && found.Value.Kind() == '"':
		// One value stands for all members. As a wildcard it says the same, and leaves room for ours.
		return addJSON(doc.replace(found, map[string]any{"*": decode(found)}), setting, want)
	case depth < len(setting.Key) || isNull(found):
		value := setting.Value
		if setting.Form == adapters.FormElement {
			value = []any{value}
		}
		return doc.create(setting.Key, value)
	case setting.Form == adapters.FormMember:
		return merge(doc, setting.Key, want)
	case setting.Form == adapters.FormElement:
		return doc.addElement(found, setting, want)
	case reflect.DeepEqual(decode(found), want):
		return text, nil
	case isVersionOf(decode(found), want):
		return merge(doc, setting.Key, want)
	default:
		return "", errTaken
	}
}

// create sets a member that is missing or null, with the objects that lead to it.
func (d document) create(key []string, value any) (string, error) {
	found, depth := d.find(key)
	nested := func(names []string) any {
		inner := value
		for _, name := range slices.Backward(names) {
			inner = map[string]any{name: inner}
		}
		return inner
	}
	switch {
	case isNull(found):
		return d.replace(found, nested(key[depth:])), nil
	case isObject(found):
		return d.insert(found, key[depth], nested(key[depth+1:])), nil
	default:
		return "", d.mismatch(found, strings.Join(key[:depth], "."), "an object")
	}
}

// merge makes the member at key agree with want, and keeps what the user added.
func merge(doc document, key []string, want any) (string, error) {
	found, depth := doc.find(key)
	if depth < len(key) {
		return doc.create(key, want)
	}
	members, wantsObject := want.(map[string]any)
	if !wantsObject || !isObject(found) {
		if reflect.DeepEqual(decode(found), want) {
			return doc.text, nil
		}
		return doc.replace(found, want), nil
	}
	for i, member := range items(found) {
		if _, wanted := members[member.name]; !wanted && strings.HasPrefix(member.name, ownVariables) {
			return addJSON(doc.remove(found, i), adapters.Setting{Key: key, Value: want}, want)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		text, err := merge(doc, append(slices.Clip(key), name), members[name])
		if err == nil && text != doc.text {
			doc, err = parseJSON(text)
		}
		if err != nil {
			return "", err
		}
	}
	return doc.text, nil
}

// addElement updates an older version where it stands, because an agent may tie the
// user's trust in a hook to its position.
func (d document) addElement(array *hujson.Value, setting adapters.Setting, want any) (string, error) {
	if !isArray(array) {
		return "", d.mismatch(array, strings.Join(setting.Key, "."), "an array")
	}
	container, index := locate(array, want)
	switch container {
	case nil:
		return d.insert(array, "", setting.Value), nil
	case array:
		if old := items(array)[index].value; !reflect.DeepEqual(decode(old), want) {
			return d.replace(old, setting.Value), nil
		}
		return d.text, nil
	}
	// The user has put hooks of their own into our group, which stays theirs.
	old, hook := items(container)[index].value, commandHolder(want)
	if reflect.DeepEqual(decode(old), hook) {
		return d.text, nil
	}
	return d.replace(old, hook), nil
}

func removeJSON(text string, setting adapters.Setting, want any, keep int) (string, error) {
	doc, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	key := setting.Key
	found, depth := doc.find(key)
	switch {
	case depth < len(key):
		return text, nil
	case setting.Form == adapters.FormElement:
		container, index := locate(found, want)
		if container == nil {
			return text, nil
		}
		if text, err = removeJSON(doc.remove(container, index), setting, want, keep); err != nil {
			return "", err
		}
		return prune(text, key, keep)
	case setting.Form == adapters.FormDefault && !isOurDefault(doc, key, decode(found), want, keep < len(key)):
		return text, nil
	}
	parent, _ := doc.find(key[:len(key)-1])
	return prune(doc.remove(parent, memberIndex(parent, key[len(key)-1])), key[:len(key)-1], keep)
}

// isOurDefault leaves a plain value at the top, such as a format's version, for
// as long as the file has anything else that may depend on it.
func isOurDefault(doc document, key []string, have, want any, added bool) bool {
	return isVersionOf(have, want) && (signature(want) != "" || added && (len(key) > 1 || len(items(doc.root)) == 1))
}

// prune removes the empty containers along key, but for the first keep.
func prune(text string, key []string, keep int) (string, error) {
	for ; len(key) > keep; key = key[:len(key)-1] {
		doc, err := parseJSON(text)
		if err != nil {
			return "", err
		}
		found, depth := doc.find(key)
		if depth == len(key) && (isObject(found) || isArray(found)) && found.EndOffset-found.StartOffset == len("{}") {
			parent, _ := doc.find(key[:len(key)-1])
			text = doc.remove(parent, memberIndex(parent, key[len(key)-1]))
		}
	}
	return text, nil
}
