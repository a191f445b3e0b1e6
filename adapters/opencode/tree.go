package opencode

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// tree is the storage folder of versions before 1.2, with one file each in
// session/<project>/, message/<session>/ and part/<message>/.
type tree string

func (t tree) sessions() string { return filepath.Join(string(t), "session") }

func (t tree) read(source string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	s, err := readSessionFile(source)
	if err != nil {
		return adapters.Progress{}, err
	}
	project := filepath.Dir(source)
	thread := s.thread(rankTree, func(id string) string {
		parent, _ := readSessionFile(filepath.Join(project, filepath.Base(id)+".json"))
		return parent.parent
	})
	todos, _ := readonly.ReadFile(filepath.Join(string(t), "todo", s.id+".json")) // most sessions have none
	for _, item := range gjson.ParseBytes(todos).Array() {
		thread.Todos = append(thread.Todos, todo(item.Get("content").Str, item.Get("status").Str))
	}
	headers, forkedFrom := s.own(t.headers(s.id), func(created int64) string { return t.authorOf(project, created) })
	thread.ForkedFrom = forkedFrom

	book := storefile.OpenRows(cursor)
	book.Update(s.id, fmt.Sprint(s), &thread, storefile.Messages{
		Stamps: stamps(headers),
		Load:   func(i int) ([]model.Entry, error) { return t.message(&thread, headers[i]) },
	})
	return book.Flush(sink)
}

// readSessionFile takes the id from the file's name, as it goes into paths.
func readSessionFile(path string) (session, error) {
	content, err := readonly.ReadFile(path)
	if err != nil {
		return session{}, err
	}
	data := gjson.ParseBytes(content)
	if !recorded.ValidBytes(content) || !data.Get("id").Exists() {
		return session{}, errors.New("not a session in JSON")
	}
	return session{
		id: recorded.Stem(path), parent: data.Get("parentID").Str,
		directory: data.Get("directory").Str, title: data.Get("title").Str,
		created: data.Get("time.created").Int(), updated: data.Get("time.updated").Int(),
		undoneFrom: data.Get("revert.messageID").Str,
	}, nil
}

// headers gives each message its own text as its stamp, which is rewritten
// once its parts are complete. One that is unreadable keeps its place by name.
func (t tree) headers(id string) []header {
	var headers []header
	var created int64
	for _, path := range readonly.Glob(filepath.Join(string(t), "message", id), "*.json") {
		content, _ := readonly.ReadFile(path) // reported when it is parsed
		created = cmp.Or(gjson.GetBytes(content, "time.created").Int(), created)
		headers = append(headers, header{id: recorded.Stem(path), created: created, stamp: string(content)})
	}
	slices.SortStableFunc(headers, func(a, b header) int { return cmp.Compare(a.created, b.created) })
	return headers
}

func (t tree) authorOf(project string, created int64) string {
	for _, path := range readonly.Glob(project, "*.json") {
		s, err := readSessionFile(path)
		if err == nil && s.parent == "" && s.created <= created &&
			slices.ContainsFunc(t.headers(s.id), func(h header) bool { return h.created == created }) {
			return s.id
		}
	}
	return ""
}

func (t tree) message(thread *model.Thread, h header) ([]model.Entry, error) {
	var parts []string
	for _, path := range readonly.Glob(filepath.Join(string(t), "part", h.id), "*.json") {
		content, _ := readonly.ReadFile(path) // reported when it is parsed
		parts = append(parts, string(content))
	}
	return parseMessage(thread, h.id, h.stamp, parts)
}
