package storefile

import (
	"iter"
	"strconv"

	"github.com/tidwall/gjson"
)

// Value is a part of a parsed text. The zero Value is a missing one, and like a
// value of another type it gives "", false or nothing.
type Value struct {
	tree *Tree
	at   int32
}

// Raw returns the value as it is written, without a copy.
func (v Value) Raw() []byte {
	if v.tree == nil {
		return nil
	}
	n := &v.tree.nodes[v.at]
	return v.tree.text[n.start:n.end]
}

func (v Value) startsWith(c byte) bool {
	return v.tree != nil && v.tree.text[v.tree.nodes[v.at].start] == c
}

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v.startsWith('"') }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v.startsWith('[') }

// Bool reports whether the value is true.
func (v Value) Bool() bool { return v.startsWith('t') }

// Bytes returns the text of a string, with no copy unless it has escapes.
func (v Value) Bytes() []byte {
	if !v.IsString() {
		return nil
	}
	return unquote(v.Raw(), v.tree.nodes[v.at].escaped)
}

// Str returns a copy of the text of a string.
func (v Value) Str() string {
	if v.IsString() && v.tree.nodes[v.at].escaped {
		return gjson.ParseBytes(v.Raw()).Str
	}
	return string(v.Bytes())
}

// StrLike is Str, but saves the copy if the text is the likely one.
func (v Value) StrLike(likely string) string {
	if v.Is(likely) {
		return likely
	}
	return v.Str()
}

// Is reports whether the value is a string with that text.
func (v Value) Is(text string) bool { return v.IsString() && string(v.Bytes()) == text }

// Scalar returns a string or a number as text.
func (v Value) Scalar() string { return gjson.ParseBytes(v.Raw()).String() }

// Int returns a number without its fraction.
func (v Value) Int() int {
	if whole, err := strconv.Atoi(string(v.Raw())); err == nil {
		return whole
	}
	return int(gjson.ParseBytes(v.Raw()).Int())
}

func unquote(quoted []byte, escaped bool) []byte {
	if escaped {
		return []byte(gjson.ParseBytes(quoted).Str)
	}
	return quoted[1 : len(quoted)-1]
}

// Get returns an object's first member with that key.
func (v Value) Get(key string) Value {
	for name, member := range v.Members() {
		if string(name) == key {
			return member
		}
	}
	return Value{}
}

// Members yields the keys and values of an object.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if !v.startsWith('{') {
			return
		}
		text, nodes := v.tree.text, v.tree.nodes
		for at := v.at + 1; at < nodes[v.at].next; at = nodes[at].next {
			n := &nodes[at]
			if !yield(unquote(text[n.key:n.keyEnd], n.keyEscaped), Value{v.tree, at}) {
				return
			}
		}
	}
}

// Items yields the items of an array. An object counts as an array of itself.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		first := v.at
		if v.IsArray() {
			first++
		} else if !v.startsWith('{') {
			return
		}
		nodes := v.tree.nodes
		for at := first; at < nodes[v.at].next; at = nodes[at].next {
			if !yield(Value{v.tree, at}) {
				return
			}
		}
	}
}
