package mail

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Limits that stop two agents from talking for ever.
const (
	maxDepth      = 20
	burst         = 150
	refillsPerMin = 30
)

// Send stores a message for one recipient, or for every other live session.
func (s *Service) Send(c *service.Call, args api.SendArgs) (sent api.MessageList, err error) {
	from, err := s.deps.Sessions.Speaking(c, args.From)
	if err != nil {
		return sent, err
	}
	if from == "" && c.ViaMCP() {
		return sent, service.ErrUnknownCaller("fromSessionId")
	}
	message := model.Message{From: cmp.Or(from, s.env.Person()), Text: args.Text, Sent: time.Now().UTC()}
	message.Wake, message.Asks = args.Wake || args.Asks, args.Asks
	var answered kv.Mail
	if args.ReplyTo != "" {
		if answered, err = s.Find(args.ReplyTo); err != nil {
			return sent, err
		}
		message.ReplyTo, message.Depth = answered.Value.ID, answered.Value.Depth+1
		args.To = cmp.Or(args.To, answered.Value.From)
		// A session that wrote to its person has likely stopped to hear from them.
		message.Wake = message.Wake || from == "" && answered.Value.To == message.From
	}
	if s.hasDeparted(cmp.Or(answered.Fact.Project, c.Project.ID), args.To) {
		return sent, fmt.Errorf("not sent: %s is no longer a member", args.To)
	}
	recipients, err := s.recipients(c, args.To, from, answered.Value.From)
	if err != nil {
		return sent, err
	}
	if from != "" && !s.allow(from) {
		return sent, fmt.Errorf("%s is over the rate limit of %d messages at once, then %d a minute; wait, or put more in one message",
			from, burst, refillsPerMin)
	}
	var drafts []model.Draft
	project := s.route(c, from, answered, recipients)
	sent.Messages = []api.Mail{}
	for _, recipient := range recipients {
		m, err := s.address(c, message, recipient)
		if err != nil {
			return api.MessageList{}, err
		}
		draft := s.deps.Gate.Written(c, kv.Messages.Put(m))[0]
		if answered.Fact.Project != "" {
			draft.In = append(draft.In, model.ProjectSource+answered.Fact.Project)
		}
		isElsewhere := recipient.Remote || !model.IsSession(recipient.Ref) && recipient.Ref != s.env.Person()
		if reason := s.deps.Gate.Withheld(project, draft); reason != "" && isElsewhere {
			return api.MessageList{}, fmt.Errorf("not sent: %s is on another host, and the message may not leave this one: %s", m.To, reason)
		}
		drafts = append(drafts, draft)
		sent.Messages = append(sent.Messages, api.Mail{
			Message: m, Host: s.env.Host, Owner: s.env.Owner, State: model.Queued, Outlook: s.outlook(m, recipient),
		})
	}
	if err := s.env.Bus.Publish(project, drafts...); err != nil {
		return api.MessageList{}, err
	}
	if answered.Value.To == s.env.Person() && from == "" {
		s.env.Report(s.mark([]kv.Mail{answered}, model.Delivered))
	}
	s.checkTerminals(c.Ctx, sent.Messages)
	s.checkAttempts(c, project, sent.Messages)
	if args.To == "" && s.isCutOff(project) {
		c.Notice("the hub is away: other hosts' sessions get the message when it is back")
		return sent, s.keepBroadcast(project, message, s.deps.Gate.Written(c, model.Draft{})[0].In, recipients)
	}
	s.hearForecasts(c.Ctx, recipients, sent.Messages)
	return sent, nil
}

// route picks the project that carries a message: a sealed one that it is written in or
// answers, if the recipients read that, and otherwise theirs. The gate judges the rest.
func (s *Service) route(c *service.Call, from string, answered kv.Mail, recipients []model.Session) string {
	if len(recipients) != 1 {
		return c.Project.ID
	}
	sender, _ := s.deps.Sessions.Get(from)
	to := recipients[0]
	reads := func(project string) bool { return !model.IsSession(to.Ref) || s.isIn(project, to.Ref) }
	for _, project := range append([]string{answered.Fact.Project, c.Project.ID}, sender.Projects...) {
		if s.deps.Sharing.IsSealed(project) && reads(project) {
			return project
		}
	}
	if to.Ref == answered.Value.From && reads(answered.Fact.Project) {
		return answered.Fact.Project
	}
	return cmp.Or(to.ProjectID, c.Project.ID)
}

func (s *Service) isIn(project, ref string) bool {
	_, found := s.env.Roster(project, time.Now())[ref]
	return found
}

