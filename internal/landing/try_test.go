package landing_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/landing"
	"agentsync/internal/model"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/testkit/testbed"
)

func serveTrials(t *testing.T) (*servicetest.Host, *landing.Trials) {
	t.Parallel()
	h := servicetest.New(t, "ann")
	return h, h.Trials
}

func TestAutoWaitsForTwoLiveCheckoutsAtRestAndTriesOnceAtLowPriority(t *testing.T) {
	h, s := serveTrials(t)
	log := filepath.Join(t.TempDir(), "log")
	check := &model.CheckSettings{Command: "echo $(nice) >> " + log}
	servicetest.Must(s.SaveCheck(h.Call(), api.CheckArgs{Check: check, Auto: new(true)}))
	tryIfDue := s.Scheduler()
	runs := func() []string {
		h.Checkouts.InspectHere(h.Call(), true)
		servicetest.Check(t, tryIfDue(h.Project))
		content, _ := os.ReadFile(log)
		return strings.Fields(string(content))
	}
	var sessions []*servicetest.Session
	for _, name := range []string{"a", "b"} {
		session := h.Session(h.Worktree(name), "Work")
		session.Observe(adapters.PhasePrompt)
		session.Write(name, "1\n")
		sessions = append(sessions, session)
	}
	for _, session := range sessions {
		servicetest.Want(t, runs(), nil)
		session.Reply("Done.")
		session.Observe(adapters.PhaseStop)
	}
	for range 2 {
		servicetest.Want(t, runs(), []string{"19", "19"}) // on both, and on the first alone
	}
	servicetest.Want(t, s.Verdict(t.Context(), h.Project), "2 of 2 can land on main")
	h.Git(h.Dir, "commit", "--allow-empty", "-m", "Go on")
	servicetest.Want(t, s.Verdict(t.Context(), h.Project), "")
}

func TestWorkThatFailsAloneIsBrokenAgainstTheTargetUntilItChanges(t *testing.T) {
	h, s := serveTrials(t)
	servicetest.Must(s.SaveCheck(h.Call(), api.CheckArgs{Check: &model.CheckSettings{Command: "! grep -H wrong cart.go"}}))
	session := h.Session(h.Worktree("tax"), "Add tax")
	session.Edit("cart.go", "return sum", "return wrong")
	servicetest.Want(t, servicetest.Must(s.Try(session.Call(), api.TrialArgs{})).Blocked[0].Reason, model.BlockedFails)
	found := servicetest.Must(h.Alerts.Conflicts(h.Call(), h.Project))
	servicetest.Want(t, found[0].Sessions, []string{"branch:main", session.Ref})
	servicetest.Want(t, found[0].Failure, "cart.go: return wrong")

	session.Edit("cart.go", "wrong", "sum * 2")
	h.Checkouts.InspectHere(h.Call(), false)
	servicetest.Want(t, servicetest.Must(h.Alerts.Conflicts(h.Call(), h.Project)), nil)
}

func TestWorkForAnotherTargetIsLeftOutUnlessItIsNamed(t *testing.T) {
	h, s := serveTrials(t)
	h.Session(h.Worktree("release/1.2"), "Backport").Write("fix", "1\n")
	c := h.Call()
	servicetest.Want(t, servicetest.Must(s.Try(c, api.TrialArgs{})).Order, nil)
	servicetest.Want(t, c.Notices, []string{"release/1.2 lands on release/1.2, and is left out"})
	servicetest.Want(t, len(servicetest.Must(s.Try(h.Call(), api.TrialArgs{Refs: []string{"release/1.2"}})).Order), 1)
}

func TestOnlyAPersonSavesACheckAndADamagedFileIsNamed(t *testing.T) {
	h, s := serveTrials(t)
	args := api.CheckArgs{Check: &model.CheckSettings{Command: "true"}}
	_, err := s.SaveCheck(h.Session(h.Dir, "Work").Call(), args)
	servicetest.WantError(t, err, "an agent cannot")
	for _, damage := range []string{"{", "null"} {
		servicetest.Check(t, h.Guard.WriteFile(h.Home.File("checks.json"), []byte(damage), 0o600))
		_, err = s.SaveCheck(h.Call(), args)
		servicetest.WantError(t, err, "checks.json cannot be read")
	}
}

func TestTheLastTrialIsKeptAndKnowsWhenItIsOutOfDate(t *testing.T) {
	h, s := serveTrials(t)
	last := func() api.Landing { return servicetest.Must(s.Last(h.Call(), api.None{})) }
	servicetest.Want(t, last(), api.Landing{})
	session := h.Session(h.Worktree("a"), "Work")
	session.Write("a", "1\n")
	before := s.Revision()
	servicetest.Must(s.Try(h.Call(), api.TrialArgs{}))
	servicetest.Want(t, s.Revision() != before, true)
	servicetest.Want(t, last().Trial.Order, []string{session.Ref})
	servicetest.Want(t, last().Current, true)
	session.Write("a", "2\n")
	h.Checkouts.InspectHere(h.Call(), true)
	servicetest.Want(t, last().Current, false)
}

