package sharing

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/bus/seal"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// sealMark is what a project's checkouts say of a seal.
type sealMark struct {
	roster string // its id, if the file has one
	sealed bool
	// doubt is why it is not known: git could read none of the checkouts.
	doubt error
}

// committedRoster reads the roster's id from any checkout of a project. A file
// that holds no id, as after a bad merge, still says that the project is sealed.
func (s *State) committedRoster(id string) (mark sealMark) {
	project, _ := s.run.Projects.ByID(id)
	answered := false
	for _, root := range project.Dirs {
		onDisk, err := os.ReadFile(filepath.Join(root, seal.RosterFile))
		mark.sealed = mark.sealed || err == nil || os.IsPermission(err)
		var inGit gitRoster
		if place := git.Locate(root); place.Root == root && place.InGit() {
			inGit, err = s.rosterInGit(place)
			mark.sealed, mark.doubt, answered = mark.sealed || inGit.found, cmp.Or(mark.doubt, err), answered || err == nil
		}
		for line := range strings.Lines(string(text.ToUTF8(onDisk)) + "\n" + inGit.text) {
			if word := strings.ToLower(strings.TrimSpace(line)); seal.IsRosterID(word) {
				return sealMark{roster: word, sealed: true}
			}
		}
	}
	if answered || mark.sealed {
		mark.doubt = nil
	}
	return mark
}

// gitRoster is the roster's file as a checkout's commits have it.
type gitRoster struct {
	stamp, text string
	found       bool
}

// rosterInGit looks at HEAD, for a sparse checkout, and at the main branches, for a branch from before the seal.
func (s *State) rosterInGit(place git.Place) (gitRoster, error) {
	ctx, now := s.run.Ctx, gitRoster{stamp: place.HeadStamp() + place.FetchStamp()}
	if last, known := s.gitRosters.Load(place.Root); known && last.(gitRoster).stamp == now.stamp {
		return last.(gitRoster), nil
	}
	commits, err := place.MainTips(ctx)
	if err != nil {
		return now, err
	}
	for _, commit := range commits {
		found, err := place.HasFile(ctx, commit, seal.RosterFile)
		if err != nil && !errors.Is(err, git.ErrMissingTrees) { // a treeless clone has only the trees that it checked out
			return now, err
		} else if found {
			content, _ := place.Git(ctx, "cat-file", "blob", commit+":"+seal.RosterFile) // a partial clone may lack it
			now.found, now.text = true, now.text+string(text.ToUTF8([]byte(content)))+"\n"
		}
	}
	s.gitRosters.Store(place.Root, now)
	return now, nil
}

// sealNearby is what this host can tell of a project's seal without the hub:
// a committed roster, or a sealed project here that could be the same.
func (s *State) sealNearby(share model.Share) sealMark {
	mark := s.committedRoster(share.Project)
	mark.sealed = mark.sealed || slices.ContainsFunc(s.run.Projects.All(), func(other model.Project) bool {
		return other.Keys.Resembles(share.Kin) && s.keyring.Sealed(other.ID)
	})
	return mark
}

// MayBeSealed reports whether a project has a seal by what this host can tell without the hub.
func (s *State) MayBeSealed(share model.Share) bool { return s.sealNearby(share).sealed }

// HasCommittedRoster reports whether a checkout's HEAD or main branches have the roster's file.
func (s *State) HasCommittedRoster(place git.Place) bool {
	inGit, _ := s.rosterInGit(place) // a failure leaves it unfound
	return inGit.found
}

// PinSeal notes such a seal in the keyring. It never replaces a roster that this host knows.
func (s Writer) PinSeal(share model.Share) error {
	if share.Withdrawn || s.keyring.RosterOf(share.Project) != "" {
		return nil
	} else if mark := s.sealNearby(share); mark.sealed {
		return s.keyring.Trust(share.Project, mark.roster)
	}
	return nil
}

// Held says, by project, why nothing of a plain share may leave for now: it may be sealed.
func (s *State) Held(shares []model.Share) map[string]string {
	reasons := map[string]string{}
	for _, share := range shares {
		if share.Withdrawn || s.keyring.Sealed(share.Project) {
			continue
		}
		name := s.run.ProjectName(share.Project)
		if mark := s.sealNearby(share); mark.sealed {
			reasons[share.Project] = name + " has just turned out to be sealed"
		} else if mark.doubt != nil {
			reasons[share.Project] = fmt.Sprintf("it is not known whether %s is sealed, since git cannot look for %s: %s",
				name, seal.RosterFile, text.Line(mark.doubt.Error(), 200))
		}
	}
	return reasons
}

// OtherSeal names a sealed project, other than the one given, that a checkout could be.
// It goes by a checkout's own keys, as it may belong to no project here, or to one that is not shared.
func (s *State) OtherSeal(source, project string) string {
	root, _ := model.Unpin(source)
	home, tenant, _ := s.run.Projects.TenantOf(s.run.Ctx, source)
	switch home.ID {
	case project:
		return ""
	case "":
		home.Name, home.Keys = filepath.Base(root), tenant.Keys
	}
	isThatProject := false
	for _, other := range s.run.Projects.All() {
		if other.ID != home.ID && !other.Keys.Resembles(home.Keys) {
			continue
		} else if other.ID != project && s.IsSealed(other.ID) {
			return other.Name
		}
		isThatProject = isThatProject || other.ID == project
	}
	if !isThatProject && (s.showsSeal()(tenant) || git.Exists(filepath.Join(root, seal.RosterFile))) {
		return home.Name
	}
	return ""
}
