package model

import (
	"path/filepath"
	"slices"
	"time"
)

// Round is one prompt, and all that the agent did in answer.
type Round struct {
	Number   int          `json:"number"` // from 1
	Time     time.Time    `json:"time,omitzero"`
	Prompt   string       `json:"prompt"`
	Reply    string       `json:"reply"`
	Images   []RoundImage `json:"images"`
	Edits    []RoundEdit  `json:"edits"`
	Commands []Command    `json:"commands,omitempty"`
	Occasion
	TakenBack bool  `json:"taken_back,omitempty"` // rewound by the person; its edits may still be in the files
	Stop      *Stop `json:"stop,omitempty"`
	MidWork   bool  `json:"mid_work,omitempty"` // the agent used a tool after its last words

	// The rest serves briefs on the session's own host, and is never sent or printed as JSON.
	LastWords  string   `json:"-"` // the last of the messages that Reply joins
	Plan       string   `json:"-"` // approved in this round
	Compaction string   `json:"-"` // the summary with which the agent replaced its history
	Reads      []string `json:"-"`
	Searches   []string `json:"-"`
}

// RoundImage names an attached image. Path is set once it is written to a file.
type RoundImage struct {
	MediaType string `json:"media_type"`
	Hash      string `json:"hash,omitempty"` // empty if the store had only a Path
	Path      string `json:"path,omitempty"`
}

// RoundEdit is an edit as it is reported.
type RoundEdit struct {
	Path    string   `json:"path"`
	Op      Op       `json:"op"`
	From    string   `json:"from,omitempty"`
	Symbols []string `json:"symbols"`
	Added   int      `json:"added"`
	Removed int      `json:"removed"`
}

// RecentRounds is the end of a session, published as a turn ends.
type RecentRounds struct {
	Session string    `json:"session"`
	Rounds  []Round   `json:"rounds"`
	Updated time.Time `json:"updated,omitzero"` // the session's time when they were read
}

func (r RecentRounds) trim(out Outlet) (RecentRounds, bool) {
	r.Rounds = Confine(r.Rounds)
	return r, out.Tells(r.Session, KindFor[RecentRounds]())
}

func isOutside(path string) bool { return !filepath.IsLocal(path) }

// Confine takes out of rounds the paths that lie outside their project.
func Confine(rounds []Round) []Round {
	for i := range rounds {
		rounds[i].Edits = slices.DeleteFunc(rounds[i].Edits, func(edit RoundEdit) bool {
			return isOutside(edit.Path) || edit.From != "" && isOutside(edit.From)
		})
		for j := range rounds[i].Images {
			rounds[i].Images[j].Path = ""
		}
		for j := range rounds[i].Commands {
			rounds[i].Commands[j].Cwd = ""
		}
	}
	return rounds
}