func TestAVerdictEndsWithAnyChangeByHand(t *testing.T) {
	h, s := serveTrials(t)
	dir := h.Worktree("a")
	h.Session(dir, "Work").Write("a", "1\n")
	for name, change := range map[string]func() error{
		"a new file": func() error { return os.WriteFile(filepath.Join(dir, "b"), nil, 0o600) },
		"a mode":     func() error { return os.Chmod(filepath.Join(dir, "cart.go"), 0o755) },
		"the check": func() error {
			_, err := s.SaveCheck(h.Call(), api.CheckArgs{Check: &model.CheckSettings{Command: "true"}})
			return err
		},
	} {
		servicetest.Must(s.Try(h.Call(), api.TrialArgs{}))
		servicetest.WantText(t, s.Verdict(t.Context(), h.Project), "1 of 1 can land")
		if servicetest.Check(t, change()); s.Verdict(t.Context(), h.Project) != "" {
			t.Errorf("the verdict outlasted %s", name)
		}
	}
}

func TestASavedCheckRunsAsItsTerminalDidAndStoresNoSecret(t *testing.T) {
	h, s := serveTrials(t)
	h.Session(h.Worktree("a"), "Work").Write("a", "1\n")
	secrets := []string{"DATABASE_URL=postgres://app:hunter22@db/shop", "STRIPE=plainwords", "PIN=123", "GOFLAGS=-token=Zq7vK2mXp9Lw4Tb8"}
	env := append([]string{"PATH=/usr/bin:/bin", "APP_ENV=test", "VIRTUAL_ENV=" + t.TempDir(), "TMUX_PANE=%1"}, secrets...)
	check := func(s *landing.Trials) *model.Check { return servicetest.Must(s.Try(h.Call(), api.TrialArgs{})).Check }
	save := func(command string) {
		servicetest.Must(s.SaveCheck(h.Call(), api.CheckArgs{Check: &model.CheckSettings{Command: command}, Env: env}))
	}

	save(`echo "$APP_ENV $DATABASE_URL ${HOME-no home}"; test -d "$VIRTUAL_ENV" -a -n "$DATABASE_URL"`)
	got := check(s)
	servicetest.Want(t, []any{got.Passed, got.Output}, []any{true, "test " + model.Mask + " no home"})
	for _, secret := range []string{"hunter22", "plainwords", "PIN=", "Zq7vK2mXp9Lw4Tb8"} {
		if strings.Contains(testbed.OnDisk(h.Machine.Vars["AGENTSYNC_HOME"]), secret) {
			t.Errorf("%s is on disk", secret)
		}
	}

	h.Restart()
	restarted := h.Trials
	got = check(restarted)
	servicetest.Want(t, []any{got.Runs, got.Vouches()}, []any{0, false})
	servicetest.WantText(t, restarted.Verdict(t.Context(), h.Project), "merge onto", "did not run", "DATABASE_URL")
	servicetest.Must(restarted.Record(h.Call(), api.TrialRecord{Env: secrets[:1]}))
	got = check(restarted)
	servicetest.Want(t, got.Passed, true)
	servicetest.WantText(t, strings.Join(got.Caveats, ""), "ran without GOFLAGS, PIN")
}

func TestWhatAForcePushDroppedComesBackOnlyIfItIsNamed(t *testing.T) {
	h, s := serveTrials(t)
	h.Git(h.Dir, "remote", "add", "origin", h.Dir)
	h.Session(h.Worktree("sound"), "Work").Write("a", "1\n")
	h.Session(h.Dir, "Work").Shell("echo x > dropped && git add dropped && git commit -m Dropped")
	h.Session(h.Worktree("above"), "Work").Write("b", "1\n")
	for _, commit := range []string{"main", "main~1"} {
		h.Git(h.Dir, "update-ref", "refs/remotes/origin/main", commit)
	}
	c := h.Call()
	got := servicetest.Must(s.Try(c, api.TrialArgs{}))
	servicetest.Want(t, []any{len(got.Order), got.WorkOf(got.Order[0]).Branch, len(got.Blocked)}, []any{1, "sound", 1})
	servicetest.WantText(t, got.Blocked[0].Detail+strings.Join(c.Notices, ""), "git rebase --onto origin/main", "main only has")
	servicetest.Want(t, len(servicetest.Must(s.Try(h.Call(), api.TrialArgs{Refs: []string{"above"}})).Order), 1)
}
