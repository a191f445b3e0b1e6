package team

import (
	"fmt"
	"regexp"

	"agentsync/internal/model"
	"agentsync/internal/team/privacy"
	"agentsync/kv"
)

// Gate decides what may leave this machine.
func (s *Service) Gate() privacy.Gate {
	gate := privacy.Gate{Host: gateHost{s}}
	for _, pattern := range s.env.Config.Privacy.Redact {
		gate.Patterns = append(gate.Patterns, pattern.Regexp)
	}
	return gate
}

// Withholds says why a draft would stay here although its project is shared, or is "".
func (s *Service) Withholds(project string, draft model.Draft) string {
	share, shared := s.ShareOf(project)
	if !shared {
		return ""
	}
	return s.Gate().Withholds(draft, share)
}

// Unshared says that a draft's project is not shared, or not at its level, though this host is in a team. Otherwise it is "".
func (s *Service) Unshared(project string, draft model.Draft) string {
	known, _ := s.env.Projects.ByID(project)
	_, isRemoval := model.BareRemoval(draft.Data)
	switch share, shared := s.ShareOf(project); {
	case s.saved().Membership == nil:
	case !shared:
		return "this host does not share " + known.Name
	case !share.Level.Covers(draft.Kind.Spec().Level) && !isRemoval:
		return fmt.Sprintf("this host shares %s with the team at level %s", known.Name, share.Level)
	}
	return ""
}

// IsShareable reports whether other hosts may know of a session.
func (s *Service) IsShareable(ref string, share model.Share) bool { return s.Gate().Shows(ref, share) }

// IsSealed reports whether this host knows a project to be sealed.
func (s *Service) IsSealed(project string) bool {
	share, _ := model.ShareIn(s.saved().Shares, project)
	return share.Sealed || s.keyring().Sealed(project)
}

// gateHost answers the gate's questions.
type gateHost struct{ *Service }

func (h gateHost) Origin() string { return h.env.Origin() }

func (h gateHost) HasUnshared(share model.Share) bool { return len(h.uncoveredBy(share)) > 0 }

func (h gateHost) Reached(search string) []string { return h.deps.Sessions.Reached(search) }

func (h gateHost) Excludes(path string) bool { return h.deps.Excludes(path) }

// toolFolder matches where version managers, package managers and editors keep their own repositories.
var toolFolder = regexp.MustCompile(`(?i)[/\\](\.|(homebrew|appdata)([/\\]|$))`)

func (h gateHost) Locate(source string) (privacy.Checkout, bool) {
	root, _ := model.Unpin(source)
	project, tenant, known := h.env.Projects.TenantOf(h.env.Ctx, source)
	return privacy.Checkout{
		Project: project.ID, Repository: tenant.Repository, Arrived: tenant.Earliest,
		IsTools: root == h.env.Vars["HOME"] || toolFolder.MatchString(root),
	}, known
}

func (h gateHost) Session(project, ref string) (model.Session, model.Sources, bool) {
	item, known := kv.Sessions.Get(h.env.View, project, ref)
	return item.Value, item.Fact.In, known
}

func (h gateHost) Protection(id string) (string, model.Share) {
	project, _ := h.env.Projects.ByID(id)
	share, _ := model.ShareIn(h.standing(), id)
	share.Sealed = h.IsSealed(id)
	return project.Name, share
}

// TeamHasCode goes by snapshots, which are never for own hosts alone. Work that was only given on request may have been.
func (h gateHost) TeamHasCode(project, checkout string) bool {
	return len(kv.Snapshots.Where(h.env.View, project, func(s model.SharedSnapshot) bool { return s.Checkout == checkout })) > 0
}