// address makes one recipient's copy of a message.
func (s *Service) address(c *service.Call, m model.Message, recipient model.Session) (model.Message, error) {
	m.ID, m.To = text.NewID()[:12], recipient.Ref
	if model.IsSession(m.From) {
		m.Depth = max(m.Depth, s.exchangeDepth(m.To, m.From))
	} else {
		m.Depth = 0 // a person starts the count again
	}
	if m.Depth > maxDepth {
		return m, fmt.Errorf("this exchange with %s has reached the limit of %d replies; stop, and ask the user how to go on", m.To, maxDepth)
	}
	// One that works needs no waking if the hooks of its turn pass the message on.
	if local, _ := s.deps.Sessions.Get(m.To); !m.Wake || local.State == model.StateWorking && local.Informed {
		return m, nil
	}
	if why := s.whyUnwakeable(recipient); why != "" {
		c.Notice("%s may not wake, since %s", m.To, why)
	}
	return m, nil
}

func (s *Service) allow(sender string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.senders[sender] == nil {
		s.senders[sender] = rate.NewLimiter(rate.Every(time.Minute/refillsPerMin), burst)
	}
	return s.senders[sender].Allow()
}

// recipients returns sessions of one project, or a person in the form of one.
// Asker is the sender of the message that is being answered, if any.
func (s *Service) recipients(c *service.Call, to, from, asker string) ([]model.Session, error) {
	if to == api.ToUser {
		to = s.env.Person()
	}
	if to == model.NodeRef {
		return nil, errors.New("not sent: that message came from agentsync itself, and needs no answer")
	}
	if strings.HasPrefix(to, model.PersonPrefix) {
		if people := s.people(c.Project.ID); !slices.Contains(people, to) && to != asker {
			reason := s.deps.Gate.StaysHere(c.Project.ID, model.Draft{Kind: model.KindMessage})
			if reason != "" && !s.deps.Sharing.IsShared(c.Project.ID) {
				return nil, fmt.Errorf("not sent: %q is not on this host, and %s", text.Cut(to, 60), reason)
			}
			return nil, fmt.Errorf("not sent: %q names nobody in %s; there is %s, and %q is your own person",
				text.Cut(to, 60), c.Project.Name, text.List(people, 10), api.ToUser)
		}
		return []model.Session{{Ref: to, ProjectID: c.Project.ID}}, nil
	}
	if to == "" {
		// A session that is offline was live when its host was last heard.
		roster := s.env.View.Roster(c.Project.ID, time.Now())
		live := model.Filter(roster, func(other model.Session) bool { return other.State != model.StateEnded && other.Ref != from })
		if len(live) == 0 && !s.isCutOff(c.Project.ID) {
			return nil, fmt.Errorf("not sent: no other session is live in %s; name a recipient to leave a message for later", c.Project.Name)
		}
		return live, nil
	}
	recipient, err := s.deps.Sessions.Find(c, to)
	if err != nil {
		return nil, err
	}
	switch recipient = s.successorOf(c, recipient); {
	case recipient.ProjectID == "" && !s.isIn(c.Project.ID, recipient.Ref):
		return nil, fmt.Errorf("not sent: it is not known which project %s works in", recipient.Ref)
	case recipient.State == model.StateEnded && !s.isReplaced(recipient):
		c.Notice("%s has ended; the message waits until it is resumed", recipient.Ref)
	case recipient.State == model.StateOffline:
		c.Notice("%s is offline; the message waits for it", recipient.Host)
	}
	return []model.Session{recipient}, nil
}

// hasDeparted reports whether a ref is of a person none of whose hosts is a member any more.
func (s *Service) hasDeparted(project, ref string) bool {
	isTheirs := func(host kv.Item[model.Host]) bool { return model.Person(host.Fact.Owner) == ref }
	isMember := func(host kv.Item[model.Host]) bool { return !s.env.View.Departed(host.Fact) }
	hosts := model.Filter(kv.Hosts.All(s.env.View, project), isTheirs)
	return ref != s.env.Person() && len(hosts) > 0 && !slices.ContainsFunc(hosts, isMember)
}

// people lists the refs of this host's owner and of those whose hosts share the project.
func (s *Service) people(project string) []string {
	people := []string{s.env.Person()}
	for _, host := range kv.Hosts.All(s.env.View, project) {
		people = model.Union(people, model.Person(host.Fact.Owner))
	}
	return people
}

// exchangeDepth counts a message as a reply even if it does not say so, when
// the recipient has written to the sender since the sender's person last typed.
func (s *Service) exchangeDepth(to, from string) (depth int) {
	sender, _ := s.deps.Sessions.Get(from)
	for _, project := range sender.Projects {
		if last, written := s.env.View.LastMessage(project, to, from); written && last.Fact.Received.After(sender.Prompted) {
			depth = max(depth, last.Value.Depth+1)
		}
	}
	return depth
}

// Imported returns a message as it is sent again from an export. An old one is no reason to start a turn.
func Imported(m model.Message) model.Message {
	m.Wake = false
	return m
}
