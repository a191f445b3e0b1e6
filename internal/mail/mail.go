package mail

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"agentsync/internal/api"
	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team"
	"agentsync/internal/team/sharing"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Deps are what the service uses.
type Deps struct {
	Sharing  *sharing.State
	Stores   *index.Stores
	Sessions *sessions.Service
	Gate     *team.Gate
}

// Composer words all that a session has yet to hear, for a delivery.
type Composer func(sessions.Local, *Delivery) string

// Service sends and delivers messages.
type Service struct {
	env     *service.Env
	deps    Deps
	compose Composer
	workers *service.Workers
	started time.Time
	slept   kv.MemoTable[string, bool] // by recipient: its background hook waits, or did as the last node ended

	unansweredMu sync.Mutex                       // held while publishing, but not while asking Sessions
	unanswered   kv.MemoTable[string, unanswered] // by recipient

	broadcastsMu sync.Mutex
	broadcasts   kv.MemoTable[string, []broadcast] // by project

	mu          sync.Mutex
	turns       map[string]*turn         // by recipient, while a delivery runs or waits
	sleepers    map[string]*sleeper      // by recipient, while its background hook waits
	woken       map[string]attempt       // by recipient: the last attempt to wake it, until one succeeds
	senders     map[string]*rate.Limiter // by sender, until its allowance is whole again
	unconfirmed map[string][]unconfirmed // by recipient, the oldest first
}

// New makes the service.
func New(env *service.Env, deps Deps) *Service {
	s := &Service{
		env: env, deps: deps, workers: service.NewWorkers(env.Ctx),
		broadcasts:  kv.NewMemoTable[string, []broadcast](env.Memo, "broadcasts", model.Recent),
		slept:       kv.NewMemoTable[string, bool](env.Memo, "slept", model.Recent),
		unanswered:  kv.NewMemoTable[string, unanswered](env.Memo, "unanswered", model.Recent),
		unconfirmed: map[string][]unconfirmed{},
		turns:       map[string]*turn{}, sleepers: map[string]*sleeper{}, woken: map[string]attempt{}, senders: map[string]*rate.Limiter{},
	}
	deps.Stores.OnUpdate(index.Normal, s.Update)
	return s
}

// ComposeWith registers who words the prompt that wakes a session. Call it before Start.
func (s *Service) ComposeWith(compose Composer) { s.compose = compose }

// Start wakes idle recipients as their messages arrive.
func (s *Service) Start() {
	s.started = time.Now()
	s.workers.OnChange(s.env.View, service.Burst, func() {
		s.wakeByCommands()
		s.spreadBroadcasts()
	})
	for _, session := range s.deps.Sessions.All() {
		if s.hasUnanswered(session.Ref) {
			s.workers.Go(func() { s.watchUnanswered(session.Ref) })
		}
	}
	s.workers.Every(time.Minute, func(int) { s.prune() })
}

// Close stops the service.
func (s *Service) Close() { s.workers.Close() }

func (s *Service) prune() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.senders, func(_ string, allowance *rate.Limiter) bool { return allowance.Tokens() >= burst })
	maps.DeleteFunc(s.woken, func(_ string, last attempt) bool { return time.Since(last.at) >= wakeRetry })
	maps.DeleteFunc(s.unconfirmed, func(_ string, all []unconfirmed) bool {
		return len(all) == 0 || time.Since(all[len(all)-1].sent) >= confirmWithin
	})
}

// Report gives messages the form in which commands show them.
func Report(all []kv.Mail) []api.Mail {
	mail := make([]api.Mail, len(all))
	for i, m := range all {
		mail[i] = api.Mail{Message: m.Value, Host: m.Fact.Host, Owner: m.Fact.Owner, State: m.State, Read: isRead(m)}
	}
	return mail
}

func isRead(m kv.Mail) bool { return m.State.Rank() >= model.Delivered.Rank() }

func isUnread(m kv.Mail) bool { return !isRead(m) && m.State != model.Expired }

// fit returns the leading messages that fit in room, and at least one.
func fit(all []kv.Mail, room int) []kv.Mail {
	for i, m := range Report(all) {
		room -= Size(m)
		if room < 0 && i > 0 {
			return all[:i]
		}
	}
	return all
}

// fromOwner reports whether a message comes from a host of this host's owner.
func (s *Service) fromOwner(m kv.Mail) bool { return m.Own || s.env.IsOwners(m.Fact) }

