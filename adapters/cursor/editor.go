package cursor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// editor is one read of the global state.vscdb. The file can be gigabytes and
// holds login tokens, so values are only ever selected by their keys.
type editor struct {
	*readonly.DB
	book      *storefile.Rows
	folders   *folderFinder
	composers map[string]bool // Cursor's word for conversations
}

func (a *adapter) readEditor(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	return storefile.ReadRows(ctx, path, cursor, sink, func(db *readonly.DB, book *storefile.Rows) error {
		e := editor{DB: db, book: book, folders: a.newFolderFinder(ctx, db)}
		return e.read()
	})
}

func (e *editor) read() error {
	tables, err := e.Tables()
	switch {
	case err != nil:
		return err
	case len(tables) > 0 && !tables["ItemTable"] && !tables["cursorDiskKV"]:
		return errors.New("it has neither an ItemTable nor a cursorDiskKV; the format may have changed")
	case !tables["cursorDiskKV"]:
		return nil // in 2024 each window kept its own chats
	}
	rows, err := e.stamps("composerData")
	if err != nil {
		return err
	}
	e.composers = model.SetOf(rows, func(row readonly.Row) string { return row.Text(0) })
	e.book.Retain(func(id string) bool { return e.composers[id] })
	if err := e.touchComposersOfNewRows(); err != nil {
		return err
	}
	if len(rows) == 0 {
		return e.checkNoBubbles()
	}
	for _, row := range rows {
		if id, stamp := row.Text(0), row.Text(1); id != "" && e.book.Due(id, stamp) {
			e.readComposer(id, stamp)
		}
	}
	return nil
}

// stamps lists the rows named prefix:ID, newest first, as ID and stamp. A
// value's length is known without reading the pages that hold it.
func (e *editor) stamps(prefix string) ([]readonly.Row, error) {
	return e.Rows(`SELECT substr(key, length(?1) + 2), rowid || ' ' || ifnull(octet_length(value), 0)
		FROM cursorDiskKV WHERE key >= ?1 || ':' AND key < ?1 || ';' ORDER BY +rowid DESC`, prefix)
}

func (e *editor) value(key string) (string, error) {
	return e.Text(`SELECT value FROM cursorDiskKV WHERE key = ?`, key)
}

// touchComposersOfNewRows catches a bubble that is written after its composer.
func (e *editor) touchComposersOfNewRows() error {
	const window = 2000 // of the newest rows; older ones have changed their composers by now
	rows, err := e.Rows(`SELECT max(rowid) FROM cursorDiskKV`)
	if err != nil {
		return err
	}
	newest := rows[0].Int(0)
	known := e.book.Advance(newest)
	rows, err = e.Rows(`SELECT key FROM cursorDiskKV WHERE rowid > ?`, max(known, newest-window))
	for _, row := range rows {
		if rest, isBubble := strings.CutPrefix(row.Text(0), "bubbleId:"); isBubble {
			id, _, _ := strings.Cut(rest, ":")
			e.book.Touch(id)
		}
	}
	return err
}

func (e *editor) checkNoBubbles() error {
	found, err := e.Text(`SELECT 1 FROM cursorDiskKV WHERE key >= 'bubbleId:' AND key < 'bubbleId;' LIMIT 1`)
	if found != "" {
		return errors.New("it has messages but no composerData rows; the format may have changed")
	}
	return err
}

func (e *editor) readComposer(id, stamp string) {
	thread := model.Thread{ID: e.book.ID(id), Rank: rankEditor}
	messages, err := e.describe(id, &thread)
	if err != nil {
		e.book.Problem("session %s: %v", id, err)
	}
	e.book.Update(id, stamp, &thread, messages)
}

