package custom

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

// maxWaiting bounds the changes that wait for a success, which a failed one never gets.
const maxWaiting = 32

// state is what a cursor remembers. One file may hold several sessions.
type state struct {
	Current  string              `json:"current"`
	Sessions map[string]*session `json:"sessions"`
	Waiting  []model.Edit        `json:"waiting,omitempty"`
	Records  int                 `json:"records"`
	Prompted bool                `json:"prompted,omitempty"`
}

type session struct {
	Thread model.Thread `json:"thread"`
	Dir    string       `json:"dir,omitempty"` // the latest; the thread keeps the first
	Shown  bool         `json:"shown,omitempty"`
	dirty  bool
}

// barren lets a few records pass, as a header may come well before the first prompt.
func barren(s *state) string {
	const headerRecords = 3
	if s.Prompted || s.Records <= headerRecords {
		return ""
	}
	return fmt.Sprintf(`none of its %d records matches the entry with kind = "prompt" in the settings`, s.Records)
}

type reader struct {
	format Format
	name   string // of a session that no record names
	sink   adapters.Sink
}

func (r reader) flush(s *state) {
	for _, known := range s.Sessions {
		if known != nil && known.Shown && known.dirty {
			r.sink.Thread(known.Thread)
		}
	}
}

// view is a record, or an element of a list within it.
type view struct{ record, element gjson.Result }

func (v view) get(path string) gjson.Result {
	if path == "" {
		return gjson.Result{}
	}
	if fromTop, ok := strings.CutPrefix(path, "^"); ok {
		return v.record.Get(fromTop)
	}
	return v.element.Get(path)
}

// text joins a list, whose elements may be strings or objects with a "text".
func (v view) text(path string) string {
	var texts []string
	for _, part := range v.get(path).Array() {
		if part.IsObject() {
			part = part.Get("text")
		}
		if part.Type == gjson.String || part.Type == gjson.Number {
			texts = append(texts, part.String())
		}
	}
	return strings.Join(texts, "\n")
}

// matches takes a table for a longer path, which is how TOML reads a key with dots.
func (v view) matches(prefix string, conditions map[string]any) bool {
	for path, want := range conditions {
		if nested, ok := want.(map[string]any); ok {
			if !v.matches(prefix+path+".", nested) {
				return false
			}
			continue
		}
		choices, isList := want.([]any)
		if !isList {
			choices = []any{want}
		}
		got := v.get(prefix + path)
		if !slices.ContainsFunc(choices, func(choice any) bool {
			return got.String() == fmt.Sprint(choice) || choice == false && got.Type == gjson.Null
		}) {
			return false
		}
	}
	return true
}

func timeOf(value gjson.Result) time.Time {
	const firstMillis = 1e11 // as seconds it is in the year 5138, as milliseconds in 1973
	switch number := value.Float(); {
	case number >= firstMillis:
		return recorded.Millis(int64(number))
	case number > 0:
		return recorded.Millis(int64(number * 1000))
	default:
		return recorded.Time(value.Str)
	}
}

// sessionOf returns the record's session, with what the record says of it.
func (r reader) sessionOf(s *state, v view) *session {
	s.Current = model.AsID(cmp.Or(v.text(r.format.Session), s.Current, r.name, "unnamed"))
	if s.Sessions == nil {
		s.Sessions = map[string]*session{}
	}
	known := s.Sessions[s.Current]
	if known == nil {
		known = &session{Thread: model.Thread{ID: model.ThreadID{Session: s.Current}}}
		s.Sessions[s.Current] = known
	}
	known.Dir, known.dirty = cmp.Or(recorded.Path("", v.text(r.format.Cwd)), known.Dir), true
	known.Thread.Cwd = cmp.Or(known.Thread.Cwd, known.Dir)
	known.Thread.Branch = cmp.Or(v.text(r.format.Branch), known.Thread.Branch)
	known.Thread.Title = cmp.Or(v.text(r.format.Title), known.Thread.Title)
	return known
}

