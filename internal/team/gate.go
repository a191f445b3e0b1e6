package team

import (
	"regexp"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team/privacy"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// Gate decides what may leave this machine, and tells callers what stays. It has no state of its own.
type Gate struct {
	privacy.Gate
	sharing.Tracer
	run   *service.Run
	state *sharing.State
}

// GateDeps are what the gate judges by.
type GateDeps struct {
	Sharing   *sharing.State
	Sessions  *sessions.Service
	Retention *index.Retention
}

// NewGate makes the gate.
func NewGate(run *service.Run, deps GateDeps) *Gate {
	rules := privacy.Gate{Host: gateHost{deps.Sharing, run, deps}, Patterns: run.Config.Privacy.Patterns()}
	return &Gate{Gate: rules, Tracer: sharing.NewTracer(run), run: run, state: deps.Sharing}
}

// gateHost answers the gate's questions.
type gateHost struct {
	*sharing.State
	run  *service.Run
	deps GateDeps
}

func (h gateHost) Origin() string { return h.run.Origin() }

func (h gateHost) HasUnshared(share model.Share) bool { return len(uncoveredBy(h.run, share)) > 0 }

func (h gateHost) Reached(search string) []string { return h.deps.Sessions.Reached(search) }

func (h gateHost) Excludes(path string) bool { return h.deps.Retention.Excludes(path) }

// toolFolder matches where version managers, package managers and editors keep their own repositories.
var toolFolder = regexp.MustCompile(`(?i)[/\\](\.|(homebrew|appdata)([/\\]|$))`)

func (h gateHost) Locate(source string) (privacy.Checkout, bool) {
	root, _ := model.Unpin(source)
	project, tenant, known := h.run.Projects.TenantOf(h.run.Ctx, source)
	return privacy.Checkout{
		Project: project.ID, Repository: tenant.Repository, Arrived: tenant.Earliest,
		IsTools: root == h.run.Vars["HOME"] || toolFolder.MatchString(root),
	}, known
}

func (h gateHost) Session(project, ref string) (model.Session, model.Sources, bool) {
	item, known := kv.Sessions.Get(h.run.View, project, ref)
	return item.Value, item.Fact.In, known
}

func (h gateHost) Protection(id string) (string, model.Share) {
	share, _ := model.ShareIn(h.Standing(), id)
	share.Sealed = h.IsSealed(id)
	return h.run.ProjectName(id), share
}

// TeamHasCode goes by snapshots, which are never for own hosts alone. Work that was only given on request may have been.
func (h gateHost) TeamHasCode(project, checkout string) bool {
	isIts := func(s model.SharedSnapshot) bool { return s.Checkout == checkout }
	return len(kv.Snapshots.Where(h.run.View, project, isIts)) > 0
}