// describe fills in a composer's thread, and lists its messages.
func (e *editor) describe(id string, thread *model.Thread) (storefile.Messages, error) {
	text, err := e.value("composerData:" + id)
	if err != nil || text == "" {
		return storefile.Messages{}, err // a deleted composer leaves a NULL
	}
	if !recorded.Valid(text) {
		return storefile.Messages{}, errors.New("its composerData is not valid JSON")
	}
	composer := gjson.Parse(text).Map()
	if parent := composer["subagentInfo"].Get("parentComposerId").Str; parent != "" && thread.ID.Subagent == "" {
		thread.ID = model.ThreadID{Session: e.book.ID(parent).Session, Subagent: id}
	}
	if thread.ID.Subagent == "" && composer["isSubagent"].Bool() {
		return storefile.Messages{}, nil // hidden until its parent names it
	}
	for _, child := range append(composer["subagentComposerIds"].Array(), composer["subComposerIds"].Array()...) {
		if e.composers[child.Str] {
			e.book.Adopt(child.Str, thread.ID.Session)
		}
	}
	thread.Title = composer["name"].Str
	thread.Started, thread.Updated = recorded.Millis(composer["createdAt"].Int()), recorded.Millis(composer["lastUpdatedAt"].Int())
	thread.ContextUsed, thread.ContextWindow = int(composer["contextTokensUsed"].Int()), int(composer["contextTokenLimit"].Int())
	thread.Todos = []model.Todo{}
	for _, item := range composer["todos"].Array() {
		thread.Todos = append(thread.Todos, todo(embedded(item)))
	}
	talk, err := e.conversation(id, composer)
	if err != nil || len(talk.headers) == 0 {
		return storefile.Messages{}, err
	}
	thread.Cwd, thread.CwdKey = e.folders.find(id, composer, talk)
	if thread.ID.Subagent == "" {
		if err := e.disown(id, talk, thread); err != nil {
			return storefile.Messages{}, err
		}
	}
	return talk.messages(thread), nil
}

// conversation finds a composer's bubbles. Rows that its list leaves out
// belong to turns that were rewound.
func (e *editor) conversation(id string, composer map[string]gjson.Result) (*conversation, error) {
	status := composer["status"].Str
	talk := &conversation{
		finished: (status == "completed" || status == "aborted") && len(composer["generatingBubbleIds"].Array()) == 0,
		file:     e.file,
	}
	if inline := composer["conversation"].Array(); len(inline) > 0 {
		talk.inline(inline, embedded(composer["capabilities"].Get("#(type==15).data.bubbleDataMap")).Map())
		return talk, nil
	}
	rows, err := e.stamps("bubbleId:" + id)
	if len(rows) == 0 {
		return talk, err // an abandoned tab, or one whose bubbles were pruned
	}
	if len(rows) > 1 && !composer["fullConversationHeadersOnly"].Exists() {
		return nil, errors.New("it has bubbles but no list of them; the format may have changed")
	}
	stamps := make(map[string]string, len(rows))
	for _, row := range rows {
		stamps[row.Text(0)] = row.Text(1)
	}
	for _, listed := range composer["fullConversationHeadersOnly"].Array() {
		bubbleID := listed.Get("bubbleId").Str
		talk.headers = append(talk.headers, header{id: bubbleID, byUser: listed.Get("type").Int() == userBubble, stamp: stamps[bubbleID]})
	}
	talk.load = func(i int) (bubble, error) {
		text, err := e.value("bubbleId:" + id + ":" + talk.headers[i].id)
		if err == nil && text != "" && !recorded.Valid(text) {
			return nil, fmt.Errorf("bubble %s is not valid JSON", talk.headers[i].id)
		}
		return gjson.Parse(text).Map(), err
	}
	return talk, err
}

// file returns a whole file that an edit's result refers to; nil if it is gone.
func (e *editor) file(key string) *string {
	if !strings.HasPrefix(key, "composer.content.") {
		return nil
	}
	rows, err := e.Rows(`SELECT value FROM cursorDiskKV WHERE key = ?`, key)
	if err != nil || len(rows) == 0 {
		return nil
	}
	return new(rows[0].Text(0))
}