func (r reader) record(s *state, record gjson.Result) error {
	whole := view{record, record}
	known := r.sessionOf(s, whole)
	id := model.ThreadID{Session: s.Current, Subagent: whole.text(r.format.Subagent)}
	b := &recorded.Builder{Dir: known.Dir, Time: timeOf(whole.get(r.format.Time))}
	s.Records++
	var err error
	for _, rule := range r.format.Records {
		elements := []gjson.Result{record}
		if rule.Each != "" {
			elements = record.Get(rule.Each).Array()
		}
		for _, element := range elements {
			if v := (view{record, element}); v.matches("", rule.When) && (rule.Kind.name != kindPrompt || id.Subagent == "") {
				err = cmp.Or(s.apply(b, rule, v), err)
			}
		}
	}
	s.Prompted = s.Prompted || id.Subagent != "" ||
		slices.ContainsFunc(b.List, func(e model.Entry) bool { return e.Kind == model.EntryPrompt })
	if len(b.List) == 0 {
		return err
	}
	known.Thread.Started, known.Thread.Updated = cmp.Or(known.Thread.Started, b.Time), cmp.Or(b.Time, known.Thread.Updated)
	if id.Subagent != "" {
		r.sink.Thread(model.Thread{ID: id, Cwd: known.Dir, Updated: b.Time})
	} else if !known.Shown {
		known.Shown = true
		r.sink.Thread(known.Thread)
	}
	b.Send(r.sink, id)
	return err
}

func (s *state) apply(b *recorded.Builder, rule Rule, v view) error {
	switch text := v.text(rule.Text); rule.Kind.name {
	case kindPrompt:
		b.Prompt(text, images(v.get(rule.Images), b.Dir)...)
	case kindReply:
		b.Reply(text)
	case kindCommand:
		b.Command(model.Command{Line: strings.ReplaceAll(text, "\n", separatorOf(v.get(rule.Text)))})
	case kindOutput:
		b.Seen(text)
	case kindCompaction:
		b.Compaction(text)
	case kindTurnEnd:
		b.TurnEnd()
	case kindRead:
		b.Read(v.text(rule.Path))
	case kindSuccess:
		id := v.text(rule.ID)
		s.Waiting = slices.DeleteFunc(s.Waiting, func(edit model.Edit) bool {
			if edit.CallID == id {
				b.Edits(id, edit)
			}
			return edit.CallID == id
		})
	default:
		return s.change(b, rule, v)
	}
	return nil
}

// separatorOf puts a command that is a list of words on one line.
func separatorOf(command gjson.Result) string {
	if command.IsArray() {
		return " "
	}
	return "\n"
}

func (s *state) change(b *recorded.Builder, rule Rule, v view) error {
	edit := model.Edit{Path: recorded.Path(b.Dir, v.text(rule.Path)), Op: model.OpModify, CallID: v.text(rule.ID)}
	if edit.Path == "" {
		return errors.New("a change's path is missing, or is relative while the session has no cwd")
	}
	if rule.Kind.name != kindEdit {
		edit.Op = model.Op(rule.Kind.name)
	}
	if change := (model.Patch{Old: v.text(rule.Old), New: v.text(rule.New)}); change.Old != change.New {
		edit.Patches = []model.Patch{change}
	}
	if content := v.get(rule.Content); content.Type == gjson.String {
		edit.After = new(content.Str)
	}
	if edit.CallID == "" {
		b.Edits("", edit)
	} else {
		s.Waiting = append(s.Waiting[max(0, len(s.Waiting)-maxWaiting+1):], edit)
	}
	return nil
}

func images(value gjson.Result, dir string) []model.Image {
	var found []model.Image
	for _, item := range value.Array() {
		if image, ok := recorded.Image("image/png", item.Str); ok {
			found = append(found, image)
		} else if path := recorded.Path(dir, item.Str); path != "" && filepath.Ext(path) != "" {
			found = append(found, recorded.ImageFile(path))
		}
	}
	return found
}
