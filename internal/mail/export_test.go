package mail

// Remembered counts the entries that the service keeps by session.
func (s *Service) Remembered() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.turns) + len(s.sleepers) + len(s.woken) + len(s.senders) + len(s.unconfirmed)
}

// ShowWith replaces the program that shows notifications.
func (s *Desktop) ShowWith(show Show) { s.show = show }
