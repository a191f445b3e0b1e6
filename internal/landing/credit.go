package landing

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentsync/internal/checkouts"
	"agentsync/internal/git"
	"agentsync/internal/index"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

const takesKept = 20

// pastTake is what a checkout remembers of one take, since no transcript tells whose lines it wrote.
type pastTake struct {
	ID      string    `json:"id,omitempty"` // in the journal
	From    string    `json:"from"`         // a checkout's id
	Branch  string    `json:"branch,omitempty"`
	Session string    `json:"session,omitempty"` // set if the ref named one
	Time    time.Time `json:"time,omitzero"`     // when the work was as it was taken
	// Lineage is that of the work, and Tip its last commit if none of it was uncommitted.
	Lineage string `json:"lineage,omitempty"`
	Tip     string `json:"tip,omitempty"`
	// Root and Identity are those of the checkout that took it.
	Root     string `json:"root,omitempty"`
	Identity string `json:"identity,omitempty"`
	Earlier
	checkouts.Credited
}

// takes are a checkout's latest takes, oldest first.
type takes []pastTake

func (t takes) credits() (all []checkouts.Taken) {
	for _, past := range t {
		all = append(all, past.Credits...)
	}
	return all
}

func (s *Service) takesFile(project string, place git.Place) string {
	return checkouts.TakesFile(s.env.Home, project, place)
}

func (s *Service) readTakes(project string, place git.Place) takes {
	return readTakes(s.takesFile(project, place))
}

func readTakes(file string) (history takes) {
	_ = safewrite.ReadJSON(file, &history) // without it, taken lines count as the taker's
	return history
}

// identityOf stays the same when a checkout is moved.
func identityOf(place git.Place) string {
	name, _ := filepath.Rel(place.CommonDir, place.GitDir) // both are absolute
	return text.Hash(place.Describe().ID(), name)
}

// followMove gives the caller's checkout the records of the takes that it made in a folder that has gone. The caller holds takeMu.
func (s *Service) followMove(c *service.Call) (failures error) {
	dir, prefix := filepath.Dir(s.takesFile(c.Project.ID, c.Place)), checkouts.TakePrefix+text.Hash(c.Place.Root)
	files, _ := os.ReadDir(dir) // there is none before the first snapshot
	for _, file := range files {
		former, isHistory := strings.CutSuffix(file.Name(), checkouts.CreditsSuffix)
		if !isHistory || git.Exists(s.takesFile(c.Project.ID, c.Place)) {
			continue
		}
		history := readTakes(filepath.Join(dir, file.Name()))
		if last := len(history) - 1; last < 0 || history[last].Identity != identityOf(c.Place) || git.Exists(history[last].Root) {
			continue
		}
		for _, record := range files {
			if rest, isIts := strings.CutPrefix(record.Name(), former); isIts {
				failures = errors.Join(failures, os.Rename(filepath.Join(dir, record.Name()), filepath.Join(dir, prefix+rest)))
			}
		}
		return errors.Join(failures, s.writeTakes(c, history))
	}
	return nil
}

// writeTakes saves a checkout's takes, and brings its records in line with them.
func (s *Service) writeTakes(c *service.Call, history takes) error {
	history = history[max(len(history)-takesKept, 0):]
	for i := range history {
		history[i].Root, history[i].Identity = c.Place.Root, identityOf(c.Place)
	}
	if checkout := s.deps.Checkouts.At(c.Place.Root); checkout != nil {
		checkout.SetTaken(history.credits())
		s.deps.Checkouts.CatchUp(c.Ctx, []*checkouts.Checkout{checkout}, false)
	}
	return s.env.Guard.WriteJSON(s.takesFile(c.Project.ID, c.Place), history)
}

func creditsFor(store *snapshot.Store, src Source, changes []snapshot.Change) (credits []checkouts.Taken) {
	textOf := func(file snapshot.Entry) string {
		lines, _, _ := store.Lines(file) // without its lines, the whole file is credited
		return strings.Join(lines, "")
	}
	for _, change := range changes {
		traced := index.TraceBetween(change.Path, textOf(change.Before), textOf(change.After), time.Now())
		if change.Before.ID == "" {
			traced.Op = model.OpCreate
		} else if change.After.ID == "" {
			traced.Op = model.OpDelete
		}
		credits = append(credits, checkouts.Taken{By: src.authorOf(change.Path), Trace: traced})
	}
	return credits
}

// authorOf returns the session that last changed a file in the source, or else the source's own ref.
func (src Source) authorOf(path string) string {
	latest := model.Part{By: src.Session}
	for _, change := range src.Changes {
		if src.only != "" || change.Path != path && change.From != path {
			continue
		}
		for _, part := range change.Parts() {
			if model.ValidRef(part.By) && !part.Time.Before(latest.Time) {
				latest = part
			}
		}
	}
	return latest.By
}
