package checkouts

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// maxFiles bounds the changed files that one checkout follows.
const maxFiles = 5000

// Tracker follows the work done in one checkout.
type Tracker struct {
	Ledger
	place      git.Place
	shared     *Shared
	repository *repository
	closed     sync.Once

	// sweepFailure is why the last sweep failed, or nil.
	sweepFailure atomic.Pointer[error]
	// missing is what a partial clone must download for its work to be tested against the target.
	missing atomic.Pointer[[]git.Span]
	// stoppedAfter is when the records were last brought up to date, while git is between commits. Otherwise it is nil.
	stoppedAfter atomic.Pointer[time.Time]

	stateMu   sync.Mutex
	described time.Time
	// failure is the first failure of git in this Refresh or Propose. What was worked out
	// after it is wrong, so a step checks it before it keeps a result or strikes off its work.
	failure   error
	checkout  model.Checkout
	headStamp string
	// fetchStamp is the last that was seen, and operation what git was then in the middle of.
	fetchStamp, operation string
	attributes            attributeCache
	commits               map[string][]git.FileChange // own commits that have been read
	chains                map[string][]link           // by path: own commits' steps, oldest first
	files                 map[string]*file
	renames               map[string]string // uncommitted: the old name by the new
	stale                 map[string]bool   // paths to describe again
	watched               map[string]bool   // paths to read at each look: those that differ from HEAD, or may
	unasked               map[string]bool   // new paths, of which git has not said whether it ignores them
	recredit              bool              // shell calls have changed since the last look
	primed                bool              // the first sweep is done
	leftOut               map[string]bool
	// commitsLeftOut counts the own commits in flight that lie beyond the history that is read.
	commitsLeftOut int

	// These wait for the next report, and so outlast a Refresh that fails.
	newCommits   []string
	events       []any
	unreported   map[string]model.Change // by path: records that have changed, or as they were before they went
	landedBefore map[string]int          // landedCounts from before the target moved

	divergence       divergence
	retest           bool    // the work or the target has changed since they were last compared
	tested           []*work // as it stood then
	brokenUses       []model.BrokenUse
	conflictsLeftOut int
}

// Report is what a Refresh found.
type Report struct {
	Checkout model.Checkout
	First    bool // Changed lists all that there is
	Changed  []model.Change
	Gone     []model.Change
	// Events are commits, landings, and the changes on disk that no edit tool is known to have made.
	Events []any
	// Notice says why the checkout is not followed in full.
	Notice string
}

// New starts following a place under a checkout id.
func (s *Shared) New(place git.Place, id string) *Tracker {
	return &Tracker{
		described: time.Now(),
		shared:    s, repository: s.open(place),
		Ledger: Ledger{edits: map[string][]edit{}, reads: map[string]map[string]time.Time{}, stale: map[string]bool{}},
		place:  place, checkout: model.Checkout{ID: id, Dir: place.Root, Volume: place.Volume()},
		commits: map[string][]git.FileChange{}, files: map[string]*file{},
		stale: map[string]bool{}, watched: map[string]bool{}, leftOut: map[string]bool{},
		unasked: map[string]bool{}, unreported: map[string]model.Change{},
	}
}

// Close ends the repository's git process, unless other trackers use it.
func (t *Tracker) Close() { t.closed.Do(func() { t.shared.release(t.repository) }) }

