package cline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

// A task can be carried over into the command-line program's store, which is then the newer.
const (
	rankTask = iota + 1
	rankSession
)

// readList returns the array at key, "@this" for the whole file. A file that is
// not there yet is empty, as a conversation's files appear one by one.
func readList(path, key string) (file gjson.Result, list []gjson.Result, err error) {
	file, err = storefile.ReadDocument(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file, nil, nil
	case err == nil && !file.Get(key).IsArray():
		err = fmt.Errorf("%s has no list of messages; the format may have changed", filepath.Base(path))
	}
	return file, file.Get(key).Array(), err
}

func readSession(source string, c *storefile.Conversation) error {
	file, messages, err := readList(source, "messages")
	if err != nil {
		return err
	}
	folder := filepath.Dir(source)
	manifest, _ := storefile.ReadDocument(filepath.Join(folder, filepath.Base(folder)+".json")) // it only describes
	c.Thread = model.Thread{
		ID: model.ThreadID{Session: filepath.Base(folder)}, Rank: rankSession,
		Cwd:     recorded.Path("", cmp.Or(manifest.Get("cwd").Str, manifest.Get("workspace_root").Str)),
		Title:   manifest.Get("metadata.title").Str,
		Started: recorded.Time(cmp.Or(manifest.Get("started_at").Str, manifest.Get("created_at").Str)),
		Updated: recorded.Time(file.Get("updated_at").Str),
	}
	if role := file.Get("agent").Str; role != "" && role != "lead" {
		lead, _, _ := strings.Cut(filepath.Base(folder), "__")
		c.Thread.ID = model.ThreadID{
			Session:  cmp.Or(manifest.Get("parent_session_id").Str, lead),
			Subagent: strings.TrimSuffix(filepath.Base(source), messagesSuffix),
		}
	}
	(&conversation{Conversation: c, plainPrompts: true}).read(messages)
	return nil
}

func readTask(source string, c *storefile.Conversation) error {
	folder := filepath.Dir(source)
	_, messages, err := readList(source, "@this")
	if err != nil {
		return err
	}
	_, shown, err := readList(filepath.Join(folder, screenFile), "@this")
	if err != nil {
		return err
	}
	item, _ := storefile.ReadDocument(filepath.Join(folder, taskItemFile)) // only the fork writes it
	id := filepath.Base(folder)
	c.Thread = model.Thread{ID: model.ThreadID{Session: id}, Rank: rankTask, Cwd: recorded.Path("", item.Get("workspace").Str)}
	if c.Thread.Cwd == "" {
		c.Thread.Cwd = taskDirectory(folder, messages)
	}
	if root := cmp.Or(item.Get("rootTaskId").Str, item.Get("parentTaskId").Str); root != "" && root != id {
		c.Thread.ID = model.ThreadID{Session: root, Subagent: id}
	}
	created, _ := strconv.ParseInt(id, 10, 64) // Cline names a task after its time
	(&conversation{Conversation: c, screen: readScreen(shown), now: recorded.Millis(created)}).read(messages)
	if len(shown) > 0 {
		c.Thread.Updated = recorded.Millis(shown[len(shown)-1].Get("ts").Int())
	}
	return nil
}

// taskDirectory tries the description of the workspace that the model was
// given, and then the list of all tasks, which is large.
func taskDirectory(folder string, messages []gjson.Result) string {
	if len(messages) > 0 {
		details, _ := recorded.Element(textOf(messages[0].Get("content")), "environment_details")
		for _, heading := range []string{"# Current Working Directory (", "# Current Workspace Directory ("} {
			_, rest, _ := strings.Cut(details, heading)
			if dir, _, _ := strings.Cut(rest, ") Files"); recorded.IsAbs(dir) && !strings.Contains(dir, "\n") {
				return recorded.Path("", dir)
			}
		}
	}
	history, _ := storefile.ReadDocument(filepath.Join(folder, "..", "..", "state", "taskHistory.json"))
	for _, task := range history.Array() {
		if task.Get("id").String() == filepath.Base(folder) {
			return recorded.Path("", task.Get("cwdOnTaskInitialization").Str)
		}
	}
	return ""
}

// screen is what the extension showed. Only there are prompts as they were
// typed, and times; only the model's history says which edits succeeded.
type screen struct {
	exists   bool
	prompts  []prompt
	requests []time.Time // when each message went to the model
}

type prompt struct {
	at     time.Time
	text   string
	images []model.Image
}

func readScreen(shown []gjson.Result) screen {
	s := screen{exists: len(shown) > 0}
	for i, message := range shown {
		at := recorded.Millis(message.Get("ts").Int())
		switch said := message.Get("say").Str; {
		case message.Get("partial").Bool():
		case said == "api_req_started":
			s.requests = append(s.requests, at)
		case said == "user_feedback" || i == 0:
			images := model.FilterMap(message.Get("images").Array(), func(url gjson.Result) (model.Image, bool) {
				return recorded.Image("image/png", url.Str)
			})
			s.prompts = append(s.prompts, prompt{at: at, text: message.Get("text").Str, images: images})
		}
	}
	return s
}

// promptsUpTo takes the prompts up to the one that the model got as sent, and
// none if nothing like that was typed.
func (s *screen) promptsUpTo(sent string) []prompt {
	for i, p := range s.prompts {
		// Mentions and slash commands are rewritten on the way.
		stem := p.text
		if at := strings.IndexAny(stem, "@/"); at >= 0 {
			stem = stem[:at]
		}
		if strings.HasPrefix(strings.TrimSpace(sent), strings.TrimSpace(stem)) {
			taken := s.prompts[:i+1]
			s.prompts = s.prompts[i+1:]
			return taken
		}
	}
	return nil
}
