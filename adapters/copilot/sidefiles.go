package copilot

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

func readWorkspace(path, session string, sink adapters.Sink) error {
	data, err := readonly.ReadFile(path)
	if err != nil {
		return err
	}
	text := strings.ToValidUTF8(string(data), "")
	sink.Annotate(session, model.Annotation{
		Title: cmp.Or(yamlScalar(text, "name"), yamlScalar(text, "summary")),
		Cwd:   recorded.Path("", yamlScalar(text, "cwd")),
	})
	return nil
}

// yamlScalar returns a top-level value on one line, whether it is plain, quoted
// or a block. The file is a flat list of those, which needs no YAML library.
func yamlScalar(text, key string) string {
	_, rest, found := strings.Cut("\n"+text, "\n"+key+":")
	if !found {
		return ""
	}
	var lines []string
	for line := range strings.Lines(rest) {
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			if line[0] != ' ' {
				break
			}
			lines = append(lines, trimmed)
		}
	}
	value := strings.Join(lines, " ")
	switch {
	case value == "" || value == "null":
		return ""
	case value[0] == '|' || value[0] == '>':
		return strings.Join(lines[1:], " ")
	case value[0] == '\'':
		return strings.ReplaceAll(strings.TrimSuffix(value[1:], "'"), "''", "'")
	case value[0] == '"':
		if unquoted, err := strconv.Unquote(value); err == nil {
			return unquoted
		}
	}
	return value
}

// readTodos reads the table that the agent keeps its plan in, once it has one.
func readTodos(ctx context.Context, path, session string, sink adapters.Sink) error {
	rows, err := readonly.ReadDB(ctx, path, func(db *readonly.DB) ([]readonly.Row, error) {
		columns, err := db.Columns("todos")
		if err != nil || !columns["title"] || !columns["status"] {
			return nil, err
		}
		return db.Rows("SELECT title, status = 'done' FROM todos ORDER BY rowid")
	})
	if err != nil {
		return err
	}
	todos := []model.Todo{}
	for _, row := range rows {
		todos = append(todos, model.Todo{Text: row.Text(0), Done: row.Int(1) == 1})
	}
	sink.Annotate(session, model.Annotation{Todos: todos})
	return nil
}
