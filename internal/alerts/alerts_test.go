package alerts_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/sessions"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/servicetest"
	"agentsync/kv"
)

// collide has two sessions in two work trees change one line.
func collide(t *testing.T) (h *servicetest.Host, mine, theirs *servicetest.Session) {
	h = servicetest.New(t, "ann")
	mine, theirs = h.Session(h.Worktree("mine"), "Add VAT"), h.Session(h.Worktree("theirs"), "Round")
	mine.Edit("cart.go", "return sum", "return sum * 2")
	theirs.Edit("cart.go", "return sum", "return sum / 10")
	return h, mine, theirs
}

func kinds(h *servicetest.Host) (found []model.ConflictKind) {
	for _, conflict := range servicetest.Must(h.Alerts.List(h.Call(), api.ConflictArgs{})).Conflicts {
		found = append(found, conflict.Kind)
	}
	return found
}

func TestAConflictIsAnnouncedOnceAndAgainWhenItReturns(t *testing.T) {
	t.Parallel()
	h, mine, _ := collide(t)
	servicetest.Want(t, kinds(h), []model.ConflictKind{model.ConflictMerge})
	mine.Edit("cart.go", "sum * 2", "sum * 3")
	kinds(h)
	servicetest.Want(t, len(servicetest.Events[model.ConflictEvent](h.Store)), 1)

	servicetest.Must(h.Alerts.Resolve(mine.Call(), api.ResolveArgs{Files: []string{"cart.go"}}))
	servicetest.Want(t, kinds(h), nil)
	mine.Edit("cart.go", "sum * 3", "sum * 4")
	servicetest.Want(t, kinds(h), []model.ConflictKind{model.ConflictMerge})
	servicetest.Want(t, len(servicetest.Events[model.ConflictEvent](h.Store)), 2)
}

// jam fills the pool with jobs that last until the test ends, as slow git would.
func jam(t *testing.T, h *servicetest.Host) (expired context.Context) {
	expired, cancel := context.WithDeadline(t.Context(), time.Now())
	t.Cleanup(cancel)
	for range 10 {
		_ = h.Jobs.Await(expired, h.Jobs.NewJob(func() error { <-t.Context().Done(); return nil }).Request())
	}
	return expired
}

func TestAReaderWhoCannotWaitGetsTheLatestSnapshotAndTheClaims(t *testing.T) {
	t.Parallel()
	h, mine, theirs := collide(t)
	kinds(h)
	expired := jam(t, h)
	h.Publish(kv.Claims.Put(model.Claim{ID: "c", Holder: theirs.Ref, Patterns: []string{"cart.go:Discount"}, Seconds: 600}))

	snapshot, current := h.Alerts.Of(expired, h.Project, sessions.Local{})
	servicetest.Want(t, current, false)
	servicetest.Want(t, len(snapshot.Conflicts), 1)

	foresee := func(old string) []model.Conflict {
		edit := model.Edit{Path: filepath.Join(mine.Cwd, "cart.go"), Op: model.OpModify, Patches: []model.Patch{{Old: old, New: "0"}}}
		found, complete := h.Alerts.Foresee(expired, h.Checkouts.At(mine.Cwd), mine.Ref, edit)
		servicetest.Want(t, complete, false)
		return found
	}
	servicetest.Want(t, foresee("price*percent/100")[0].Kind, model.ConflictClaim)
	servicetest.Want(t, foresee("item.Price"), nil)
}

func TestMutingAndWho(t *testing.T) {
	t.Parallel()
	h, mine, theirs := collide(t)
	servicetest.Want(t, servicetest.Must(h.Alerts.Mute(h.Call(), api.MuteArgs{Target: "theirs"})).Muted, []string{"theirs"})
	servicetest.Want(t, servicetest.Must(h.Alerts.List(h.Call(), api.ConflictArgs{})).Conflicts[0].Muted, true)
	var authors []string
	for _, author := range servicetest.Must(h.Alerts.Who(h.Call(), api.WhoArgs{Target: "cart.go:Total"})).Now {
		authors = append(authors, author.Ref)
	}
	servicetest.Want(t, slices.Sorted(slices.Values(authors)), slices.Sorted(slices.Values([]string{mine.Ref, theirs.Ref})))
}

func TestAResolutionCanBeTakenBack(t *testing.T) {
	t.Parallel()
	h, _, _ := collide(t)
	resolved := servicetest.Must(h.Alerts.Resolve(h.Call(), api.ResolveArgs{Files: []string{"cart.go"}})).Resolved
	servicetest.Want(t, kinds(h), nil)
	undo := api.UnresolveArgs{IDs: []string{resolved[0].ID}}
	servicetest.Must(h.Alerts.Unresolve(h.Call(), undo))
	servicetest.Want(t, kinds(h), []model.ConflictKind{model.ConflictMerge})
	_, err := h.Alerts.Unresolve(h.Call(), undo)
	servicetest.WantError(t, err, "has not resolved")
}

func TestASideIsADiffOrSaysWhatItIs(t *testing.T) {
	t.Parallel()
	h, mine, theirs := collide(t)
	sideOf := func(path string, session *servicetest.Session) api.SideLines {
		conflict := servicetest.Must(h.Alerts.List(h.Call(), api.ConflictArgs{Files: []string{path}})).Conflicts[0]
		sides := servicetest.Must(h.Alerts.Lines(h.Call(), api.LinesArgs{ID: conflict.ID})).Sides
		return sides[slices.IndexFunc(conflict.Sides[:], func(side model.Side) bool { return side.Sessions[0] == session.Ref })]
	}
	changesOf := func(session *servicetest.Session) []api.Line {
		return model.Filter(sideOf("cart.go", session).Lines, func(line api.Line) bool { return line.Changed || line.Removed })
	}
	removed := api.Line{Number: 23, Text: "\treturn sum", Removed: true}
	servicetest.Want(t, changesOf(mine), []api.Line{removed, {Number: 23, Text: "\treturn sum * 2", Changed: true}})
	theirs.Edit("cart.go", "\treturn sum / 10\n", "")
	servicetest.Want(t, changesOf(theirs), []api.Line{removed})
	theirs.Shell("rm cart.go")
	servicetest.Want(t, sideOf("cart.go", theirs), api.SideLines{Op: model.OpDelete})
	mine.Write("logo.png", "\x00mine")
	theirs.Write("logo.png", "\x00theirs")
	servicetest.Want(t, sideOf("logo.png", mine), api.SideLines{Op: model.OpCreate, Binary: true})
}

func TestAFailureOfGitIsNotAMissingBranchOrAnUntouchedSymbol(t *testing.T) {
	h, mine, theirs := collide(t)
	h.Git(h.Dir, "branch", "idle")
	servicetest.Must(h.Claims.Claim(theirs.Call(), api.ClaimArgs{Patterns: []string{"cart.go:Discount"}}))
	staged := api.CommitArgs{Staged: map[string][]model.Range{"cart.go": {{Start: 1, Count: 1}}}}
	servicetest.Want(t, len(servicetest.Must(h.Alerts.CheckCommit(mine.Call(), staged)).Objections), 0)

	wrapper, call := gittest.Wrap(t), mine.Call()
	wrapper.Fail("show-ref|cat-file")
	_, err := h.Alerts.Mute(h.Call(), api.MuteArgs{Target: "idle"})
	servicetest.WantError(t, err, gittest.Failure)
	servicetest.Want(t, len(servicetest.Must(h.Alerts.CheckCommit(call, staged)).Objections), 1)
	servicetest.WantText(t, strings.Join(call.Notices, "\n"), "is not known", gittest.Failure)
}
