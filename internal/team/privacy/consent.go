package privacy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"agentsync/internal/model"
)

// latest is the place in the node's order of what is being written now.
const latest = math.MaxUint64

// Withholds says why a draft's sources keep it from leaving under a share, or is "".
func (g Gate) Withholds(draft model.Draft, share model.Share) string {
	if _, isRemoval := model.BareRemoval(draft.Data); isRemoval {
		return g.withholdsRemoval(model.Fact{In: draft.In, Seq: latest}, share)
	}
	return g.withholds(model.Fact{Kind: draft.Kind, In: draft.In, Seq: latest}, share)
}

// withholdsRemoval judges a removal as a message, which leaves at any level.
// The record that it removes may have left while the level was higher.
func (g Gate) withholdsRemoval(fact model.Fact, share model.Share) string {
	if len(fact.In) == 0 { // it takes back a record of version 0.1.0
		return ""
	}
	fact.Kind = model.KindMessage
	return g.withholds(fact, share)
}

// withholds gives a fact the strictest protection of all its sources.
func (g Gate) withholds(fact model.Fact, share model.Share) string {
	content := fact.Kind.Spec().Content
	if len(fact.In) == 0 && content == model.Prose && g.Host.HasUnshared(share) {
		return "it is from version 0.1.0, which did not record whether it was written in a repository that is shared"
	}
	if len(fact.In) > 0 && content == model.CheckoutContent { // its folder may just have gone to another project
		if checkout, known := g.Host.Locate(fact.In[0]); known && checkout.Project != share.Project {
			return "its checkout belongs to another project"
		}
	}
	for _, source := range fact.In {
		if reason := g.withholdsFor(source, fact, share); reason != "" {
			return reason
		}
	}
	return ""
}

func (g Gate) withholdsFor(source string, fact model.Fact, share model.Share) string {
	content := fact.Kind.Spec().Content
	isProse := content == model.Prose
	root, isVisit := strings.CutPrefix(source, model.VisitSource)
	project, isProject := strings.CutPrefix(source, model.ProjectSource)
	switch {
	case source == model.KeptSource && isProse:
		return "it was not to leave the host from which it was exported"
	case source == model.KeptSource, strings.HasPrefix(source, model.RemoteSource),
		isProject && project == share.Project, isVisit && !isProse && content != model.Patterns:
		return ""
	case isProject:
		return g.withholdsForOther(Checkout{Project: project}, fact.Kind, "")
	case isVisit:
		if reason := g.sealSeen(root, share.Project); reason != "" {
			return reason
		} else if fact.Kind.Spec().Level != model.LevelTranscripts || !isRoot(root) {
			// Only a transcript is bound to quote what was seen.
			return ""
		}
	}
	folder, _ := model.Unpin(root)
	checkout, known := g.Host.Locate(root)
	consent, covered := share.ConsentFor(checkout.Repository)
	switch level := fact.Kind.Spec().Level; {
	case isVisit && (checkout.Repository.IsSubmodule() || checkout.Project == "" && (covered || checkout.IsTools)):
	case !known:
		return fmt.Sprintf("it is not known which repository %s is", folder)
	case checkout.Project == "":
		return fmt.Sprintf("it comes from %s, which is not shared", folder)
	case checkout.Project != share.Project:
		return g.withholdsForOther(checkout, fact.Kind, folder)
	case !covered:
		return fmt.Sprintf("it comes from %s, which is not shared", folder)
	case fact.Kind.Lane() != model.LaneState && fact.Seq <= consent.After:
		return "it is from before " + folder + " was shared"
	case share.Level.Covers(level) && !share.Within(consent.Terms).Level.Covers(level):
		return fmt.Sprintf("%s is shared at level %s", folder, share.Within(consent.Terms).Level)
	}
	return ""
}

func isRoot(visited string) bool {
	return !strings.HasPrefix(visited, model.SearchSource) && !strings.HasPrefix(visited, model.DoubtSource)
}

// sealSeen says how a visit has, or may have, reached a sealed project other than the one given, or is "".
func (g Gate) sealSeen(visited, project string) string {
	if strings.HasPrefix(visited, model.SearchSource) {
		for _, reached := range g.Host.Reached(visited) {
			if reason := g.sealSeen(reached, project); reason != "" {
				return reason
			}
		}
	} else if why, inDoubt := strings.CutPrefix(visited, model.DoubtSource); inDoubt {
		if name := g.Host.AnySeal(project); name != "" {
			return fmt.Sprintf("%s, so it may have seen %s, which is sealed", why, name)
		} else if visited == model.ForgottenSource && g.Host.HubHasSeal(project) {
			return why + ", so it may have seen a project that is sealed"
		}
	} else if name := g.Host.OtherSeal(visited, project); name != "" {
		return fmt.Sprintf("its session has seen the work in %s, which is sealed", name)
	}
	return ""
}

// withholdsForOther judges a source in another project than the fact's. Folder is "" for that project as a whole.
func (g Gate) withholdsForOther(checkout Checkout, kind model.Kind, folder string) string {
	name, its := g.Host.Protection(checkout.Project)
	consent, covered := its.ConsentFor(checkout.Repository)
	if covered && folder != "" {
		its = its.Within(consent.Terms)
	}
	switch name = cmp.Or(name, "another project"); {
	case kind.Spec().Content != model.Prose, folder != "" && checkout.Repository.Made == "" && its.Level == "":
	case folder != "" && !covered:
		return fmt.Sprintf("it comes from %s, which is not shared", folder)
	case its.Sealed:
		return fmt.Sprintf("it belongs to %s too, which is sealed", name)
	case !its.Level.Covers(kind.Spec().Level):
		return fmt.Sprintf("it belongs to %s too, which does not share that", name)
	}
	return ""
}

// Narrow returns a share as it holds for those of some sources that have consent in it.
func (g Gate) Narrow(share model.Share, sources model.Sources) model.Share {
	for _, root := range sources {
		checkout, _ := g.Host.Locate(root)
		if consent, covered := share.ConsentFor(checkout.Repository); covered && checkout.Project == share.Project {
			share = share.Within(consent.Terms)
		}
	}
	return share
}

// shows reports whether others may know of a session: it works in a checkout
// that is shared, and has been live since that was.
func (g Gate) shows(session model.Session, roots model.Sources, share model.Share) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		checkout, known := g.Host.Locate(root)
		consent, covered := share.ConsentFor(checkout.Repository)
		// The consent cannot have been meant for what the folder held before.
		cameFirst := checkout.Arrived.After(consent.Given) && session.Updated.Before(checkout.Arrived)
		return known && checkout.Project == share.Project && covered && !cameFirst &&
			(session.Live() || session.Updated.After(consent.Given) || slices.Contains(consent.Live, session.Ref))
	})
}

// Shows reports whether others may know of one of this host's sessions.
func (g Gate) Shows(ref string, share model.Share) bool {
	session, roots, known := g.Host.Session(share.Project, ref)
	return known && g.shows(session, roots, share)
}

// Tells reports whether a kind of a session's words may leave. They can be about any checkout that it has worked in.
func (g Gate) Tells(ref string, kind model.Kind, share model.Share) bool {
	session, roots, known := g.Host.Session(share.Project, ref)
	return known && session.ProjectID == share.Project && g.shows(session, roots, share) && g.tells(roots, kind, share)
}

func (g Gate) tells(roots model.Sources, kind model.Kind, share model.Share) bool {
	return share.Level.Covers(kind.Spec().Level) && g.withholds(model.Fact{Kind: kind, In: roots}, share) == ""
}
