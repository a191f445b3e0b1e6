package config

import (
	"fmt"
	"strings"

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
