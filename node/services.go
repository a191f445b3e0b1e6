package node

import (
	"context"
	"os"

	"agentsync/internal/alerts"
	"agentsync/internal/checkouts"
	"agentsync/internal/erasure"
	"agentsync/internal/git"
	"agentsync/internal/handoff"
	"agentsync/internal/hooks"
	"agentsync/internal/index"
	"agentsync/internal/landing"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/overview"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/tasks"
	"agentsync/internal/team"
	"agentsync/internal/waits"
)

// services are the node's parts, from the lowest to the highest.
type services struct {
	stores    *index.Stores
	sessions  *sessions.Service
	checkouts *checkouts.Service
	team      *team.Service
	claims    *tasks.Claims
	mail      *mail.Service
	tasks     *tasks.Service
	summaries *handoff.Summaries
	peer      *team.Peers
	analysis  *alerts.Service
	work      *landing.Service
	trials    *landing.Trials
	waits     *waits.Service
	desktop   *mail.Desktop
	backup    *tasks.Backup
	handoffs  *handoff.Service
	hooks     *hooks.Service
	mirror    *overview.Mirror
	overview  *overview.Service
	erasure   *erasure.Service

	closers []func() // run in reverse
}

// wire makes the services, joins them and starts them. One that needs a service
// above it gets a function, which it does not call before it is started.
func (n *node) wire(membership team.Settings) (err error) {
	env, board := n.env, tasks.NewBoard(n.env.View)
	if n.stores, err = index.OpenStores(env, board.Needs); err != nil {
		return err
	}
	key, err := os.Stat(n.Home.File(keyFile)) // it is written once, and only a purge removes it
	if err != nil {
		return err
	}
	n.sessions = sessions.New(env, sessions.Deps{
		Stores: n.stores, InheritedGoal: board.InheritedGoal, HandOver: board.HandOver, Removed: func() { n.erasure.SessionRemoved() },
		SharesAnything: func() bool { return len(n.team.Shares()) > 0 },
		KnowsSeal:      func() bool { return n.team.KnowsSeal() },
		Installed:      key.ModTime(),
	})
	n.checkouts = checkouts.New(env, checkouts.Deps{
		Stores: n.stores, Sessions: n.sessions, IsShared: func(project string) bool { return n.team.IsShared(project) },
		Taken: func(project string, place git.Place) []checkouts.Taken { return n.work.Taken(project, place) },
	})
	n.team = team.New(env, membership, team.Deps{
		Bus: n.bus, Sessions: n.sessions, Checkouts: n.checkouts, Restart: func() { n.stop(errReload) },
		WaitForIngest: func(c *service.Call) error { return n.stores.WaitForIngest(c, index.RecentWork) },
		Excludes:      n.stores.Retention.Excludes,
	})
	env.Withholds, env.Unshared, env.KnowsSeal = n.team.Withholds, n.team.Unshared, n.team.KnowsSeal
	n.claims = tasks.NewClaims(env, tasks.ClaimsDeps{Sessions: n.sessions, Checkouts: n.checkouts, Team: n.team})
	n.mail = mail.New(env, n.sessions, n.team)
	n.tasks = tasks.New(env, tasks.Deps{Sessions: n.sessions, Team: n.team, Order: n.claims.Order})
	n.peer = team.NewPeers(env, team.PeersDeps{
		Stores: n.stores, Sessions: n.sessions, Team: n.team,
		Snapshot: func(ctx context.Context, checkout, have string) ([]byte, error) {
			return n.work.Answer(ctx, checkout, have)
		},
	})
	n.summaries = handoff.NewSummaries(env, handoff.SummariesDeps{
		Sessions: n.sessions, Team: n.team, Peers: n.peer, Skimming: n.stores.Skimming,
	})
	n.analysis = alerts.New(env, alerts.Deps{
		Stores: n.stores, Sessions: n.sessions, Checkouts: n.checkouts, Claims: n.claims,
		SharedFile: func(ctx context.Context, project, checkout, path string) (string, error) {
			return n.work.SharedFile(ctx, project, checkout, path)
		},
	})
	n.work = landing.New(env, landing.Deps{
		Sessions: n.sessions, Checkouts: n.checkouts, Team: n.team, Peer: n.peer, World: n.analysis.World, EraseBus: n.bus.Erase,
	})
	n.trials = landing.NewTrials(env, landing.TrialsDeps{Checkouts: n.checkouts, Work: n.work, RootsQuoted: n.sessions.RootsQuoted})
	n.waits = waits.New(env, waits.Deps{
		Sessions: n.sessions, Checkouts: n.checkouts, Mail: n.mail, Tasks: n.tasks.Standing, Leases: n.claims.Leases, FindWork: n.work.Find,
	})
	n.desktop = mail.NewDesktop(env, mail.DesktopCommand(env.Config.Notifications.Command), n.sessions.RequestsOf)
	n.backup = tasks.NewBackup(env, n.mail.IsHeld)
	n.handoffs = handoff.New(env, handoff.Deps{
		Stores: n.stores, Sessions: n.sessions, Checkouts: n.checkouts, Analysis: n.analysis, Summaries: n.summaries, Peer: n.peer,
		Tasks: n.tasks, Bring: n.work.Bring,
	})
	n.hooks = hooks.New(env, hooks.Deps{
		Stores: n.stores, Sessions: n.sessions, Checkouts: n.checkouts, Analysis: n.analysis, Claims: n.claims, Mail: n.mail,
		OfferTask: n.handoffs.OfferTask, BlindSpots: n.team.BlindSpots, Restarting: n.isRestarting,
	})
	n.mirror = overview.NewMirror(env, overview.MirrorDeps{
		JetStream: n.bus.JetStream(), Conflicts: n.analysis.IfFollowed, Claims: n.claims.Listed, Tasks: n.tasks.Standing,
	})
	n.overview = overview.New(env, overview.Deps{
		Sessions: n.sessions, Checkouts: n.checkouts, Analysis: n.analysis, Mirror: n.mirror, Verdict: n.trials.Verdict,
		Tasks: n.tasks.Standing, Trials: n.trials.Revision, Held: n.mail.Held, StaleSince: n.team.StaleSince, IsSealed: n.team.IsSealed,
	})
	n.erasure = erasure.New(env, erasure.Deps{
		Stores: n.stores, Sessions: n.sessions, Checkouts: n.checkouts,
		ReleaseClaims: n.claims.ReleaseAll, EraseBus: n.bus.Erase, DropImages: n.handoffs.DropStrayImages, DropSnapshots: n.work.Forget,
	})
	// The team closes after all that publish, so that its goodbye is the last fact.
	n.closers = []func(){
		n.stores.Close, n.team.Close, n.checkouts.Close, n.sessions.Close, n.claims.Close, n.summaries.Close,
		n.peer.Close, n.analysis.Close, n.work.Close, n.trials.Close, n.waits.Close, n.desktop.Close,
		n.tasks.Close, n.handoffs.Close, n.mail.Close, n.hooks.Close, n.mirror.Close, n.stores.Stop,
	}
	return n.start()
}