// Refresh looks at HEAD, at the files known to be changed and at those that
// the ledger has news of. A sweep also asks git for others, which costs time
// in proportion to the work tree. Reports reach publish one at a time.
// If git fails there is no report, and a later Refresh makes up for it.
func (t *Tracker) Refresh(
	ctx context.Context, sweep bool, live func(ref string) bool, publish func(Report) error,
) (err error) {
	var dirty []string
	if sweep && t.place.InGit() {
		dirty, err = t.place.Dirty(ctx) // before the lock, so that hooks do not wait for it
	}
	t.stateMu.Lock()
	defer t.stateMu.Unlock()
	t.failure = nil
	if err == nil {
		t.operation, err = t.place.Operation(ctx)
	}
	var report Report
	var held string
	if err == nil && t.operation != "" { // while git is between commits the last description stands
		t.stoppedAfter.Store(new(t.described))
		held, err = t.place.HeldBranch(ctx) // that description may lack it
	} else if err == nil {
		t.described = time.Now()
		t.stoppedAfter.Store(nil)
		err = t.update(ctx, sweep, dirty, &report)
	}
	if err != nil {
		if sweep {
			t.sweepFailure.Store(new(err))
		}
		return err
	}
	if sweep {
		t.sweepFailure.Store(nil)
	}
	t.checkout.Reads = t.readsOf(live)
	report.Checkout = t.checkout
	report.Checkout.Branch = cmp.Or(held, t.checkout.Branch)
	report.Notice = t.notice()
	return publish(report)
}

// OwesSweep reports whether the last sweep failed, so that changed files may be unknown until another.
func (t *Tracker) OwesSweep() bool { return t.sweepFailure.Load() != nil }

// fail notes a failure of git, and reports whether there has been one.
func (t *Tracker) fail(err error) bool {
	t.failure = cmp.Or(t.failure, err)
	return t.failure != nil
}

// object reads an object. After a failure it finds none, so that a git that hangs is waited for only once.
func (t *Tracker) object(name string) (object git.Object) {
	if t.failure == nil && t.place.InGit() {
		object, t.failure = t.repository.objects.Read(name)
	}
	return object
}

func (t *Tracker) update(ctx context.Context, sweep bool, dirty []string, report *Report) error {
	if err := t.followHead(ctx); err != nil {
		return err
	}
	if stamp := t.place.FetchStamp(); stamp != t.fetchStamp {
		t.fetchStamp = stamp
		t.repository.arrivals.Add(1)
	}
	if sweep && t.place.InGit() {
		if err := t.dropIgnored(ctx, dirty); err != nil {
			return err
		}
	}
	if err := t.look(ctx, dirty); err != nil || !t.primed && !sweep {
		return err
	}
	if len(t.stale) > 0 { // a merge may have begun since Refresh asked
		if operation, err := t.place.Operation(ctx); err != nil || operation != "" {
			return err
		}
	}
	if err := t.reviewAttributes(ctx, sweep); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		t.findRenames, t.followTarget, t.describeStale, t.testAgainstTarget,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	t.fill(report)
	return nil
}

// fill moves into a report all that has waited for one.
func (t *Tracker) fill(report *Report) {
	for _, path := range slices.Sorted(maps.Keys(t.unreported)) {
		if f := t.files[path]; f != nil && f.change != nil {
			report.Changed = append(report.Changed, *f.change)
		} else {
			report.Gone = append(report.Gone, t.unreported[path])
		}
	}
	clear(t.unreported)
	report.Events, t.events = t.events, nil
	t.announceCommits(report)
	t.announceLanding(report)
	report.First, t.primed = !t.primed, true
}

// dropIgnored frees the places of untracked files that git has come to ignore.
// Dirty is what git has just listed.
func (t *Tracker) dropIgnored(ctx context.Context, dirty []string) error {
	listed := model.Set(dirty)
	maps.DeleteFunc(t.leftOut, func(path string, _ bool) bool { return !listed[path] && len(t.chains[path]) == 0 })
	var unlisted []string
	for path, f := range t.files {
		if !listed[path] && !f.ignored && f.head == "" && f.dirty() && len(t.chains[path]) == 0 {
			unlisted = append(unlisted, path)
		}
	}
	ignored, err := t.place.Ignored(ctx, unlisted...)
	for _, path := range ignored {
		if f := t.files[path]; f != nil && f.change != nil {
			t.unreported[path] = *f.change
		}
		delete(t.files, path)
		if len(t.editsOf(path)) > 0 {
			t.files[path] = &file{ignored: true}
		}
		t.stale[path] = true // it may have passed for a deleted file's new name
	}
	return err
}

