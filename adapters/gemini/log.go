package gemini

import (
	"cmp"
	"context"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"agentsync/adapters"
	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
)

// state is what a log's cursor remembers. A message is written again whenever
// one of its calls moves on, and each of its parts must be passed on only once.
type state struct {
	chat
	recorded.Census
	Orphan   bool      `json:"orphan,omitempty"`
	Entries  int       `json:"entries"`
	Messages []message `json:"messages,omitempty"`
	// Notices has, by the checksum of a notice's id, how many messages precede it.
	Notices map[uint32]int `json:"notices,omitempty"`
	// Guessed is true while the last entry is the end of a turn that may yet
	// prove false: a reply is first written without its tool calls.
	Guessed bool `json:"guessed,omitempty"`
}

type message struct {
	ID    uint32   `json:"i"`
	At    int      `json:"n"`           // how many entries precede it
	Reply uint32   `json:"r,omitempty"` // of the text passed on
	Calls []uint32 `json:"c,omitempty"` // of each call and stage passed on
}

// replyToSummary is put in the model's mouth after a compaction.
const replyToSummary = "Got it. Thanks for the additional context!"

// openMessages is how many of the latest messages can still gain entries.
const openMessages = 16

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

type logReader struct {
	source string
	at     place
	sink   adapters.Sink
}

func readLog(ctx context.Context, source string, at place, cursor []byte, sink adapters.Sink) (adapters.Progress, error) {
	r := logReader{source, at, sink}
	return storefile.LineParser[state]{Record: r.record, Flush: r.flush, Barren: (*state).Barren}.Read(ctx, source, cursor, sink)
}

func (r logReader) flush(s *state) {
	if s.Yielded {
		r.sink.Thread(s.Thread)
	}
}

func (r logReader) record(s *state, record gjson.Result) error {
	if s.Thread.ID.Session == "" {
		s.chat, s.Orphan = newChat(r.source, r.at, record, rankLog), isOrphan(record, r.at)
	}
	switch set, rewind := record.Get("$set"), record.Get("$rewindTo"); {
	case s.Orphan:
	case record.Get("id").Exists():
		r.message(s, record)
	case rewind.Exists():
		r.rewind(s, s.firstFrom(rewind.Str))
	case set.Exists():
		s.Thread.Title = cmp.Or(set.Get("summary").Str, s.Thread.Title)
		// This list, like a $patch, is the model's context. What it leaves out still happened.
		for _, listed := range set.Get("messages").Array() {
			r.message(s, listed)
		}
	case !record.Get("$patch").Exists() && !record.Get("projectHash").Exists():
		s.Missed(record.Get("type").Str)
	}
	return nil
}

func (s *state) find(id string) int {
	sum := checksum(id)
	for i, m := range slices.Backward(s.Messages) {
		if m.ID == sum {
			return i
		}
	}
	return -1
}

// firstFrom returns the first message that a rewind to a record drops. A resume rewinds to the notices at
// the log's end, which leaves them in the history. For an unknown id, Gemini CLI too drops all.
func (s *state) firstFrom(id string) int {
	if i := s.find(id); i >= 0 {
		return i
	}
	return s.Notices[checksum(id)]
}

// rewind drops message i and all after it.
func (r logReader) rewind(s *state, i int) {
	if i < len(s.Messages) {
		r.keep(s, s.Messages[i].At)
		s.Messages = s.Messages[:i]
		maps.DeleteFunc(s.Notices, func(_ uint32, preceding int) bool { return preceding > i })
	}
}

func (r logReader) keep(s *state, count int) {
	if count < s.Entries {
		r.sink.Rewind(s.Thread.ID, count)
	}
	s.Entries, s.Guessed = count, false
}

func (r logReader) message(s *state, record gjson.Result) {
	if isNotice(record) {
		if s.Notices == nil {
			s.Notices = map[uint32]int{}
		}
		s.Notices[checksum(record.Get("id").Str)] = len(s.Messages)
		b := &recorded.Builder{Time: recorded.Time(record.Get("timestamp").Str)}
		notice(b, record)
		if s.Yielded && len(b.List) > 0 {
			b.Send(r.sink, s.Thread.ID)
			s.Entries, s.Guessed = s.Entries+len(b.List), false
		}
		return
	}
	i := s.find(record.Get("id").Str)
	isNew := i < 0
	if isNew {
		i = len(s.Messages)
		s.Messages = append(s.Messages, message{ID: checksum(record.Get("id").Str), At: s.Entries})
		if closed := i - openMessages; closed >= 0 {
			s.Messages[closed].Reply, s.Messages[closed].Calls = 0, nil
		}
		s.Guessed = false
	} else if i < len(s.Messages)-openMessages {
		return
	}
	b := s.builder(record)
	switch kind := record.Get("type").Str; {
	case kind == "gemini":
		r.reply(s, b, i, record)
	case kind == "user" && isNew:
		s.user(b, record)
	}
	if len(b.List) > 0 && !s.Yielded {
		s.Yielded = true
		r.flush(s)
	} else if len(b.List) == 0 && record.Get("type").Str != "user" {
		s.Missed(record.Get("type").Str)
	}
	b.Send(r.sink, s.Thread.ID)
	s.Entries += len(b.List)
}

func (r logReader) reply(s *state, b *recorded.Builder, i int, record gjson.Result) {
	m, isLast := &s.Messages[i], i == len(s.Messages)-1
	text, calls := replyText(record), record.Get("toolCalls").Array()
	if text == replyToSummary {
		return
	}
	if isLast && text != "" && checksum(text) != m.Reply {
		r.keep(s, m.At)
		m.Reply, m.Calls = checksum(text), nil
		b.Reply(text)
		if s.Guessed = len(calls) == 0; s.Guessed {
			b.TurnEnd()
		}
	}
	if s.Guessed && len(calls) > 0 {
		r.keep(s, s.Entries-1)
	}
	for _, call := range calls {
		started, finished := checksum("started "+call.Get("id").Str), checksum("finished "+call.Get("id").Str)
		stage := started
		if isFinished(call) {
			stage = finished
		}
		if !slices.Contains(m.Calls, stage) && !slices.Contains(m.Calls, finished) {
			m.Calls = append(m.Calls, stage)
			s.call(b, call)
		}
	}
}
