package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"agentsync/internal/text"
)

// document is a JSON text, perhaps with comments, and where its values are.
// Its edits splice the text, and return the new one.
type document struct {
	text string
	root *hujson.Value
}

// item is an object's member or an array's element.
type item struct {
	name  string
	start int // of the name, if it has one
	value *hujson.Value
}

// parseJSON takes a text of nothing but space and comments for an empty object.
func parseJSON(text string) (document, error) {
	root, err := hujson.Parse([]byte(text + "\n")) // a comment may end the last line
	if err != nil {
		completed := appendParagraph(text, "{}\n")
		var again error
		if root, again = hujson.Parse([]byte(completed)); again != nil {
			return document{}, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
		}
		text = completed
	}
	doc := document{text: text, root: &root}
	if !isObject(doc.root) {
		return document{}, doc.mismatch(doc.root, "the file", "an object")
	}
	return doc, nil
}

func (d document) mismatch(value *hujson.Value, what, want string) error {
	return fmt.Errorf("line %d: %s should be %s", lineNumber(d.text, value.StartOffset), what, want)
}

func isObject(value *hujson.Value) bool { return value.Value.Kind() == '{' }
func isArray(value *hujson.Value) bool  { return value.Value.Kind() == '[' }
func isNull(value *hujson.Value) bool   { return value.Value.Kind() == 'n' }

func items(container *hujson.Value) []item {
	var all []item
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i, member := range c.Members {
			name, _ := member.Name.Value.(hujson.Literal)
			all = append(all, item{name: name.String(), start: member.Name.StartOffset, value: &c.Members[i].Value})
		}
	case *hujson.Array:
		for i, element := range c.Elements {
			all = append(all, item{start: element.StartOffset, value: &c.Elements[i]})
		}
	}
	return all
}

// memberIndex returns the last member of that name, which is the one that
// JSON parsers keep, or -1.
func memberIndex(object *hujson.Value, name string) int {
	for i, member := range slices.Backward(items(object)) {
		if member.name == name && isObject(object) {
			return i
		}
	}
	return -1
}

// find follows key as far as it exists, and says how far that is.
func (d document) find(key []string) (value *hujson.Value, depth int) {
	value = d.root
	for ; depth < len(key); depth++ {
		i := memberIndex(value, key[depth])
		if i < 0 {
			break
		}
		value = items(value)[i].value
	}
	return value, depth
}

func decode(value *hujson.Value) any {
	plain := value.Clone()
	plain.Standardize()
	var decoded any
	_ = json.Unmarshal(plain.Pack(), &decoded) // a number out of range reads as null
	return decoded
}

// render writes a value in the document's style, for a line with the indent.
func (d document) render(value any, indent string, spread bool) string {
	step := ""
	if spread {
		step = d.indentStep()
	}
	encoded, _ := text.JSON(value, step) // settings hold only plain values
	return strings.ReplaceAll(strings.TrimSpace(encoded), "\n", newlineOf(d.text)+indent)
}

func (d document) indentStep() string {
	var step string
	if members := items(d.root); len(members) > 0 {
		step = strings.TrimPrefix(indentAt(d.text, members[0].start), indentAt(d.text, d.root.StartOffset))
	}
	return cmp.Or(step, "  ")
}

// isSpread reports whether a container has a line for each item, or should get one.
func (d document) isSpread(container *hujson.Value) bool {
	if len(items(container)) == 0 {
		return container == d.root || d.isSpread(d.root)
	}
	return strings.Contains(d.text[container.StartOffset:container.EndOffset], "\n")
}

func (d document) replace(old *hujson.Value, value any) string {
	return d.text[:old.StartOffset] + d.render(value, indentAt(d.text, old.StartOffset), d.isSpread(old)) + d.text[old.EndOffset:]
}

// commaAfter returns the offset of the comma that follows a value, or -1.
func (d document) commaAfter(value *hujson.Value) int {
	if offset := value.EndOffset + len(value.AfterExtra); d.text[offset] == ',' {
		return offset
	}
	return -1
}

// insert adds a last item. It goes after any comment on the one before it.
func (d document) insert(container *hujson.Value, name string, value any) string {
	siblings, spread := items(container), d.isSpread(container)
	outer := indentAt(d.text, container.StartOffset)
	indent := outer + d.indentStep()
	if len(siblings) > 0 && lineStart(d.text, siblings[0].start) > container.StartOffset {
		indent = indentAt(d.text, siblings[0].start)
	}
	added := d.render(value, indent, spread)
	if isObject(container) {
		added = d.render(name, "", false) + ": " + added
	}
	closing := container.EndOffset - 1
	head := strings.TrimRight(d.text[:closing], whitespace)
	gap := d.text[len(head):closing]
	if len(siblings) > 0 {
		if last := siblings[len(siblings)-1].value; d.commaAfter(last) >= 0 {
			added += ","
		} else {
			head = head[:last.EndOffset] + "," + head[last.EndOffset:]
		}
	} else if spread && !strings.Contains(gap, "\n") {
		gap = newlineOf(d.text) + outer
	}
	if spread {
		added = newlineOf(d.text) + indent + added
	} else if len(siblings) > 0 {
		added = " " + added
	}
	return head + added + gap + d.text[closing:]
}

// remove drops an item and one comma. Comments around it stay.
func (d document) remove(container *hujson.Value, index int) string {
	siblings := items(container)
	gone := siblings[index]
	before, after := d.text[:gone.start], d.text[gone.value.EndOffset:]
	if comma := d.commaAfter(gone.value); comma >= 0 {
		after = d.text[gone.value.EndOffset:comma] + d.text[comma+1:]
	} else if index > 0 {
		comma = d.commaAfter(siblings[index-1].value)
		before = before[:comma] + before[comma+1:]
	}
	head := strings.TrimRight(before, whitespace)
	rest := strings.TrimLeft(after, whitespace)
	switch {
	case len(head) == container.StartOffset+1 && len(rest) == len(d.text)-container.EndOffset+1:
		return head + rest // nothing is left between the brackets
	case strings.Contains(before[len(head):], "\n") && !strings.Contains(after[:len(after)-len(rest)], "\n"):
		return before + rest // the line end may be that of a comment
	default:
		return head + after
	}
}
