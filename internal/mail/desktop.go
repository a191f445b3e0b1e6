package mail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/text"
	"agentsync/kv"
)

const (
	notificationBurst = 3
	refill            = 20 * time.Second
	stale             = 24 * time.Hour // an older cause is no news
	timeout           = 10 * time.Second
)

// Show puts a notification on the screen.
type Show func(ctx context.Context, title, body string) error

// Desktop notifies of each cause once.
type Desktop struct {
	env       *service.Env
	show      Show
	sessions  *sessions.Service
	workers   *service.Workers
	told      kv.MemoTable[string, bool] // by a cause's key
	allowance *rate.Limiter
}

// cause is something that needs the person.
type cause struct{ key, title, body string }

// NewDesktop makes the service.
func NewDesktop(env *service.Env, sessions *sessions.Service) *Desktop {
	return &Desktop{
		env: env, sessions: sessions, workers: service.NewWorkers(env.Ctx),
		show: DesktopCommand(env.Config.Notifications.Command),
		told: kv.NewMemoTable[string, bool](env.Memo, "notified", model.Recent), allowance: rate.NewLimiter(rate.Every(refill), notificationBurst),
	}
}

// Start follows the view.
func (s *Desktop) Start() {
	if len(s.env.Config.Notifications.On) > 0 {
		s.workers.OnChange(s.env.View, service.Burst, s.notify)
	}
}

// Close stops the service.
func (s *Desktop) Close() { s.workers.Close() }

// notify makes one notification of all that has come up while it waited for its allowance.
func (s *Desktop) notify() {
	if len(s.untold()) == 0 || s.allowance.Wait(s.workers.Ctx) != nil {
		return
	}
	causes := s.untold()
	if len(causes) == 0 {
		return
	}
	body := text.Line(causes[0].body, 200)
	if len(causes) > 1 {
		body += fmt.Sprintf(" (and %d more: run agentsync)", len(causes)-1)
	}
	for _, c := range causes {
		s.env.Report(s.told.Set(c.key, true))
	}
	ctx, cancel := context.WithTimeout(s.workers.Ctx, timeout)
	defer cancel()
	if err := s.show(ctx, "agentsync: "+text.Line(causes[0].title, 100), body); err != nil {
		s.env.Log.Warn("no desktop notification was shown; notifications.command can name another program", "error", err)
	}
}

func (s *Desktop) untold() (causes []cause) {
	finders := map[config.Occasion]func(project string) []cause{
		config.OnMessage: s.messages, config.OnPermission: s.questions, config.OnLimit: s.limits, config.OnBroken: s.breakages,
	}
	for _, occasion := range s.env.Config.Notifications.On {
		for _, project := range s.env.View.Projects() {
			causes = append(causes, finders[occasion](project)...)
		}
	}
	causes = model.UniqueBy(causes, func(c cause) string { return c.key }) // a session may be in several projects
	return slices.DeleteFunc(causes, func(c cause) bool {
		_, told := s.told.Get(c.key)
		return told
	})
}

func (s *Desktop) messages(project string) (causes []cause) {
	isNews := func(m model.Message) bool { return time.Since(m.Sent) < stale }
	for _, m := range s.env.View.UnreadWhere(project, s.env.Person(), isNews) {
		title := "message from " + model.ShortRef(m.Value.From) + " in " + s.env.ProjectName(project)
		causes = append(causes, cause{"message " + m.Value.ID, title, m.Value.Text})
	}
	return causes
}

func (s *Desktop) questions(project string) (causes []cause) {
	for _, session := range s.ownSessions(project, func(m model.Session) bool { return m.Waiting }) {
		title := model.ShortRef(session.Ref) + " waits for your answer in " + s.env.ProjectName(project)
		requests := s.sessions.RequestsOf(session.Ref)
		if len(requests) == 0 {
			causes = append(causes, cause{fmt.Sprint("question ", session.Ref, session.Updated.UnixMilli()), title, session.About()})
		}
		for _, request := range requests {
			body := "Waits for " + request.String() + ". " + session.About()
			causes = append(causes, cause{fmt.Sprint("question ", session.Ref, request.Since.UnixNano()), title, body})
		}
	}
	return causes
}

func (s *Desktop) limits(project string) (causes []cause) {
	for _, session := range s.ownSessions(project, func(m model.Session) bool { return m.Limited(time.Now()) }) {
		title := "a usage limit has stopped " + model.ShortRef(session.Ref) + " in " + s.env.ProjectName(project)
		causes = append(causes, cause{fmt.Sprint("limit ", session.Ref, session.UsageLimit.Time.Unix()), title, session.About()})
	}
	return causes
}

func (s *Desktop) ownSessions(project string, test func(model.Session) bool) (own []model.Session) {
	for _, item := range kv.Sessions.Where(s.env.View, project, test) {
		if item.Own && time.Since(item.Value.Updated) < stale {
			own = append(own, item.Value)
		}
	}
	return own
}

// breakages are those that this host found, or that its checkouts are party to.
func (s *Desktop) breakages(project string) (causes []cause) {
	isOwn := func(side model.BrokenSide) bool {
		_, own := kv.Checkouts.Get(s.env.View, project, side.Checkout)
		return own
	}
	for _, item := range kv.Breakages.All(s.env.View, project) {
		sides := item.Value.Sides
		if time.Since(item.Fact.Received) > stale || !item.Own && !slices.ContainsFunc(sides[:], isOwn) {
			continue
		}
		body := fmt.Sprintf("%s and %s merge, and then fail the check in %s",
			cmp.Or(sides[0].Branch, sides[0].Checkout), cmp.Or(sides[1].Branch, sides[1].Checkout), item.Value.Path)
		key := "broken " + item.Value.ID + sides[0].Version + sides[1].Version
		causes = append(causes, cause{key, "a trial merge is broken in " + s.env.ProjectName(project), body})
	}
	return causes
}
