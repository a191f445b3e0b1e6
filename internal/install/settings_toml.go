package install

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

func addTable(text string, key []string, want any) (string, error) {
	have, err := tableAt(text, key)
	if err != nil {
		return "", err
	}
	table := mergeTables(have, want)
	if have != nil && renderTOML(have) == renderTOML(table) {
		return text, nil
	}
	if text, err = removeTable(text, key); err != nil {
		return "", err
	}
	if brace := inlineParent(text, key); brace > 0 {
		// An inline table is closed to later headers, so ours goes inside it.
		member := strings.TrimSpace(renderTOML(map[string]any{key[len(key)-1]: table}))
		if !strings.HasPrefix(strings.TrimLeft(text[brace:], whitespace), "}") {
			member += ","
		}
		text = text[:brace] + member + text[brace:]
	} else {
		text = appendParagraph(text, "["+strings.Join(key, ".")+"]\n"+renderTOML(table))
	}
	if written, err := tableAt(text, key); err != nil || renderTOML(written) != renderTOML(table) {
		return "", fmt.Errorf("%s is not an ordinary table, so nothing can be added to it", strings.Join(key[:len(key)-1], "."))
	}
	return text, nil
}

// tableAt validates the text, and returns the value at key, or nil.
func tableAt(text string, key []string) (any, error) {
	var root map[string]any
	if err := toml.Unmarshal([]byte(text), &root); err != nil {
		reason := strings.TrimPrefix(err.Error(), "toml: ")
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := located.Position()
			return nil, fmt.Errorf("line %d, column %d: %s", line, column, reason)
		}
		return nil, errors.New(reason)
	}
	var value any = root
	for _, name := range key {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value, nil
}

// mergeTables returns want, with what the user added to have.
func mergeTables(have, want any) any {
	kept, hasTable := have.(map[string]any)
	members, wantsTable := want.(map[string]any)
	if !hasTable || !wantsTable {
		return want
	}
	kept = maps.Clone(kept)
	maps.DeleteFunc(kept, func(name string, _ any) bool { return strings.HasPrefix(name, ownVariables) })
	for name, member := range members {
		kept[name] = mergeTables(kept[name], member)
	}
	return kept
}

// renderTOML writes a table's members, one a line.
func renderTOML(table any) string {
	var text strings.Builder
	_ = toml.NewEncoder(&text).SetTablesInline(true).Encode(table) // anything else renders as ""
	return text.String()
}

func removeTable(text string, key []string) (string, error) {
	if _, err := tableAt(text, key); err != nil {
		return "", err
	}
	for _, s := range slices.Backward(statements(text)) {
		switch {
		case len(s.key) < len(key) || !slices.Equal(s.key[:len(key)], key):
		case s.within >= len(key): // goes with the inline table that holds it
		case s.within > 0:
			text = cutInline(text, s)
		case s.header:
			text = cutParagraph(text, lineStart(text, s.start), lineEnd(text, s.end))
		default:
			text = text[:lineStart(text, s.start)] + text[lineEnd(text, s.end):]
		}
	}
	_, err := tableAt(text, key)
	return text, err
}

func cutInline(text string, s statement) string {
	if after, ok := strings.CutPrefix(strings.TrimLeft(text[s.end:], whitespace), ","); ok {
		return text[:s.start] + after
	}
	return strings.TrimSuffix(strings.TrimRight(text[:s.start], " \t"), ",") + text[s.end:]
}

// inlineParent returns the offset after the brace, if the table that is to
// hold key is written inline, and otherwise 0.
func inlineParent(text string, key []string) int {
	for _, s := range statements(text) {
		if slices.Equal(s.key, key[:len(key)-1]) && s.brace > 0 {
			return s.brace
		}
	}
	return 0
}

// statement is a table's header, or a key with its value.
type statement struct {
	key        []string // from the top of the file
	start, end int
	header     bool
	within     int // the length of the key of the inline table that holds it
	brace      int // the offset after "{", if the value is an inline table
}

// statements lists those of a valid text in order. The members of an inline
// table come just before it.
func statements(text string) []statement {
	var (
		parser unstable.Parser
		all    []statement
		table  []string
	)
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind != unstable.KeyValue {
			header := newStatement(nil, node)
			header.header, table = true, header.key
			all = append(all, header)
			continue
		}
		pair := newStatement(table, node)
		if node.Value().Kind == unstable.InlineTable {
			pair.brace = int(node.Value().Raw.Offset) + 1
			for members := node.Value().Children(); members.Next(); {
				member := newStatement(pair.key, members.Node())
				member.within = len(pair.key)
				all = append(all, member)
			}
		}
		all = append(all, pair)
	}
	return all
}

func newStatement(parent []string, node *unstable.Node) statement {
	s := statement{key: slices.Clone(parent)}
	span := node.Raw
	for parts := node.Key(); parts.Next(); {
		s.key = append(s.key, string(parts.Node().Data))
		if node.Kind != unstable.KeyValue {
			span = parts.Node().Raw
		}
	}
	s.start, s.end = int(span.Offset), int(span.Offset+span.Length)
	return s
}
