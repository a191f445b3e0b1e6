package storefile

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// maxDepth bounds the recursion, since a stack that overflows ends the process.
const maxDepth = 100_000

// invalid is returned in place of a position in the text.
const invalid = -1

// Tree holds one parsed text at a time, and reuses its memory for the next.
//
// It is written by hand for speed. With valyala/fastjson the first list of a 200 MB store takes 1.2 times the CPU,
// and 1.4 times if damaged lines are to be refused. That module also keeps half a surrogate pair as its escape.
type Tree struct {
	text  []byte
	nodes []node // in the order of the text
}

// node says where a value lies in the text.
type node struct {
	key, keyEnd int32 // with its quotes, if it is a member of an object
	start, end  int32
	next        int32 // the first node that is not inside it

	escaped, keyEscaped bool
}

// Parse returns the value that text holds, or false if that is not JSON. The
// value lasts until text changes or Parse is called again.
func (t *Tree) Parse(text []byte) (Value, bool) {
	t.text, t.nodes = text, t.nodes[:0]
	if len(text) > math.MaxInt32 {
		return Value{}, false
	}
	end := t.parseValue(skipSpace(text, 0), node{}, 0)
	if end == invalid || skipSpace(text, end) != len(text) {
		return Value{}, false
	}
	return Value{tree: t}, true
}

// TreeOf parses a text by itself. What is not JSON gives a missing value.
func TreeOf(text string) Value {
	value, _ := new(Tree).Parse([]byte(text))
	return value
}

// parseValue adds the value that starts at i, and returns its end. Of n, only the key is set.
func (t *Tree) parseValue(i int, n node, depth int) (end int) {
	text, at := t.text, len(t.nodes)
	if i >= len(text) || depth > maxDepth {
		return invalid
	}
	t.nodes = append(t.nodes, n)
	escaped := false
	switch text[i] {
	case '"':
		end, escaped = endOfString(text, i)
	case '{':
		end = t.parseChildren(i, '}', depth+1)
	case '[':
		end = t.parseChildren(i, ']', depth+1)
	case 't':
		end = endOfWord(text, i, "true")
	case 'f':
		end = endOfWord(text, i, "false")
	case 'n':
		end = endOfWord(text, i, "null")
	default:
		end = endOfNumber(text, i)
	}
	added := &t.nodes[at]
	added.start, added.end, added.next, added.escaped = int32(i), int32(end), int32(len(t.nodes)), escaped
	return end
}

// parseChildren adds what is in the object or array that starts at i, and returns its end.
func (t *Tree) parseChildren(i int, closer byte, depth int) (end int) {
	text := t.text
	i = skipSpace(text, i+1)
	if holds(text, i, closer) {
		return i + 1
	}
	for {
		var child node
		if closer == '}' {
			if !holds(text, i, '"') {
				return invalid
			}
			keyEnd, escaped := endOfString(text, i)
			child = node{key: int32(i), keyEnd: int32(keyEnd), keyEscaped: escaped}
			i = skipSpace(text, keyEnd)
			if !holds(text, i, ':') {
				return invalid
			}
			i = skipSpace(text, i+1)
		}
		i = skipSpace(text, t.parseValue(i, child, depth))
		switch {
		case holds(text, i, ','):
			i = skipSpace(text, i+1)
		case holds(text, i, closer):
			return i + 1
		default:
			return invalid
		}
	}
}

// holds reports whether c is at i, which may be invalid or past the end.
func holds(text []byte, i int, c byte) bool { return uint(i) < uint(len(text)) && text[i] == c }

// skipSpace leaves an invalid position as it is.
func skipSpace(text []byte, i int) int {
	const spaces uint64 = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\r'
	for uint(i) < uint(len(text)) && text[i] <= ' ' && spaces>>text[i]&1 == 1 {
		i++
	}
	return i
}

func endOfString(text []byte, i int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i++; i < len(text); {
		// Eight bytes at a time, up to the first quote, backslash or control character.
		if i+8 <= len(text) {
			word := binary.LittleEndian.Uint64(text[i:])
			quotes, backslashes := word^('"'*ones), word^('\\'*ones)
			special := ((quotes - ones) | (backslashes - ones) | (word - ' '*ones)) &^ word & highs
			if special == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(special) / 8
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1, escaped
		case c == '\\':
			i, escaped = endOfEscape(text, i), true
			if i == invalid {
				return invalid, false
			}
		case c < ' ':
			return invalid, false
		default:
			i++
		}
	}
	return invalid, false
}

func endOfEscape(text []byte, i int) int {
	if i+1 == len(text) {
		return invalid
	}
	switch text[i+1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		if i+6 <= len(text) && isHex(text[i+2]) && isHex(text[i+3]) && isHex(text[i+4]) && isHex(text[i+5]) {
			return i + 6
		}
	}
	return invalid
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }

func endOfWord(text []byte, i int, word string) int {
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end
	}
	return invalid
}

func endOfNumber(text []byte, i int) int {
	if holds(text, i, '-') {
		i++
	}
	if holds(text, i, '0') {
		i++
	} else {
		i = endOfDigits(text, i)
	}
	if holds(text, i, '.') {
		i = endOfDigits(text, i+1)
	}
	if !holds(text, i, 'e') && !holds(text, i, 'E') {
		return i
	}
	if holds(text, i+1, '+') || holds(text, i+1, '-') {
		i++
	}
	return endOfDigits(text, i+1)
}

// endOfDigits wants at least one.
func endOfDigits(text []byte, start int) int {
	i := start
	for i < len(text) && '0' <= text[i] && text[i] <= '9' {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
