package hub

import (
	"maps"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/jobs"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// voids says which messages the hub must not keep. It has a file of its own, so that it outlasts
// the streams: a member that was away may put back what was erased, months later or after a wipe.
type voids struct {
	path    string
	changed jobs.Signal

	doMu sync.Mutex // held while work is done, and taken before any other lock

	mu      sync.Mutex // no lock is taken under it
	saved   savedVoids
	taken   work     // what is being erased
	rosters seal.Log // the entries that may seal a project
}

type savedVoids struct {
	// Withdrawn has, by a project's token and a writer, the Seq before which its facts are void.
	Withdrawn map[string]uint64 `json:"withdrawn"`
	// Withdrawals has, by project and writer, the latest signed word of that.
	Withdrawals map[string]protocol.Stored `json:"withdrawals"`
	Sealed      map[string]bool            `json:"sealed"`   // projects, whose plain facts are void
	Messages    map[string]bool            `json:"messages"` // by nameOf
	Due         work                       `json:"due"`
}

// work is what has yet to leave the disk.
type work struct {
	Lanes   []model.Lane `json:"lanes,omitempty"`
	Answers []string     `json:"answers,omitempty"` // origins, or everyOrigin
}

const everyOrigin = "*"

func (w work) with(more work) work {
	return work{model.Union(slices.Clone(w.Lanes), more.Lanes...), model.Union(slices.Clone(w.Answers), more.Answers...)}
}

func openVoids(path string) (*voids, error) {
	v := &voids{path: path, saved: savedVoids{
		Withdrawn: map[string]uint64{}, Withdrawals: map[string]protocol.Stored{},
		Sealed: map[string]bool{}, Messages: map[string]bool{},
	}}
	err := safewrite.ReadJSON(path, &v.saved)
	if safewrite.IsDamaged(err) {
		err = safewrite.SetAside(path) // the streams and the members tell most of it again
	}
	return v, err
}

// schedule adds work and saves all. The caller holds mu.
func (v *voids) schedule(more work) error {
	defer v.changed.Raise()
	v.saved.Due = v.saved.Due.with(more)
	return v.save()
}

func (v *voids) save() error {
	saved := v.saved
	saved.Due = saved.Due.with(v.taken)
	return new(safewrite.Guard).WriteJSON(v.path, saved)
}

// add makes some messages void, by nameOf, and schedules work.
func (v *voids) add(names []string, more work) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, name := range names {
		v.saved.Messages[name] = true
	}
	return v.schedule(more)
}

// do passes the work that is due to erase. It stays in the file until that has succeeded.
func (v *voids) do(erase func(work) error) error {
	v.doMu.Lock()
	defer v.doMu.Unlock()
	v.mu.Lock()
	due := v.taken.with(v.saved.Due)
	v.taken, v.saved.Due = due, work{}
	v.mu.Unlock()
	if len(due.Lanes)+len(due.Answers) == 0 {
		return nil
	}
	if err := erase(due); err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.taken = work{}
	return v.save()
}

// learn schedules the work that a stored record or note calls for: it may be void, or make others so.
func (v *voids) learn(lane model.Lane, message protocol.Stored) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case v.isVoidLocked(lane, message):
		return v.schedule(work{Lanes: []model.Lane{lane}})
	case lane == model.LaneRecords:
		return v.learnWithdrawals(message)
	}
	project := gjson.Get(gjson.GetBytes(message.Body, "body").Str, "project").Str
	if !isRosterEntry(message) || project == "" || v.saved.Sealed[project] ||
		v.rosters.Add(message.Body, message.Time) != nil || !v.rosters.Seals(model.Share{Project: project}) {
		return nil
	}
	v.saved.Sealed[project] = true
	return v.schedule(work{protocol.Lanes(), []string{everyOrigin}})
}

func isRosterEntry(message protocol.Stored) bool {
	sender, _ := protocol.WritersIn(model.LaneNotes, message.Subject)
	return message.Subject == protocol.RosterSubject(model.OriginOf(sender))
}

func (v *voids) learnWithdrawals(message protocol.Stored) error {
	facts, _ := protocol.Verify(model.LaneRecords, message) // a bad or sealed message has none
	var due work
	for _, fact := range facts {
		for writer, seq := range fact.Voids() {
			if seq <= v.saved.Withdrawn[fact.Project+writer] {
				continue
			}
			v.saved.Withdrawn[fact.Project+writer] = seq
			v.saved.Withdrawn[protocol.OwnProject(fact.Project)+writer] = seq
			due = work{protocol.Lanes(), []string{fact.Origin}}
			if delete(v.saved.Withdrawals, fact.Project+writer); len(facts) == 1 && writer == fact.Writer() {
				v.saved.Withdrawals[fact.Project+writer] = message
			}
		}
	}
	if due.Lanes == nil {
		return nil
	}
	return v.schedule(due)
}

func (v *voids) withdrawals() []protocol.Stored {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Collect(maps.Values(v.saved.Withdrawals))
}

func (v *voids) isVoid(lane model.Lane, message protocol.Stored) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.isVoidLocked(lane, message)
}

func (v *voids) isVoidLocked(lane model.Lane, message protocol.Stored) bool {
	if len(v.saved.Messages) > 0 && lane != model.LaneEvents && v.saved.Messages[nameOf(message)] {
		return true
	}
	project := protocol.ProjectIn(lane, message.Subject)
	_, writer := protocol.WritersIn(lane, message.Subject)
	before, plain := v.saved.Withdrawn[project+writer], v.saved.Sealed[project] && !seal.IsEnvelope(message.Body)
	if before == 0 && !plain {
		return false
	}
	facts, err := protocol.Decode(message.Body) // an envelope has a Seq too
	isWithdrawal := func(fact model.Fact) bool { return fact.Kind == model.KindWithdrawal }
	return err == nil && (protocol.Last(facts).Seq < before || plain && !slices.ContainsFunc(facts, isWithdrawal))
}

// noteTag is the protocol.NoteTag of a message that is one note, and otherwise empty.
func noteTag(message protocol.Stored) string {
	if facts, err := protocol.Decode(message.Body); err == nil && protocol.IsOneNote(facts) {
		return protocol.NoteTag(message.Header.Get(protocol.HeaderSignature))
	}
	return message.Header.Get(protocol.HeaderNote)
}

// nameOf names a message. A note has the same name in every copy.
func nameOf(message protocol.Stored) string {
	if tag := noteTag(message); tag != "" {
		return tag
	}
	return text.Hash(message.Subject, string(message.Body))
}
