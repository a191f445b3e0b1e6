package privacy

import (
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/model"
)

// judge reports whether a value may leave, and takes out of it the parts that need more than its kind does.
func (g Gate) judge(fact model.Fact, value any, share model.Share) (any, bool) {
	spec := fact.Kind.Spec()
	// State always has sources, unless the first format stored it. It is written again with them.
	isUntraced := spec.Lane == model.LaneState && len(fact.In) == 0
	if !spec.TrimDecides && (isUntraced || g.withholds(fact, share) != "") {
		return value, false
	}
	return spec.Trim(value, outlet{g, fact, share})
}

// outlet implements model.Outlet.
type outlet struct {
	gate  Gate
	fact  model.Fact
	share model.Share
}

func (o outlet) Fact() model.Fact   { return o.fact }
func (o outlet) Share() model.Share { return o.share }

func (o outlet) Excludes(paths ...string) bool {
	for _, source := range o.fact.In {
		root, _ := model.Unpin(source)
		isExcluded := func(path string) bool { return path != "" && o.gate.Host.Excludes(filepath.Join(root, path)) }
		if slices.ContainsFunc(paths, isExcluded) {
			return true
		}
	}
	return false
}

func (o outlet) Shows(session model.Session) bool { return o.gate.shows(session, o.fact.In, o.share) }

func (o outlet) IsVisitor(session model.Session) bool {
	home := o.fact.In[:min(len(o.fact.In), 1)]
	return session.ProjectID != o.share.Project || !o.gate.shows(session, home, o.share)
}

func (o outlet) SourcesAllow(kind model.Kind) bool { return o.gate.tells(o.fact.In, kind, o.share) }

func (o outlet) Tells(ref string, kind model.Kind) bool { return o.gate.Tells(ref, kind, o.share) }

// GivesCode allows for level transcripts, at which code is given on request and is not published.
func (o outlet) GivesCode() bool {
	share, isAnswer := o.gate.Narrow(o.share, o.fact.In), o.fact.Seq == latest
	return share.Code || isAnswer && share.Level.Covers(model.LevelTranscripts)
}

// MayQuoteOutput is strict, since output can quote any work that the program ran on, and any other repository
// that it reached. Nothing shows which those were, so a seal on any other project keeps the output here.
func (o outlet) MayQuoteOutput() bool {
	host, share := o.gate.Host, o.gate.Narrow(o.share, o.fact.In)
	isKept := func(source string) bool {
		checkout, isRemote := strings.CutPrefix(source, model.RemoteSource)
		return isRemote && !host.TeamHasCode(share.Project, checkout) || strings.HasPrefix(source, model.VisitSource)
	}
	sharesSource := share.Code || share.Level.Covers(model.LevelTranscripts)
	return sharesSource && !slices.ContainsFunc(o.fact.In, isKept) && host.AnySeal(share.Project) == ""
}
