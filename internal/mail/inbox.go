package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/kv"
)

// Inbox returns messages: a session's, or else all of the project's. They count
// as delivered only when their recipient asks.
func (s *Service) Inbox(c *service.Call, args api.InboxArgs) (api.MessageList, error) {
	ref, err := s.deps.Sessions.Acting(c, args.Session)
	if err != nil {
		return api.MessageList{}, err
	}
	if ref == "" && c.ViaMCP() {
		return api.MessageList{}, service.ErrUnknownCaller("sessionId")
	}
	isRecipient := !args.Sent && ref != "" && (ref == c.Caller || c.Caller == "" && c.ViaMCP())
	collect := func() []kv.Mail { return s.collect(c.Project.ID, ref, args, isRecipient) }
	if args.WaitSeconds > 0 {
		ctx, cancel := context.WithTimeout(c.Ctx, time.Duration(args.WaitSeconds)*time.Second)
		defer cancel()
		_ = s.env.View.Wait(ctx, func() bool { return slices.ContainsFunc(collect(), isUnread) }) // a timeout is an empty inbox
		if err := c.Ctx.Err(); err != nil {
			return api.MessageList{}, err
		}
	}
	var delivery *Delivery
	if isRecipient {
		if delivery = s.DeliverResult(c, ref, patientTurn); delivery == nil {
			return api.MessageList{}, fmt.Errorf("another delivery to %s has not finished; try again", ref)
		}
	}
	all := collect()
	shown := fitHistory(all, args.Room)
	s.include(delivery, shown)
	delivery.expectMessages()
	if ref == "" && !args.Sent && !args.Peek {
		own := model.Filter(shown, func(m kv.Mail) bool { return m.Value.To == s.env.Person() })
		s.env.Report(s.mark(own, model.Delivered))
	}
	list := api.MessageList{Messages: Report(shown), LeftOut: len(all) - len(shown)}
	if isRecipient {
		list.Messages = reportTo(c, shown)
	}
	return list, nil
}

func (s *Service) collect(project, ref string, args api.InboxArgs, isRecipient bool) (all []kv.Mail) {
	projects := []string{project}
	if ref != "" {
		projects = s.env.View.Projects()
	}
	session, _ := s.deps.Sessions.Get(ref)
	addresses := s.addresses(session)
	wanted := func(m model.Message) bool {
		switch {
		case !strings.HasPrefix(m.ID, args.ID):
			return false
		case args.Sent:
			return m.From == cmp.Or(ref, s.env.Person())
		}
		return ref == "" || m.To == ref || slices.Contains(addresses, m.To)
	}
	find := s.env.View.Mail
	if args.Unread {
		find = s.env.View.AllUnread
	}
	for _, project := range projects {
		all = append(all, find(project, wanted)...)
	}
	return slices.DeleteFunc(all, func(m kv.Mail) bool {
		return args.Unread && !isUnread(m) || isRecipient && (s.IsHeld(m) || m.State == model.Expired)
	})
}

// fitHistory fills room with the oldest unread messages, then with the latest of the others.
func fitHistory(all []kv.Mail, room int) []kv.Mail {
	if room == 0 {
		return all
	}
	others := slices.DeleteFunc(slices.Clone(all), isUnread)
	slices.Reverse(others)
	fitting := fit(append(model.Filter(all, isUnread), others...), room)
	chosen := model.SetOf(fitting, func(m kv.Mail) string { return m.Value.ID })
	return model.Filter(all, func(m kv.Mail) bool { return chosen[m.Value.ID] })
}

// Approve releases a held message to its recipient on this host.
func (s *Service) Approve(c *service.Call, args api.ApproveArgs) (api.MessageList, error) {
	if c.Caller != "" {
		return api.MessageList{}, errors.New("only a person can approve a message, not a session")
	}
	m, err := s.Find(args.ID)
	if err != nil {
		return api.MessageList{}, err
	}
	if _, isLocal := s.deps.Sessions.Get(m.Value.To); !isLocal {
		return api.MessageList{}, fmt.Errorf("message %s is for %s, which is not on this host", m.Value.ID, m.Value.To)
	}
	if err := s.mark([]kv.Mail{m}, model.Approved); err != nil {
		return api.MessageList{}, err
	}
	m, err = s.Find(m.Value.ID)
	return api.MessageList{Messages: Report([]kv.Mail{m})}, err
}

// Held returns a project's messages for this host's sessions that wait for its owner's approval.
func (s *Service) Held(project string) []api.Mail {
	isForHere := func(m model.Message) bool { _, isLocal := s.deps.Sessions.Get(m.To); return isLocal }
	unread := model.Filter(s.env.View.Mail(project, func(model.Message) bool { return s.env.Config.Messages.HoldOthers }), isUnread)
	return Report(model.Filter(unread, func(m kv.Mail) bool { return s.IsHeld(m) && isForHere(m.Value) }))
}
