package cursor

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// windowCache remembers which composers each window's own database lists, so
// that only those that have changed are opened again.
type windowCache struct {
	mu    sync.Mutex
	known map[string]window // by its folder's name in workspaceStorage
}

type window struct {
	stamp     string
	composers []string
}

// byComposer maps composers to their windows.
func (c *windowCache) byComposer(ctx context.Context, storage string) map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	dirs, _ := readonly.ReadDir(storage)
	current, windowOf := make(map[string]window, len(dirs)), map[string]string{}
	for _, dir := range dirs {
		path := filepath.Join(storage, dir.Name(), stateFile)
		w := c.known[dir.Name()]
		if stamp := readonly.Stamp(path) + ";" + readonly.Stamp(path+"-wal"); stamp != w.stamp {
			// A failure is reported where the file is read as a source.
			if composers, err := readonly.ReadDB(ctx, path, listComposers); err == nil {
				w = window{stamp, composers}
			}
		}
		current[dir.Name()] = w
		for _, id := range w.composers {
			windowOf[id] = dir.Name()
		}
	}
	c.known = current
	return windowOf
}

func listComposers(db *readonly.DB) (ids []string, err error) {
	rows, err := db.Rows(`SELECT value FROM ItemTable
		WHERE key = 'composer.composerData' OR key GLOB 'workbench.panel.composerChatViewPane*'`)
	for _, row := range rows {
		value := gjson.Parse(row.Text(0))
		ids = append(ids, recorded.Strings(value.Get("allComposers.#.composerId").Array())...)
		ids = append(ids, recorded.Strings(value.Get("selectedComposerIds").Array())...)
		for key := range value.ForEach {
			if id, ok := strings.CutPrefix(key.Str, "workbench.panel.aichat.view."); ok {
				ids = append(ids, id)
			}
		}
	}
	return ids, err
}

// readOldChats reads the chats that a window's database held in 2024.
func readOldChats(ctx context.Context, path string, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	chats, err := storefile.WorkspaceChats(ctx, path, "workbench.panel.aichat.view.aichat.chatdata")
	if err != nil {
		return adapters.Progress{}, err
	}
	book, held, dir := storefile.OpenRows(cursor), map[string]bool{}, storefile.WorkspaceFolder(filepath.Dir(path))
	for _, tab := range chats.Get("tabs").Array() {
		id := tab.Get("tabId").Str
		if id == "" || held[id] {
			continue
		}
		if held[id] = true; book.Due(id, dir+tab.Raw) {
			// A chat that was migrated to a composer may have gone on there.
			thread := model.Thread{
				ID: model.ThreadID{Session: id}, Rank: rankTextTranscript, Cwd: dir,
				Title: tab.Get("chatTitle").Str, Updated: recorded.Millis(tab.Get("lastSendTime").Int()),
			}
			book.Update(id, dir+tab.Raw, &thread, storefile.LoadedMessages(oldChat(tab)))
		}
	}
	book.Retain(func(id string) bool { return held[id] })
	return book.Flush(sink)
}

func oldChat(tab gjson.Result) (messages [][]model.Entry) {
	for _, bubble := range tab.Get("bubbles").Array() {
		var b recorded.Builder
		text := cmp.Or(bubble.Get("text").Str, bubble.Get("rawText").Str)
		if bubble.Get("type").Str == "user" {
			b.Prompt(text)
		} else {
			b.Reply(text)
			b.TurnEnd()
		}
		if text != "" { // an unused tab has one empty bubble
			messages = append(messages, b.List)
		}
	}
	return messages
}
