package hooks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/alerts"
	"agentsync/internal/config"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

func (s *Service) isAudible(conflict model.Conflict) bool {
	return !conflict.Muted && s.env.Config.Conflicts.Policy(conflict.Kind) != config.Off
}

// reader describes a session to the alerts of one of its projects.
func (s *Service) reader(ctx context.Context, session model.Session, project string, world conflicts.World) alerts.Reader {
	reader := s.readerAmong(world.Sessions, session)
	reader.Quote = func(side model.Side) alerts.Quotation { return s.deps.Alerts.Quote(ctx, project, side) }
	return reader
}

func (s *Service) readerAmong(all map[string]model.Session, session model.Session) alerts.Reader {
	return alerts.Reader{
		Session: session, Sessions: all, Now: time.Now(),
		Hides: func(other model.Session) bool {
			return s.deps.Gate.KeptFrom(session.Ref, other.ProjectID, s.deps.Gate.Visits(other.Ref)) != ""
		},
	}
}

// addAlerts words the conflicts that pass a test, and that a listener has not been told of.
func (s *Service) addAlerts(b *bulletin, to listener, test func(model.Conflict) bool) {
	told, _ := s.told.Get(to)
	standing := map[string]time.Time{}
	for _, project := range b.session.Projects {
		snapshot := b.snapshots[project]
		reader := s.reader(b.ctx, b.session.Session, project, snapshot.World)
		reader.HasChanges, reader.ShowsUser = snapshot.HasChanges(b.session.Ref, b.session.Checkout), b.showsUser
		var news []model.Conflict
		for _, conflict := range snapshot.Conflicts {
			if reader.SideOf(conflict) < 0 {
				continue
			}
			key, began := alerts.Key(conflict), time.Time{}
			if key == conflict.ID { // a file's minor conflicts come and go, and count as one
				began = snapshot.Began(key)
			}
			standing[key] = began
			if s.isAudible(conflict) && told.IsNews(conflict, began) && test(conflict) {
				news = append(news, conflict)
			}
		}
		s.addUnchecked(b, to, reader, snapshot.World, news)
		if len(news) == 0 {
			continue
		}
		b.forModel = append(b.forModel, reader.Conflicts(news))
		if line := reader.ForUser(news); line != "" && b.showsUser {
			b.forUser = append(b.forUser, line)
		}
		b.delivery.OnSuccess(func() { s.markTold(to, news, standing) })
	}
	if still, changed := told.Standing(standing, time.Now()); changed && b.current {
		s.env.Report(s.told.Set(to, still))
	}
}

func (s *Service) markTold(to listener, conflicts []model.Conflict, began map[string]time.Time) {
	told, _ := s.told.Get(to)
	s.env.Report(s.told.Set(to, told.With(conflicts, began, time.Now())))
}

// heardKey is a session's having been told of a resolution.
type heardKey struct{ ref, resolution string }

// addResolutions says who has settled conflicts of the session's, so that they do not just vanish.
func (s *Service) addResolutions(b *bulletin) {
	const most = 3
	ref := b.session.Ref
	var lines []string
	for _, project := range b.session.Projects {
		snapshot := b.snapshots[project]
		reader := s.reader(b.ctx, b.session.Session, project, snapshot.World)
		for _, resolution := range snapshot.Resolutions {
			if resolution.By == ref || !slices.Contains(resolution.Sessions, ref) {
				continue
			}
			if heard, _ := s.heard.Get(heardKey{ref, resolution.ID}); !heard {
				lines = model.Union(lines, reader.Resolved(resolution))
				b.resolutions = append(b.resolutions, resolution.ID)
				b.delivery.OnSuccess(func() { s.env.Report(s.heard.Set(heardKey{ref, resolution.ID}, true)) })
			}
		}
	}
	b.forModel = append(b.forModel, lines[:min(len(lines), most)]...)
	if len(lines) > most {
		b.forModel = append(b.forModel, fmt.Sprintf("%s So were the conflicts of %s.", model.Marker, text.Count(len(lines)-most, "more file")))
	}
}
