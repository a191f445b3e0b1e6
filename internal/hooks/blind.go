package hooks

import (
	"maps"

	"agentsync/internal/api"
	"agentsync/internal/mail"
	"agentsync/internal/model"
	"agentsync/internal/sessions"
)

// blindSpots words what keeps a session's projects from being seen across hosts. Each is told
// once, and again only if it has ended in between.
func (s *Service) blindSpots(session sessions.Local, delivery *mail.Delivery) (texts []string) {
	told, _ := s.toldBlind.Get(session.Ref)
	standing := map[string]bool{}
	for _, project := range session.Projects {
		for _, spot := range s.deps.Team.BlindSpots(project) {
			name := string(spot.Kind)
			if spot.Kind == api.BlindUnshared || spot.Kind == api.BlindLocked {
				name += project
			}
			if !told[name] && !standing[name] {
				texts = append(texts, model.Marker+" No alert is no all-clear: "+spot.Text+". Tell the user.")
			}
			standing[name] = true
		}
		if reason := s.deps.Gate.Silenced(project, s.deps.Gate.Visits(session.Ref)); reason != "" {
			if name := "silenced " + project; !told[name] {
				texts = append(texts, model.Marker+" Other hosts now get this session's edits, but no title, summary, note or message: "+reason+". Tell the user.")
			}
			standing["silenced "+project] = true
		}
	}
	remember := func() { s.env.Report(s.toldBlind.Set(session.Ref, standing)) }
	if len(texts) > 0 {
		delivery.OnSuccess(remember)
	} else if !maps.Equal(told, standing) {
		remember()
	}
	return texts
}