// look reads the files that may have changed.
func (t *Tracker) look(ctx context.Context, dirty []string) error {
	edited, callsChanged := t.takeNews()
	t.recredit = t.recredit || callsChanged
	for _, path := range edited {
		t.stale[path] = true
		if t.files[path] == nil {
			t.files[path], t.unasked[path] = &file{}, true
		}
		for _, e := range t.editsOf(path) {
			t.files[path].edited = e.Time
			if from, inside := t.place.Rel(e.From); e.From != "" && inside {
				dirty = append(dirty, from)
			}
		}
	}
	awaited := time.Now().Add(-slack)
	for _, path := range dirty {
		if t.follow(path, maxFiles) {
			t.files[path].ignored, t.watched[path] = false, true
			delete(t.unasked, path)
		}
	}
	if err := t.markIgnored(ctx); err != nil {
		return err
	}
	maps.Copy(t.watched, t.stale)
	if t.recredit {
		t.watchLosses()
	}
	for path := range t.watched {
		f := t.files[path]
		if f == nil || f.ignored {
			delete(t.watched, path)
			continue
		}
		next := *f
		seen, changed := t.read(ctx, path, &next)
		if t.failure != nil {
			return t.failure
		}
		*f = next
		if !f.dirty() && f.edited.Before(awaited) { // a new edit may not be on disk yet
			delete(t.watched, path)
		}
		if changed || t.recredit && t.creditChanged(f) {
			t.stale[path] = true
		}
		if seen != nil && t.primed {
			t.events = append(t.events, model.EditEvent{
				Session: t.author(seen.Time), Path: path, Op: seen.Op, Symbols: model.NonNil(seen.Symbols), Time: seen.Time.UTC(),
			})
		}
	}
	t.recredit = false
	return nil
}

// watchLosses has the next look include the files that have lost lines. One that a shell call
// put back to HEAD is no longer watched, and the call may be told of only later.
func (t *Tracker) watchLosses() {
	for path, f := range t.files {
		if f.change != nil && len(f.change.Lost) > 0 {
			t.watched[path] = true
		}
	}
}

// markIgnored asks git about the files that only transcripts have named so far.
func (t *Tracker) markIgnored(ctx context.Context) error {
	if len(t.unasked) == 0 || !t.place.InGit() {
		clear(t.unasked)
		return nil
	}
	untracked := slices.DeleteFunc(slices.Collect(maps.Keys(t.unasked)), t.inHead)
	ignored, err := t.place.Ignored(ctx, untracked...)
	if t.fail(err) {
		return t.failure
	}
	for _, path := range ignored {
		if f := t.files[path]; f != nil {
			f.ignored = true
		}
	}
	clear(t.unasked)
	return nil
}

// follow makes sure that a path is among the files, if there is room.
func (t *Tracker) follow(path string, room int) bool {
	if t.files[path] == nil {
		if len(t.files) >= room {
			t.leftOut[path] = true
			return false
		}
		t.files[path] = &file{}
		delete(t.leftOut, path)
	}
	return true
}

func (t *Tracker) describeStale(ctx context.Context) error {
	if len(t.stale) == 0 {
		return nil
	}
	t.retest = true
	paths := slices.Sorted(maps.Keys(t.stale))
	if err := t.readAttributes(ctx, paths); err != nil {
		return err
	}
	for _, path := range paths {
		f := t.files[path]
		if f == nil {
			continue
		}
		f.work = nil
		change, exists := t.describe(ctx, path, f, t.editsOf(path))
		switch {
		case t.failure != nil:
			return t.failure
		case exists && (f.change == nil || !reflect.DeepEqual(*f.change, change)):
			f.change, t.unreported[path] = &change, change
		case !exists && f.change != nil:
			f.change, t.unreported[path] = nil, *f.change
		}
		_, isWork := t.divergence.committed[path]
		if !exists && !isWork && !f.dirty() && len(t.chains[path]) == 0 && len(t.editsOf(path)) == 0 {
			delete(t.files, path)
			clear(t.leftOut)
		}
	}
	clear(t.stale)
	return nil
}
