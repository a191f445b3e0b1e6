package kv

import (
	"maps"
	"slices"
	"time"

	"agentsync/internal/model"
)

// Mail is a message with how far it has come.
type Mail struct {
	Item[model.Message]
	State model.Delivery
}

// indexMessage keeps a recipient's unread mail at hand, so that a hook's cost
// does not grow with the history.
func (p *project) indexMessage(id string) {
	e, known := p.tables[model.KindMessage][id]
	if !known {
		return
	}
	to := e.value.(model.Message).To
	if p.delivery(id).Rank() >= model.Delivered.Rank() {
		delete(p.unread[to], id)
		return
	}
	if p.unread[to] == nil {
		p.unread[to] = map[string]bool{}
	}
	p.unread[to][id] = true
}

func (p *project) delivery(id string) model.Delivery {
	state, message := p.receipted(id), p.tables[model.KindMessage][id]
	if state.Rank() < model.Delivered.Rank() && message != nil && time.Since(message.fact.Received) > model.RecordsKept {
		return model.Expired
	}
	return state
}

// receipted goes by the receipts of the recipient's own hosts alone: anyone
// else's would keep a message from it.
func (p *project) receipted(id string) model.Delivery {
	message := p.tables[model.KindMessage][id]
	byRecipient := func(receipt *entry) bool {
		return message != nil && !receipt.value.(model.Receipt).TakenBack && p.speaksFor(receipt.fact, message.value.(model.Message).To)
	}
	isRepeat := message != nil && message.value.(model.Message).Repeat
	for _, state := range []model.Delivery{model.Seen, model.Delivered, model.Approved, model.Held} {
		if state == model.Delivered && isRepeat || slices.ContainsFunc(p.versions(model.KindReceipt, id+"/"+string(state)), byRecipient) {
			return state
		}
	}
	return model.Queued
}

// forgetMail drops from the indexes the messages that are gone.
func (p *project) forgetMail() {
	isGone := func(id string) bool {
		_, kept := p.tables[model.KindMessage][id]
		return !kept
	}
	for to, ids := range p.mailTo {
		maps.DeleteFunc(p.unread[to], func(id string, _ bool) bool { return isGone(id) })
		if p.mailTo[to] = slices.DeleteFunc(ids, isGone); len(p.mailTo[to]) == 0 {
			delete(p.mailTo, to)
			delete(p.unread, to)
		}
	}
	maps.DeleteFunc(p.lastMail, func(_ [2]string, e *entry) bool { return isGone(e.fact.Key) })
}

// Unread returns the messages that a recipient has not been given, in order.
func (v *View) Unread(project, to string) []Mail {
	return v.UnreadWhere(project, to, func(model.Message) bool { return true })
}

// UnreadWhere returns those of Unread that pass a test.
func (v *View) UnreadWhere(project, to string, test func(model.Message) bool) []Mail {
	return v.stillUnread(project, v.unreadRows(project, to), test)
}

// AllUnread is UnreadWhere for every recipient.
func (v *View) AllUnread(project string, test func(model.Message) bool) []Mail {
	return v.stillUnread(project, v.unreadRows(project), test)
}

// unreadRows returns those of some recipients, or of all if it is given none.
func (v *View) unreadRows(project string, recipients ...string) (rows []row) {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	p := v.read(project)
	if len(recipients) == 0 {
		recipients = slices.Collect(maps.Keys(p.unread))
	}
	for _, to := range recipients {
		for id := range p.unread[to] {
			if e, kept := p.tables[model.KindMessage][id]; kept && time.Since(e.fact.Received) <= model.RecordsKept {
				rows = append(rows, p.rowOf(e))
			}
		}
	}
	return rows
}

// stillUnread returns the messages that pass a test, less those that were delivered while it ran.
func (v *View) stillUnread(project string, rows []row, test func(model.Message) bool) []Mail {
	mail := v.withStates(project, itemsWhere(v, rows, test))
	return slices.DeleteFunc(mail, func(m Mail) bool { return m.State.Rank() >= model.Delivered.Rank() })
}

// Mail returns a project's messages that pass a test, in order.
func (v *View) Mail(project string, test func(model.Message) bool) []Mail {
	return v.withStates(project, Messages.Where(v, project, test))
}

func (v *View) withStates(project string, messages []Item[model.Message]) (mail []Mail) {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	for _, item := range messages {
		mail = append(mail, Mail{item, v.projects[project].delivery(item.Value.ID)})
	}
	return mail
}

// LastMessage returns the latest message from one party to another.
func (v *View) LastMessage(project, from, to string) (Item[model.Message], bool) {
	v.projectsMu.RLock()
	defer v.projectsMu.RUnlock()
	p := v.read(project)
	if e, written := p.lastMail[[2]string{from, to}]; written {
		return itemOf[model.Message](v, p.rowOf(e)), true
	}
	return Item[model.Message]{}, false
}
