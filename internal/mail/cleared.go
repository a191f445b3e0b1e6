package mail

import (
	"time"

	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/kv"
)

// addresses lists the refs whose mail a session gets: its own, and those that its
// terminal had before it was cleared, unless they have been resumed elsewhere.
func (s *Service) addresses(session sessions.Local) []string {
	ended := model.Filter(session.Replaces, func(ref string) bool {
		former, known := s.deps.Sessions.Get(ref)
		return !known || !former.Live() && (former.ReplacedBy == "" || former.ReplacedBy == session.Ref)
	})
	return append(ended, session.Ref)
}

// successorOf returns the session that has taken an ended one's place, or else that one.
func (s *Service) successorOf(c *service.Call, session model.Session) model.Session {
	if session.ReplacedBy == "" {
		return session
	}
	if next := s.env.Roster(session.ProjectID, time.Now())[session.ReplacedBy]; next.Ref != "" && next.State != model.StateEnded {
		c.Notice("%s has ended; the message goes to %s, which took its place in its terminal", session.Ref, next.Ref)
		return next
	}
	return session
}

// isReplaced reports whether an ended session's terminal has another, which is unlisted until its first prompt.
func (s *Service) isReplaced(session model.Session) bool {
	return session.ReplacedBy != "" && s.env.Roster(session.ProjectID, time.Now())[session.ReplacedBy].State != model.StateEnded
}

func (s *Service) unreadOf(project string, session sessions.Local, test func(model.Message) bool) (unread []kv.Mail) {
	for _, ref := range s.addresses(session) {
		unread = append(unread, s.env.View.UnreadWhere(project, ref, test)...)
	}
	return unread
}
