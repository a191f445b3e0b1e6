package node

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus"
	"agentsync/bus/seal"
	"agentsync/internal/alerts"
	"agentsync/internal/checkouts"
	"agentsync/internal/erasure"
	"agentsync/internal/handoff"
	"agentsync/internal/hooks"
	"agentsync/internal/index"
	"agentsync/internal/landing"
	"agentsync/internal/mail"
	"agentsync/internal/overview"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/tasks"
	"agentsync/internal/team"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// Store keeps facts. *bus.Local is one.
type Store interface {
	service.Publisher
	service.Eraser
	Keyring() *seal.Keyring
	JetStream() jetstream.JetStream
}

// Ground is what is open before the services are made.
type Ground struct {
	Run   *service.Run
	Stop  context.CancelCauseFunc // ends the run
	Store Store
	Memo  kv.MemoStore
	// Bus starts relays, which write to Fold. Both may be zero where no hub is joined.
	Bus        *bus.Local
	Fold       kv.Fold
	Membership sharing.Settings
	// Installed is when the state folder began.
	Installed time.Time
}

// Services are the node's parts, from the lowest to the highest.
type Services struct {
	Sharing   sharing.Writer
	Stores    *index.Stores
	Sessions  *sessions.Service
	Checkouts *checkouts.Service
	Gate      *team.Gate
	Peers     *team.Peers
	Team      *team.Service
	Mail      *mail.Service
	Desktop   *mail.Desktop
	Claims    *tasks.Claims
	Tasks     *tasks.Service
	Backup    *tasks.Backup
	Landing   *landing.Service
	Trials    *landing.Trials
	Alerts    *alerts.Service
	Waits     *tasks.Waits
	Summaries *handoff.Summaries
	Handoff   *handoff.Service
	Hooks     *hooks.Service
	Mirror    *overview.Mirror
	Overview  *overview.Service
	Erasure   *erasure.Service
}

