package storefile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
	"agentsync/internal/text"
)

// ReadDocument parses a file. One that is caught half written is an error, so that
// what was read of it before still stands.
func ReadDocument(path string) (gjson.Result, error) {
	data, err := readonly.ReadFile(path)
	if err != nil {
		return gjson.Result{}, err
	}
	text := strings.ToValidUTF8(string(text.ToUTF8(data)), "\ufffd")
	if !recorded.Valid(text) {
		return gjson.Result{}, fmt.Errorf("%s is not valid JSON: it is damaged, or still being written", filepath.Base(path))
	}
	return gjson.Parse(text), nil
}

// Conversation is all that one source holds now.
type Conversation struct {
	Thread model.Thread
	// Messages has the entries of each message that could have given any.
	Messages [][]model.Entry
	Problems []string
}

// Send passes to sink what has changed since cursor.
func (c Conversation) Send(cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	for _, message := range c.Messages {
		for _, entry := range message {
			c.Thread.Started = cmp.Or(c.Thread.Started, entry.Time)
			c.Thread.Updated = model.Later(c.Thread.Updated, entry.Time)
		}
	}
	rows := OpenRows(cursor)
	rows.Update("conversation", "", &c.Thread, LoadedMessages(c.Messages))
	for _, problem := range c.Problems {
		rows.Problem("%s", problem)
	}
	return rows.Flush(sink)
}

// Excerpt returns size bytes from the start of a file, or with a negative size from its end.
// It returns less of a file that is shorter or cannot be read.
func Excerpt(path string, size int64) string {
	file, err := readonly.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	var offset int64
	if size < 0 {
		offset, size = max(info.Size()+size, 0), -size
	}
	data := make([]byte, min(size, info.Size()))
	n, _ := file.ReadAt(data, offset)
	return string(data[:n])
}
