package install

import (
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"agentsync/adapters"
	"agentsync/internal/model"
)

// isVersionOf reports whether two values are equal, or run the same command of
// ours, from whatever path.
func isVersionOf(have, want any) bool {
	return reflect.DeepEqual(have, want) || signature(want) != "" && slices.Contains(signatures(have), signature(want))
}

func signature(value any) string {
	if all := signatures(value); len(all) > 0 {
		return slices.Min(all)
	}
	return ""
}

// signatures lists the arguments of each command of ours within a value.
func signatures(value any) []string {
	return model.Map(hooksIn(value), func(hook Hook) string { return hook.Arguments })
}

func hooksIn(value any) (all []Hook) {
	switch v := value.(type) {
	case string:
		if arguments, ours := adapters.CommandArguments(v); ours {
			all = append(all, Hook{Line: v, Arguments: arguments})
		}
	case []any:
		for _, element := range v {
			all = append(all, hooksIn(element)...)
		}
	case map[string]any:
		if words := directHook(v); words != nil {
			return []Hook{{Words: words, Arguments: strings.Join(words[1:], " ")}}
		}
		for _, member := range v {
			all = append(all, hooksIn(member)...)
		}
	}
	return all
}

// directHook returns the program and arguments of a hook of ours that runs without a shell.
func directHook(hook map[string]any) []string {
	words := commandWords(hook)
	if len(words) == 4 && words[1] == "hook" && adapters.IsOwnProgram(words[0]) {
		return words
	}
	return nil
}

// commandWords returns the program and arguments of a server's or a hook's entry.
func commandWords(entry map[string]any) (words []string) {
	command, isList := entry["command"].([]any)
	if !isList {
		command = []any{entry["command"]}
	}
	arguments, _ := entry["args"].([]any)
	for _, word := range slices.Concat(command, arguments) {
		written, _ := word.(string)
		words = append(words, written)
	}
	return words
}

// Hook is a command of ours: a line for a shell, or else a program and its arguments.
type Hook struct {
	Line      string
	Words     []string
	Arguments string // of either: "hook AGENT EVENT"
}

// hooksOfValue lists the commands of ours in a setting's value.
func hooksOfValue(value any) []Hook { return hooksIn(generic(value)) }

// commandHolder returns the hook within a group of hooks, or else the value.
func commandHolder(value any) any {
	members, _ := value.(map[string]any)
	for _, member := range members {
		if list, ok := member.([]any); ok && signature(list) != "" {
			return list[0]
		}
	}
	return value
}

// locate finds our element in an array. If that is a group which also holds
// hooks of the user's, it finds our hook in the group's own list instead.
func locate(array *hujson.Value, want any) (container *hujson.Value, index int) {
	isOurs := func(element item) bool { return isVersionOf(decode(element.value), want) }
	index = slices.IndexFunc(items(array), isOurs)
	if index < 0 || !isArray(array) {
		return nil, 0
	}
	for _, member := range items(items(array)[index].value) {
		hooks := items(member.value)
		if i := slices.IndexFunc(hooks, isOurs); i >= 0 && isArray(member.value) && len(hooks) > 1 {
			return member.value, i
		}
	}
	return array, index
}