// Wire makes the services, and starts none. Each is handed only services that were made before it, and never a
// function, so the imports show every dependency. One that follows a lower service subscribes in its constructor.
func Wire(ground Ground) (_ *Services, err error) {
	s, envs := &Services{}, newEnvs(ground)
	s.Sharing = sharing.New(ground.Run, ground.Membership, ground.Store.Keyring())
	shared := s.Sharing.State
	if s.Stores, err = index.OpenStores(envs.of("index")); err != nil {
		return nil, err
	}
	s.Sessions = sessions.New(envs.of("sessions"), sessions.Deps{
		Sharing: shared, Stores: s.Stores, Installed: ground.Installed,
	})
	s.Checkouts = checkouts.New(envs.of("checkouts"), checkouts.Deps{
		Sharing: shared, Stores: s.Stores, Sessions: s.Sessions,
	})
	s.Gate = team.NewGate(ground.Run, team.GateDeps{
		Sharing: shared, Sessions: s.Sessions, Retention: s.Stores.Retention,
	})
	s.Peers = team.NewPeers(envs.of("team"), team.PeersDeps{
		Sharing: shared, Stores: s.Stores, Sessions: s.Sessions, Gate: s.Gate,
	})
	s.Team = team.New(envs.of("team"), team.Deps{
		Bus: ground.Bus, Fold: ground.Fold, Stop: ground.Stop, Sharing: s.Sharing, Stores: s.Stores,
		Sessions: s.Sessions, Checkouts: s.Checkouts, Gate: s.Gate, Peers: s.Peers,
	})
	s.Mail = mail.New(envs.of("mail"), mail.Deps{Sharing: shared, Stores: s.Stores, Sessions: s.Sessions, Gate: s.Gate})
	s.Desktop = mail.NewDesktop(envs.of("mail"), s.Sessions)
	s.Claims = tasks.NewClaims(envs.of("tasks"), tasks.ClaimsDeps{
		Sharing: shared, Sessions: s.Sessions, Checkouts: s.Checkouts, Gate: s.Gate, Team: s.Team,
	})
	s.Tasks = tasks.New(envs.of("tasks"), tasks.Deps{
		Sharing: shared, Sessions: s.Sessions, Gate: s.Gate, Order: s.Claims.Order,
	})
	s.Backup = tasks.NewBackup(envs.of("tasks"), tasks.BackupDeps{Gate: s.Gate, Mail: s.Mail})
	s.Landing = landing.New(envs.of("landing"), landing.Deps{
		Eraser: ground.Store, Sharing: shared, Sessions: s.Sessions, Checkouts: s.Checkouts, Gate: s.Gate,
		Peer: s.Peers, Team: s.Team,
	})
	s.Trials = landing.NewTrials(envs.of("landing"), landing.TrialsDeps{
		Sessions: s.Sessions, Checkouts: s.Checkouts, Gate: s.Gate, Landing: s.Landing,
	})
	s.Alerts = alerts.New(envs.of("alerts"), alerts.Deps{
		Stores: s.Stores, Sessions: s.Sessions, Checkouts: s.Checkouts, Gate: s.Gate, Claims: s.Claims, Landing: s.Landing,
	})
	s.Waits = tasks.NewWaits(envs.of("tasks"), tasks.WaitsDeps{
		Sessions: s.Sessions, Checkouts: s.Checkouts, Gate: s.Gate, Mail: s.Mail, Claims: s.Claims, Tasks: s.Tasks,
		Landing: s.Landing,
	})
	s.Summaries = handoff.NewSummaries(envs.of("handoff"), handoff.SummariesDeps{
		Sharing: shared, Stores: s.Stores, Sessions: s.Sessions, Gate: s.Gate, Peers: s.Peers, Team: s.Team,
	})
	s.Handoff = handoff.New(envs.of("handoff"), handoff.Deps{
		Stores: s.Stores, Sessions: s.Sessions, Checkouts: s.Checkouts, Gate: s.Gate, Peer: s.Peers, Tasks: s.Tasks,
		Landing: s.Landing, Alerts: s.Alerts, Summaries: s.Summaries,
	})
	s.Hooks = hooks.New(envs.of("hooks"), hooks.Deps{
		Stores: s.Stores, Sessions: s.Sessions, Checkouts: s.Checkouts, Gate: s.Gate, Team: s.Team, Mail: s.Mail,
		Claims: s.Claims, Alerts: s.Alerts, Handoff: s.Handoff,
	})
	s.Mirror = overview.NewMirror(envs.of("overview"), overview.MirrorDeps{
		JetStream: ground.Store.JetStream(), Claims: s.Claims, Tasks: s.Tasks, Alerts: s.Alerts,
	})
	s.Overview = overview.New(envs.of("overview"), overview.Deps{
		Sharing: shared, Sessions: s.Sessions, Checkouts: s.Checkouts, Gate: s.Gate, Team: s.Team, Mail: s.Mail,
		Claims: s.Claims, Tasks: s.Tasks, Landing: s.Landing, Trials: s.Trials, Alerts: s.Alerts, Mirror: s.Mirror,
	})
	s.Erasure = erasure.New(envs.of("erasure"), erasure.Deps{
		Eraser: ground.Store, Stores: s.Stores, Sessions: s.Sessions, Checkouts: s.Checkouts, Claims: s.Claims,
		Landing: s.Landing, Handoff: s.Handoff,
	})
	return s, nil
}

// Prepare makes the index ready to be read into. It starts no goroutine.
func (s *Services) Prepare() error {
	if err := s.Erasure.Enforce(); err != nil {
		return err
	}
	return s.Stores.Prepare()
}

func (s *Services) startAll() error {
	for _, step := range []func() error{s.Prepare, s.Sessions.Start, s.Team.Start} {
		if err := step(); err != nil {
			return err
		}
	}
	for _, part := range []interface{ Start() }{
		s.Stores, s.Checkouts, s.Claims, s.Mail, s.Tasks, s.Summaries, s.Alerts, s.Landing, s.Trials, s.Waits,
		s.Desktop, s.Handoff, s.Mirror,
	} {
		part.Start()
	}
	return nil
}

// CloseAll stops the services, whether or not they were started. The pool of jobs must be closed first.
func (s *Services) CloseAll() {
	s.Stores.Stop()
	// The team closes after all that publish, so that its goodbye is the last fact.
	for _, part := range []interface{ Close() }{
		s.Mirror, s.Hooks, s.Mail, s.Handoff, s.Tasks, s.Desktop, s.Waits, s.Trials, s.Landing, s.Alerts,
		s.Summaries, s.Claims, s.Sessions, s.Checkouts, s.Team, s.Stores,
	} {
		part.Close()
	}
}
