package custom

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Format describes a store of JSONL files. A field path names a value in a
// record, such as "message.content.0.text"; "parts.#.text" collects a list.
type Format struct {
	// Name is the agent's name in refs.
	Name string `toml:"-"`
	// Glob matches the files. It is absolute, or starts with "~/", or is
	// relative to the agent's location. "**" stands for any folders.
	Glob string `toml:"glob"`

	// These field paths are tried on every record. A value holds until the next.
	Session  string `toml:"session"` // the file's name if there is none
	Cwd      string `toml:"cwd"`
	Branch   string `toml:"branch"`
	Title    string `toml:"title"`
	Time     string `toml:"time"`     // RFC 3339, or Unix seconds or milliseconds
	Subagent string `toml:"subagent"` // holds for its own record only

	Records []Rule `toml:"records"`
}

// Rule turns the records that match it into entries.
type Rule struct {
	Kind Kind `toml:"kind"`
	// Each is the path of a list. The rule then applies to each element, and
	// its paths start there; one that starts with "^" starts at the record.
	Each string `toml:"each"`
	// When maps field paths to the value that each must have, or to a list of choices.
	When map[string]any `toml:"when"`

	Text    string `toml:"text"`    // prompt, reply, command (its line), output, compaction
	Images  string `toml:"images"`  // prompt: data URLs, base64 or paths
	Path    string `toml:"path"`    // edit, create, delete, read
	Old     string `toml:"old"`     // edit: the text replaced
	New     string `toml:"new"`     // edit: its replacement
	Content string `toml:"content"` // edit, create: the whole file afterwards
	// ID names a tool call. A change that has one counts only once a record of
	// the kind "success" gives the same id.
	ID string `toml:"id"`
}

// Kind says what a Rule's records are. It is a struct because the TOML decoder
// would fill a string without asking UnmarshalText.
type Kind struct{ name kind }

type kind string

const (
	kindPrompt     kind = "prompt"
	kindReply      kind = "reply"
	kindEdit       kind = "edit"
	kindCreate     kind = "create"
	kindDelete     kind = "delete"
	kindSuccess    kind = "success"
	kindCommand    kind = "command"
	kindRead       kind = "read"
	kindOutput     kind = "output" // other text that the model was given
	kindTurnEnd    kind = "turn-end"
	kindCompaction kind = "compaction"
)

// UnmarshalText lets a decoder report an unknown kind with its line.
func (k *Kind) UnmarshalText(text []byte) error {
	k.name = kind(text)
	_, _, err := k.name.keys()
	return err
}

// keys lists the keys that a rule of this kind needs, and those it may also have.
func (k kind) keys() (required, optional []string, err error) {
	switch k {
	case kindPrompt:
		return []string{"text"}, []string{"images"}, nil
	case kindReply, kindCommand, kindOutput:
		return []string{"text"}, nil, nil
	case kindEdit:
		return []string{"path"}, []string{"old", "new", "content", "id"}, nil
	case kindCreate:
		return []string{"path"}, []string{"content", "id"}, nil
	case kindDelete:
		return []string{"path"}, []string{"id"}, nil
	case kindRead:
		return []string{"path"}, nil, nil
	case kindSuccess:
		return []string{"id"}, nil, nil
	case kindCompaction:
		return nil, []string{"text"}, nil
	case kindTurnEnd:
		return nil, nil, nil
	}
	const kinds = "prompt, reply, edit, create, delete, success, command, read, output, turn-end or compaction"
	return nil, nil, fmt.Errorf("unknown kind %q: use %s", k, kinds)
}

func (k kind) changesFiles() bool { return k == kindEdit || k == kindCreate || k == kindDelete }

func (f Format) has(matches func(kind) bool) bool {
	return slices.ContainsFunc(f.Records, func(r Rule) bool { return matches(r.Kind.name) })
}

// keyError is a fault at a key of a Format, such as "records.2".
type keyError struct {
	key string
	error
}

// Key lets the reader of the settings name the line.
func (e keyError) Key() string { return e.key }

func (f Format) validate() error {
	if !f.has(func(k kind) bool { return k == kindPrompt }) {
		return errors.New(`no entry of records has kind = "prompt"`)
	}
	for i, rule := range f.Records {
		key := fmt.Sprint("records.", i+1)
		if err := rule.validate(); err != nil {
			return keyError{key, fmt.Errorf("entry %d of records: %w", i+1, err)}
		}
		if rule.ID != "" && !f.has(func(k kind) bool { return k == kindSuccess }) {
			return keyError{key + ".id", fmt.Errorf(`entry %d of records has an id, but no entry has kind = "success"`, i+1)}
		}
	}
	return nil
}

func (r Rule) validate() error {
	required, optional, err := r.Kind.name.keys()
	if err != nil {
		return err
	}
	for _, field := range [][2]string{
		{"text", r.Text}, {"images", r.Images}, {"path", r.Path}, {"old", r.Old}, {"new", r.New}, {"content", r.Content}, {"id", r.ID},
	} {
		key, isSet := field[0], strings.TrimSpace(field[1]) != ""
		switch isRequired := slices.Contains(required, key); {
		case isRequired && !isSet:
			return fmt.Errorf("the kind %q needs the key %s", r.Kind.name, key)
		case isSet && !isRequired && !slices.Contains(optional, key):
			return fmt.Errorf("the kind %q takes no key %s", r.Kind.name, key)
		}
	}
	return nil
}
