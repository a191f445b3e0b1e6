package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/render"
)

// maxResult bounds a tool's text, in bytes.
const maxResult = 40_000

// tool is a tool's definition and what it does. Its hints are in adapters.Tools.
type tool struct {
	name, description string
	delivers          bool // its own result passes on the caller's news
	waits             bool // it may take long, so it holds no worker

	schema func() mcp.ToolInputSchema
	call   func(*toolCall, map[string]any) (*mcp.CallToolResult, error)
}

var tools []tool

// define adds a tool. The fields of A are its arguments: one is required
// unless its json tag says omitempty, and its jsonschema tag describes it.
func define[A any](t tool, run func(*toolCall, A) (*mcp.CallToolResult, error)) {
	t.schema = sync.OnceValue(schemaOf[A])
	t.call = func(c *toolCall, given map[string]any) (*mcp.CallToolResult, error) {
		var args A
		if err := t.decode(given, &args); err != nil {
			return nil, err
		}
		return run(c, args)
	}
	tools = append(tools, t)
}

// schemaOf is the library's schema of A, in the plain form that every agent
// accepts: a list is never null, and nothing is said of other properties.
func schemaOf[A any]() mcp.ToolInputSchema {
	var schema mcp.ToolInputSchema
	_ = json.Unmarshal(mcp.NewTool("", mcp.WithInputSchema[A]()).RawInputSchema, &schema) // the library has just encoded it
	schema.AdditionalProperties = nil
	for _, property := range schema.Properties {
		if property := property.(map[string]any); property["items"] != nil {
			property["type"] = "array"
		}
	}
	return schema
}

func (t tool) definition() mcp.Tool {
	hints := adapters.Tools[t.name]
	annotations := mcp.ToolAnnotation{ReadOnlyHint: new(hints.ReadOnly), OpenWorldHint: new(hints.OpenWorld)}
	if !hints.ReadOnly {
		annotations.DestructiveHint = new(hints.Destructive)
	}
	if hints.Idempotent { // MCP's default is false, and every session pays for these words
		annotations.IdempotentHint = new(true)
	}
	return mcp.Tool{Name: t.name, Description: t.description, InputSchema: t.schema(), Annotations: annotations}
}

// decode refuses an unknown argument: a mistyped recipient must not turn a
// message into a broadcast.
func (t tool) decode(given map[string]any, args any) error {
	properties, required := t.schema().Properties, t.schema().Required
	delete(given, adapters.OrderingArgument)
	for name, value := range given {
		property, known := properties[name].(map[string]any)
		if !known {
			return fmt.Errorf("%s has no argument %q", t.name, name)
		}
		if number, isNumber := value.(float64); isNumber && property["type"] == "string" {
			given[name] = fmt.Sprint(int64(number)) // a row number, or a budget
		}
	}
	if i := slices.IndexFunc(required, func(name string) bool { return given[name] == nil }); i >= 0 {
		return fmt.Errorf("%s needs the argument %q", t.name, required[i])
	}
	encoded, _ := json.Marshal(given)
	err := json.Unmarshal(encoded, args)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name, _, _ := strings.Cut(wrong.Field, ".")
		property, _ := properties[name].(map[string]any)
		if items, isList := property["items"].(map[string]any); isList && wrong.Type.Kind() != reflect.Slice {
			property = items
		}
		return fmt.Errorf("the argument %q must be of type %s, not %s", name, property["type"], wrong.Value)
	}
	return err
}

// textResult gives what write writes to a page, cut to size if need be.
func textResult(write func(render.Page)) *mcp.CallToolResult {
	var out bytes.Buffer
	write(render.Page{Out: &out, ForModel: true})
	if out.Len() > maxResult {
		out.Truncate(bytes.LastIndexByte(out.Bytes()[:maxResult], '\n') + 1)
		out.WriteString("(Cut here for length. Ask for less, or use the agentsync command in a shell.)")
	}
	return mcp.NewToolResultText(strings.TrimRight(out.String(), "\n"))
}

// jsonResult gives a value, which the tool has bounded, as JSON.
func jsonResult(value any) (*mcp.CallToolResult, error) {
	encoded, err := json.Marshal(model.WithLists(value))
	return mcp.NewToolResultText(string(encoded)), err
}

// head returns the leading items whose JSON fits in room bytes, and how many do not.
func head[T any](items []T, room int) (kept []T, leftOut int) {
	for i, item := range items {
		encoded, _ := json.Marshal(item)
		if room -= len(encoded) + 1; room < 0 {
			return items[:i], len(items) - i
		}
	}
	return items, 0
}

// report calls the node, and words its answer as the command line does.
func report[A, R any](c *toolCall, op api.Op[A, R], args A, write func(render.Page, R)) (*mcp.CallToolResult, error) {
	result, err := client.Call(c.ctx, c.client, op, args)
	return textResult(func(page render.Page) { write(page, result) }), err
}
