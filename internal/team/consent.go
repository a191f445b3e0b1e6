package team

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/sessions"
	"agentsync/internal/team/sharing"
	"agentsync/internal/text"
)

// checkout is a root with its repository.
type checkout struct {
	root string
	model.Repository
}

// checkoutsOf lists the checkouts of a project that still exist, the one that was seen first at the front.
func checkoutsOf(run *service.Run, id string) (found []checkout) {
	project, _ := run.Projects.ByID(id)
	for _, root := range model.Filter(project.Dirs, git.IsFolder) {
		if now, tenant, known := run.Projects.TenantOf(run.Ctx, root); known && now.ID == id {
			found = append(found, checkout{root, tenant.Repository})
		}
	}
	return found
}

// uncoveredBy lists the checkouts that are grouped with a shared project, and have no consent.
func uncoveredBy(run *service.Run, share model.Share) (roots []string) {
	for _, c := range checkoutsOf(run, share.Project) {
		if _, covered := share.ConsentFor(c.Repository); !covered {
			roots = append(roots, c.root)
		}
	}
	return roots
}

func (s *Service) allUncovered(shares []model.Share) (all string) {
	for _, share := range shares {
		all += fmt.Sprintln(uncoveredBy(s.env.Run, share))
	}
	return all
}

func (s *Service) repositoryOf(c *service.Call) (model.Repository, bool) {
	_, tenant, known := s.env.Projects.TenantOf(c.Ctx, c.Place.Root)
	return tenant.Repository, known
}

// consentHere returns the place among a share's consents of the one that covers the caller's repository, or -1.
func (s *Service) consentHere(c *service.Call, share model.Share) int {
	repository, _ := s.repositoryOf(c)
	return slices.IndexFunc(share.Consents, func(consent model.Consent) bool { return consent.Covers(repository) })
}

// addConsent makes a share cover the caller's repository, so far on no terms if it is new.
func (s *Service) addConsent(c *service.Call, share model.Share) (model.Share, error) {
	if share.Level != "" {
		share = s.refreshed(share)
	}
	repository, known := s.repositoryOf(c)
	if !known {
		return share, fmt.Errorf("git cannot read %s, so it is not known what would be shared", c.Place.Root)
	}
	if _, covered := share.ConsentFor(repository); covered {
		return share, nil
	}
	consent := model.Consent{Repository: repository, After: s.deps.Bus.Seq(), Given: time.Now().UTC()}
	consent.Live = model.Map(s.deps.Sessions.Where(model.Session.Live), func(m sessions.Local) string { return m.Ref })
	share.Consents = append(slices.Clip(share.Consents), consent)
	if named := c.Request.Project; named != "" && !sessions.IsPath(named) {
		alone := model.Share{Project: share.Project, Consents: []model.Consent{consent}}
		if others := uncoveredBy(s.env.Run, alone); len(others) > 0 {
			return share, fmt.Errorf("%s names several repositories; give the path of the one to share: %s",
				named, text.List(append(others, c.Place.Root), 10))
		}
	}
	return s.refreshed(share), nil
}

// refreshed brings a share's keys up to date with its repositories, which may have moved to another address.
func (s *Service) refreshed(share model.Share) model.Share {
	checkouts := checkoutsOf(s.env.Run, share.Project)
	if share.Consents == nil {
		share.Consents, share.Live = []model.Consent{firstConsent(share, checkouts)}, nil
	}
	project, _ := s.env.Projects.ByID(share.Project)
	share.Consents, share.Keys, share.Kin = slices.Clone(share.Consents), model.ProjectKeys{}, share.Kin.With(project.Keys)
	for i := range share.Consents {
		consent := &share.Consents[i]
		isIt := func(c checkout) bool {
			hasMoved := c.Made == consent.Made && c.Made != "" && !git.Exists(consent.Dir) && c.Keys.Resembles(consent.Keys)
			return consent.Is(c.Repository) || hasMoved || consent.Dir == "" && consent.Covers(c.Repository)
		}
		if at := slices.IndexFunc(checkouts, isIt); at >= 0 {
			consent.Dir, consent.Made = checkouts[at].Dir, checkouts[at].Made
			consent.Keys = consent.Keys.With(checkouts[at].Keys)
			consent.Origins = model.Union(slices.Clip(consent.Origins), checkouts[at].Origins...)
		}
		share.Keys = share.Keys.With(consent.Keys)
	}
	return share
}

// firstConsent works out where a share of the first format was made: in the repository
// whose origin it lists first, or else in the oldest. Any other is named as a blind spot.
func firstConsent(share model.Share, checkouts []checkout) model.Consent {
	consent := model.Consent{After: share.After, Given: share.Shared, Live: share.Live}
	consent.Terms = model.Terms{Level: share.Level, Code: share.Code, OwnLevel: share.OwnLevel}
	consent.Origins = share.Keys.Remotes[:min(len(share.Keys.Remotes), 1)]
	if len(checkouts) > 0 {
		at := slices.IndexFunc(checkouts, func(c checkout) bool { return model.Intersects(c.Origins, consent.Origins) })
		consent.Repository = checkouts[max(at, 0)].Repository
	}
	consent.Keys = share.Keys
	return consent
}

// followCheckouts restarts the relay once a repository has changed in a way that bears on what leaves. The caller holds changeMu.
func (s *Service) followCheckouts() error {
	settings, relay := s.current()
	shares := slices.Clone(settings.Shares)
	for i, share := range shares {
		shares[i] = s.refreshed(share)
	}
	s.mu.Lock()
	uncovered, held := s.uncovered, s.heldShares
	s.mu.Unlock()
	isCurrent := relay == nil || uncovered == s.allUncovered(shares) && maps.Equal(held, s.state.Held(shares))
	if reflect.DeepEqual(shares, settings.Shares) && isCurrent {
		return nil
	}
	return s.change(func(next *sharing.Settings) { next.Shares = shares })
}
