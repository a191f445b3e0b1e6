package model

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentsync/internal/text"
)

// Share says that a project leaves this machine, and how much of it.
type Share struct {
	Project string      `json:"project"`
	Keys    ProjectKeys `json:"keys"` // those of the repositories that have consent
	// Kin holds the keys of every checkout that is grouped with them, by which a seal is known.
	Kin ProjectKeys `json:"kin,omitzero"`
	// Consents say which of the project's checkouts leave. The others stay local.
	Consents []Consent `json:"consents,omitempty"`
	Level    Level     `json:"level"`
	Code     bool      `json:"code,omitempty"` // snapshots leave
	// OwnLevel is a higher level for the person's own hosts alone.
	OwnLevel Level `json:"own_level,omitempty"`
	// Sealed says that nothing leaves in plain text, and that what did is withdrawn.
	Sealed bool `json:"sealed,omitempty"`
	// After is the last of this node's facts from before the project was shared.
	After uint64 `json:"after"`
	// NotesAfter is the same for notes and tasks, which a low level may have kept back for longer.
	NotesAfter uint64    `json:"notes_after,omitempty"`
	Shared     time.Time `json:"shared"`
	Live       []string  `json:"live,omitempty"` // only in the first format, which had no Consents
	// Withdrawn marks a share that is kept only until the hub has been told.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// ShareIn finds a project's share.
func ShareIn(shares []Share, project string) (Share, bool) {
	return Find(shares, func(share Share) bool { return share.Project == project })
}

// Widest is the share as the person's own hosts see it.
func (s Share) Widest() Share {
	if s.OwnLevel.Rank() > s.Level.Rank() {
		s.Level = s.OwnLevel
	}
	if s.OwnLevel != "" {
		s.Consents = slices.Clone(s.Consents)
		for i, c := range s.Consents {
			s.Consents[i].Level = slices.MaxFunc([]Level{c.Level, c.OwnLevel}, compareLevels)
		}
	}
	return s
}

// Capped is the share within a hub's ceiling, or the same if that is "". Code
// counts as level transcripts, which lets source out too.
func (s Share) Capped(ceiling Level) Share {
	if ceiling == "" {
		return s
	}
	for _, level := range []*Level{&s.Level, &s.OwnLevel} {
		if level.Rank() > ceiling.Rank() {
			*level = ceiling
		}
	}
	s.Code = s.Code && ceiling.Covers(LevelTranscripts)
	return s
}

// Floor is the last of this node's facts in a log that the share does not cover.
func (s Share) Floor(lane Lane) uint64 {
	if lane == LaneNotes {
		return max(s.After, s.NotesAfter)
	}
	return s.After
}

// Repository is what consent is given in: a git directory with its work trees, or a plain folder.
type Repository struct {
	Dir string `json:"dir"`
	// Made tells it from a later repository in the same place. It is "" for a plain folder.
	Made string `json:"made,omitempty"`
	// Origins holds a key for each form of its origin's address.
	Origins []string    `json:"origins,omitempty"`
	Keys    ProjectKeys `json:"keys,omitzero"`
}

// Undated is the Made of a repository that does not show when it was made.
const Undated = "git"

// ID tells a repository from the others that have been in its folder, also if it is moved. All plain folders have the same.
func (r Repository) ID() string {
	if r.Made == Undated {
		return text.Hash(r.Dir)
	}
	return text.Hash(r.Made)
}

// IsSubmodule goes by where git keeps the repositories of submodules.
func (r Repository) IsSubmodule() bool {
	return strings.Contains(filepath.ToSlash(r.Dir), "/modules/") && filepath.Base(r.Dir) != ".git"
}

// Is reports whether two descriptions are of the very same repository.
func (r Repository) Is(other Repository) bool { return r.Dir == other.Dir && r.Made == other.Made }

// Covers reports whether consent in a repository holds for another: itself, or a clone of the same origin.
// One that is known by its keys alone, from a share of the first format, stands for the first that has them.
func (r Repository) Covers(other Repository) bool {
	isUnplaced := r.Dir == "" && len(r.Origins) == 0
	return r.Is(other) || Intersects(r.Origins, other.Origins) || isUnplaced && r.Keys.Matches(other.Keys)
}

// Terms say how much of one repository leaves. A share has the widest of its consents'.
type Terms struct {
	Level    Level `json:"level"`
	Code     bool  `json:"code,omitempty"`
	OwnLevel Level `json:"own_level,omitempty"`
}

// Within returns the share as it holds for a repository with some terms.
func (s Share) Within(terms Terms) Share {
	lower := func(a, b Level) Level { return slices.MinFunc([]Level{a, b}, compareLevels) }
	s.Level, s.OwnLevel, s.Code = lower(s.Level, terms.Level), lower(s.OwnLevel, terms.OwnLevel), s.Code && terms.Code
	return s
}

// Spanning gives a share the widest terms of its consents.
func (s Share) Spanning() Share {
	higher := func(a, b Level) Level { return slices.MaxFunc([]Level{a, b}, compareLevels) }
	s.Level, s.OwnLevel, s.Code = "", "", false
	for _, c := range s.Consents {
		s.Level, s.OwnLevel, s.Code = higher(s.Level, c.Level), higher(s.OwnLevel, c.OwnLevel), s.Code || c.Code
	}
	return s
}

// Consent is the person's permission for the work in a repository to leave this machine.
type Consent struct {
	Repository
	Terms
	After uint64    `json:"after"` // the last of this node's facts from before it
	Given time.Time `json:"given"`
	Live  []string  `json:"live,omitempty"` // the sessions that were live then
}

// ConsentFor returns the first consent that covers a repository.
func (s Share) ConsentFor(repository Repository) (Consent, bool) {
	return Find(s.Consents, func(c Consent) bool { return c.Covers(repository) })
}
