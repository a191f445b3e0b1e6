package recorded

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// safeDepth is as deep as gjson may be left to recurse: it has no limit of its
// own, and a stack that overflows ends the process.
const safeDepth = 100_000

// Valid reports whether text is JSON, nested no deeper than can be read.
func Valid(text string) bool {
	if len(text) > safeDepth && strings.Count(text, "[")+strings.Count(text, "{") > safeDepth {
		return json.Valid([]byte(text))
	}
	return gjson.Valid(text)
}

// ValidBytes is Valid without a copy.
func ValidBytes(text []byte) bool {
	if len(text) > safeDepth && bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > safeDepth {
		return json.Valid(text)
	}
	return gjson.ValidBytes(text)
}