func (n *node) start() error {
	if err := n.erasure.Enforce(); err != nil {
		return err
	}
	err := n.stores.Prepare(
		n.handoffs.TraceBriefs, n.sessions.Update, n.checkouts.Update, n.mail.Update, n.handoffs.Update, n.hooks.Update, n.hooks.FollowPrompts,
		n.sessions.AnnounceEdits)
	if err != nil {
		return err
	}
	if err := n.sessions.Start(); err != nil {
		return err
	}
	callbacks := team.Callbacks{
		Prepare: n.prepareShare, Changed: n.work.ShareChanged, Code: n.work.Preview,
		OwnClaims: n.claims.WithOwn, Ordered: n.claims.NoteOrder, Answer: n.peer.Answer,
	}
	if err := n.team.Start(callbacks); err != nil {
		return err
	}
	n.stores.Start(n.erasure.Sweep)
	n.checkouts.Start()
	n.claims.Start()
	n.mail.Start(n.hooks.Compose)
	n.tasks.Start()
	n.summaries.Start()
	n.peer.Start()
	n.analysis.Start()
	n.work.Start()
	n.trials.Start()
	n.waits.Start()
	n.desktop.Start()
	n.handoffs.Start()
	n.mirror.Start()
	return nil
}

// prepareShare publishes what a share's level adds to the state that every project has.
func (n *node) prepareShare(share model.Share) {
	n.summaries.Publish(share)
	n.peer.PublishRounds(share)
}
