package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Locate adds the file and line to a fault that was found after decoding. Tables in an
// array count from 1: "agents.2.format". A key that is missing, or within an
// inline value, has the line of what holds it.
func (c Config) Locate(key string, err error) error {
	for ; key != ""; key = key[:max(strings.LastIndex(key, "."), 0)] {
		if line := c.lines[key]; line > 0 {
			return fmt.Errorf("%s, line %d: %w", c.path, line, err)
		}
	}
	return fmt.Errorf("%s: %w", c.path, err)
}

// keyLines maps each key of a valid document to its line.
func keyLines(content []byte) map[string]int {
	lines, counts := map[string]int{}, map[string]int{}
	var parser unstable.Parser
	parser.Reset(content)
	for table := ""; parser.NextExpression(); {
		expression, path := parser.Expression(), ""
		if expression.Kind == unstable.KeyValue {
			path = table
		}
		for parts := expression.Key(); parts.Next(); {
			path = strings.TrimPrefix(path+"."+string(parts.Node().Data), ".")
			if expression.Kind == unstable.ArrayTable && parts.IsLast() {
				counts[path]++
			}
			if counts[path] > 0 {
				path = fmt.Sprint(path, ".", counts[path])
			}
			if lines[path] == 0 {
				lines[path] = parser.Shape(parts.Node().Raw).Start.Line
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return lines
}

func locate(path string, content []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s, line %d: unknown key %q", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s, line %d: %s", path, line, explain(bad))
	}
	// The decoder gives no place for a number where text belongs, so find the line that brings the error on.
	var start []byte
	for line := range bytes.Lines(content) {
		start = append(start, line...)
		if same := decode(start, new(Config)); same != nil && same.Error() == err.Error() {
			return fmt.Errorf("%s, line %d: %w", path, bytes.Count(start[:len(start)-1], []byte("\n"))+1, err)
		}
	}
	return fmt.Errorf("%s: %w", path, err)
}

// explain says what a value must be, where the decoder would name Go's types. Only its message has them.
func explain(bad *toml.DecodeError) string {
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	mismatch := regexp.MustCompile(`^cannot decode TOML (.+?) into .* of type (\S+)$`).FindStringSubmatch(message)
	if mismatch == nil {
		return message
	}
	wanted := "text in quotes"
	switch kind := mismatch[2]; {
	case kind == "uint":
		wanted = "a whole number without quotes"
	case kind == "bool":
		wanted = "true or false, without quotes"
	case strings.HasPrefix(kind, "[]"):
		wanted = "a list in square brackets"
	case kind != "string":
		return fmt.Sprintf("a value of type %s does not fit here", mismatch[1])
	}
	return fmt.Sprintf("the value must be %s, and is of type %s", wanted, mismatch[1])
}
