package render

import (
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Messages prints messages in full, with how far each has come.
func (p Page) Messages(list api.MessageList) {
	if len(list.Messages) == 0 {
		p.Printf("No messages.")
	}
	for _, m := range list.Messages {
		if m.Notice != "" {
			p.Printf("%s", m.Notice)
		}
		style := Bold
		if m.Read {
			style = Dim
		}
		from, to := model.ShortRef(m.From), model.ShortRef(m.To)
		answers := prefixed(", in reply to ", text.Line(m.ReplyTo, 40))
		p.Styled(style, "%s  %s -> %s  %s ago, %s%s", m.ID, from, to, Ago(m.Sent), m.State, answers)
		p.Printf("  %s", strings.ReplaceAll(text.Plain(m.Text), "\n", "\n  "))
		if m.State == model.Held {
			p.Styled(Yellow, "  The recipient's owner releases it with `agentsync inbox --approve %s`.", m.ID)
		}
	}
}

// Sent confirms messages that were just sent.
func (p Page) Sent(list api.MessageList) {
	for _, m := range list.Messages {
		p.Printf("Message %s for %s is %s.%s", m.ID, m.To, m.State, prefixed(" ", outlook(m)))
	}
}

func outlook(m api.Mail) string {
	if m.Outlook == api.OutlookIdle && m.Wake {
		return "It is idle and cannot be woken: it sees the message at its next prompt."
	}
	return map[api.Outlook]string{
		api.OutlookWorking:  "It is working, and sees the message at its next step.",
		api.OutlookWoken:    "It was woken.",
		api.OutlookIdle:     "It is idle, and sees the message at its next prompt.",
		api.OutlookWaiting:  "It is waiting for its person's answer, and sees the message at its next step after that.",
		api.OutlookReplaced: "Its terminal has gone on to another session, which gets the message once that takes a turn.",
		api.OutlookUnhooked: "No hook brings it messages: it sees this one only if it calls one of agentsync's tools or runs `agentsync inbox`.",
		api.OutlookHeld:     "Its owner has to approve the message first.",
		api.OutlookEnded:    "It has ended.",
		api.OutlookOffline:  "It is out of reach, and gets the message once its host and the hub are back.",
		api.OutlookPerson:   "It is on their first screen, status line and dashboard.",
	}[m.Outlook]
}

// forUser shows on the first screen the messages that wait for the person.
func (p Page) forUser(unread []api.Mail) {
	const shown = 5
	if len(unread) == 0 || p.ForModel {
		return
	}
	p.Printf("")
	p.Styled(Yellow, "%s for you; `agentsync send --reply-to ID TEXT` answers, and `agentsync inbox` marks all as read.",
		text.Count(len(unread), "message"))
	for _, m := range unread[max(len(unread)-shown, 0):] {
		p.Printf("  %s  %s, %s ago: %s", m.ID, model.ShortRef(m.From), Ago(m.Sent), text.Line(m.Text, 300))
	}
}
