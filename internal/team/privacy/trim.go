package privacy

import (
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// judge reports whether a value may leave, and takes out of it the parts that need more than its kind does.
func (g Gate) judge(fact model.Fact, value any, share model.Share) (any, bool) {
	switch value := value.(type) {
	case model.Host:
		value.Level, value.Code = share.Level, share.Code // what holds for those who get this form
		return value, true
	case model.ProjectKeys:
		return value, true
	case model.Session:
		return g.trimSession(value, fact.In, share), g.shows(value, fact.In, share)
	case model.StatusEvent:
		return value, g.shows(model.Session{State: model.StateWorking, Updated: fact.Time}, fact.In, share)
	case model.RecentRounds:
		value.Rounds = Confine(value.Rounds)
		return value, g.Tells(value.Session, model.KindRounds, share)
	case model.Summary:
		trimSummary(&value, g.Tells(value.Session, model.KindRounds, share))
		return value, g.Tells(value.Session, model.KindSummary, share)
	}
	// State always has sources, unless the first format stored it. It is written again with them.
	if fact.Kind.Lane() == model.LaneState && len(fact.In) == 0 || g.withholds(fact, share) != "" {
		return value, false
	}
	return g.trim(value, fact, share)
}

func (g Gate) trim(value any, fact model.Fact, share model.Share) (any, bool) {
	sources := fact.In
	excluded := func(paths ...string) bool {
		return slices.ContainsFunc(paths, func(path string) bool {
			return path != "" && slices.ContainsFunc(sources, func(source string) bool {
				root, _ := model.Unpin(source)
				return g.Host.Excludes(filepath.Join(root, path))
			})
		})
	}
	switch value := value.(type) {
	case model.EditEvent:
		return value, !excluded(value.Path, value.From)
	case model.Change:
		for i := range value.Lost {
			value.Lost[i].Text = nil
		}
		return value, !excluded(value.Path, value.From)
	case model.Checkout:
		if target := value.Target; target != nil {
			target.Conflicts = slices.DeleteFunc(target.Conflicts, func(c model.TargetConflict) bool { return excluded(c.Path) })
			target.BrokenUses = slices.DeleteFunc(target.BrokenUses, func(u model.BrokenUse) bool { return excluded(u.Path, u.Declared) })
		}
		return value, true
	case model.Resolution:
		return value, !excluded(value.Path)
	case model.Message:
		return value, value.From != model.NodeRef
	case model.SharedSnapshot:
		share = g.Narrow(share, sources)
		return value, share.Code || fact.Seq == latest && share.Level.Covers(model.LevelTranscripts) // an answer
	case model.Breakage:
		// A check's output can quote the code of any work that it ran on, and of any other repository that it reached.
		// Nothing shows which those were, so a seal on any other project keeps it here.
		isKept := func(source string) bool {
			checkout, remote := strings.CutPrefix(source, model.RemoteSource)
			return remote && !g.Host.TeamHasCode(share.Project, checkout) || strings.HasPrefix(source, model.VisitSource)
		}
		if share = g.Narrow(share, sources); !share.Code && !share.Level.Covers(model.LevelTranscripts) ||
			slices.ContainsFunc(sources, isKept) || g.Host.AnySeal(share.Project) != "" {
			value.Lines = ""
		}
		return value, !excluded(value.Path)
	}
	return value, true
}

func (g Gate) trimSession(session model.Session, roots model.Sources, share model.Share) model.Session {
	// One that only reaches in from elsewhere must not tell of that place.
	visiting := session.ProjectID != share.Project || !g.shows(session, roots[:min(len(roots), 1)], share)
	if visiting {
		session.Project, session.ProjectID, session.Checkout, session.Cwd, session.Branch = "", "", "", "", ""
	}
	if visiting || !g.tells(roots, model.KindSummary, share) {
		session.Title, session.Goal, session.Todos = "", "", nil
	}
	if visiting || !g.tells(roots, model.KindRounds, share) {
		session.Preview = session.Goal
	}
	return session
}

func trimSummary(summary *model.Summary, transcripts bool) {
	summary.Files = slices.DeleteFunc(summary.Files, isOutside)
	if transcripts {
		return
	}
	summary.LatestRequest, summary.LatestReply = "", ""
	if !summary.ByModel { // then these are the conversation's own words
		summary.Goal, summary.State, summary.Decisions, summary.NextSteps = text.FirstLine(summary.Goal, 200), "", []string{}, []string{}
	}
}

func isOutside(path string) bool { return !filepath.IsLocal(path) }

// Confine takes out of rounds the paths that lie outside their project.
func Confine(rounds []model.Round) []model.Round {
	for i := range rounds {
		rounds[i].Edits = slices.DeleteFunc(rounds[i].Edits, func(edit model.RoundEdit) bool {
			return isOutside(edit.Path) || edit.From != "" && isOutside(edit.From)
		})
		for j := range rounds[i].Images {
			rounds[i].Images[j].Path = ""
		}
		for j := range rounds[i].Commands {
			rounds[i].Commands[j].Cwd = ""
		}
	}
	return rounds
}