// IsHeld reports whether a message waits for this host's owner to approve it.
func (s *Service) IsHeld(m kv.Mail) bool {
	return s.env.Config.Messages.HoldOthers && !s.fromOwner(m) && m.State.Rank() < model.Approved.Rank()
}

// deliverable returns those of a session's unread messages that pass a test,
// less those that wait for approval. It lets the senders of those know.
func (s *Service) deliverable(session sessions.Local, test func(model.Message) bool) (unread []kv.Mail) {
	var newlyHeld []kv.Mail
	for _, project := range session.Projects {
		for _, m := range s.unreadOf(project, session, test) {
			if !s.IsHeld(m) {
				unread = append(unread, m)
			} else if m.State == model.Queued {
				newlyHeld = append(newlyHeld, m)
			}
		}
	}
	s.env.Report(s.mark(newlyHeld, model.Held))
	return unread
}

func anyMessage(model.Message) bool { return true }

// HasNews reports whether a message waits for a session.
func (s *Service) HasNews(session sessions.Local) bool {
	return len(s.deliverable(session, anyMessage)) > 0
}

// News words as many of a session's unread messages as one hook passes on, or is "".
func (s *Service) News(session sessions.Local, delivery *Delivery) string {
	unread := s.deliverable(session, anyMessage)
	if len(unread) == 0 {
		return ""
	}
	passed := fit(unread, HookRoom)
	s.include(delivery, passed)
	return Word(Report(passed), len(unread)-len(passed))
}

// mark moves messages on to a stage.
func (s *Service) mark(mail []kv.Mail, state model.Delivery) (failures error) {
	byProject := map[string][]model.Draft{}
	for _, m := range mail {
		if m.State.Rank() < state.Rank() {
			receipt := kv.Receipts.Put(model.Receipt{Message: m.Value.ID, State: state})
			byProject[m.Fact.Project] = append(byProject[m.Fact.Project], receipt)
		}
	}
	for project, drafts := range byProject {
		failures = errors.Join(failures, s.env.Bus.Publish(project, drafts...))
	}
	return failures
}

// Update marks as seen the messages that have appeared in their recipients' own transcripts,
// and takes back those that only a summariser then got.
func (s *Service) Update(update index.Update) {
	for _, entry := range update.Entries {
		if entry.Subagent != "" {
			continue
		}
		if entry.Kind != model.EntryInjected {
			s.settleUnanswered(entry)
			continue
		}
		s.Confirm(entry.Ref, entry.Text)
		session, _ := s.deps.Sessions.Get(entry.Ref)
		named := s.namedIn(session, entry)
		for _, project := range session.Projects {
			// A pipe may have let a message's id through, and not its text.
			arrived := func(m kv.Mail) bool { return isRead(m) || holdsAll(unencoded(entry.Text), signsOf(m.Value)) }
			s.markSeen(entry.Ref, model.Filter(s.env.View.Mail(project, named), arrived))
		}
	}
}

// FirstSeenIn returns the ids of the messages that an entry was the first to show in its session's transcript. It follows Update.
func (s *Service) FirstSeenIn(session sessions.Local, entry index.Entry) (ids []string) {
	for _, project := range session.Projects {
		for _, m := range s.env.View.Mail(project, s.namedIn(session, entry)) {
			receipt, _ := kv.Receipts.Get(s.env.View, project, m.Value.ID+"/"+string(model.Seen))
			if m.State == model.Seen && !receipt.Fact.Received.Before(entry.Time) {
				ids = append(ids, m.Value.ID)
			}
		}
	}
	return ids
}

// namedIn tests whether a message is for a session, and has its id in an entry.
func (s *Service) namedIn(session sessions.Local, entry index.Entry) func(model.Message) bool {
	addresses := s.addresses(session)
	return func(m model.Message) bool {
		return slices.Contains(addresses, m.To) && strings.Contains(entry.Text, m.ID)
	}
}

// Find returns the one message, of any project, whose id starts so.
func (s *Service) Find(prefix string) (kv.Mail, error) {
	var found []kv.Mail
	for _, project := range s.env.View.Projects() {
		found = append(found, s.env.View.Mail(project, func(m model.Message) bool { return strings.HasPrefix(m.ID, prefix) })...)
	}
	if len(found) != 1 {
		return kv.Mail{}, fmt.Errorf("%q matches %s; `agentsync inbox` shows their ids", prefix, text.Count(len(found), "message"))
	}
	return found[0], nil
}
