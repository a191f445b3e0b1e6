package overview

import (
	"time"

	"agentsync/internal/api"
)

// Refresh is what a started mirror does after a change to the view.
func (s *Mirror) Refresh() { s.refresh() }

// LoseInterest makes it long since a client asked for a topic.
func (s *Mirror) LoseInterest(topic api.Topic, project string) {
	s.section(sectionName{topic, project}).asked = time.Now().Add(-2 * interest)
}
