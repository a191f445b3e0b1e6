package landing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Source is somewhere that work can come from: a checkout, or a branch that none has checked out.
type Source struct {
	model.Work // as its facts describe it, with no Commit
	Project    string
	Place      git.Place       // zero unless it is a checkout on this host
	Sessions   []model.Session // the latest first
	Changes    []model.Change
	Muted      bool

	ids    []string // of every node that sees the work tree
	tip    string   // set for a branch with no checkout
	writer string
	host   kv.Item[model.Host]
	// only is set if the ref names one session, whose part of the work is then wanted.
	only string
	// byBranch says that the ref named the branch which the checkout is on.
	byBranch bool
}

// Working reports whether a turn is under way in the checkout.
func (src Source) Working() bool {
	return slices.ContainsFunc(src.Sessions, func(m model.Session) bool { return m.State == model.StateWorking })
}

// Live reports whether the checkout has a live session.
func (src Source) Live() bool { return slices.ContainsFunc(src.Sessions, model.Session.Live) }

// Sources lists a project's checkouts as their facts stand, this host's first.
func (s *Service) Sources(project string) []Source {
	s.deps.Checkouts.Use(project)
	now := time.Now()
	all := s.deps.Checkouts.Published(project, s.env.View.Online(project, now))
	facts, hosts := map[string]model.Fact{}, map[string]kv.Item[model.Host]{}
	for _, item := range kv.Checkouts.All(s.env.View, project) {
		facts[item.Value.ID] = item.Fact
	}
	for _, item := range kv.Hosts.All(s.env.View, project) {
		hosts[item.Fact.Writer()] = item
	}
	places := map[string]git.Place{}
	for _, checkout := range s.deps.Checkouts.Of(project) {
		places[checkout.ID] = checkout.Place
	}

	var sources []Source
	byVolume := map[string]int{}
	for _, local := range []bool{true, false} {
		for _, checkout := range all {
			fact, published := facts[checkout.ID]
			place, isHere := places[checkout.ID]
			if !published || isHere != local || !isHere && fact.Writer() == s.env.Writer {
				continue
			}
			if i, twice := byVolume[checkout.Volume]; twice && checkout.Volume != "" {
				sources[i].ids = append(sources[i].ids, checkout.ID)
				continue
			}
			byVolume[checkout.Volume] = len(sources)
			sources = append(sources, Source{
				Work: model.Work{
					Checkout: checkout.ID, Branch: checkout.Branch, Head: checkout.Head, Host: fact.Host, Owner: fact.Owner,
					Remote: !local, Foreign: !local && !s.env.IsOwners(fact), Version: model.VersionOf(checkout.Changes),
				},
				Project: project, Place: place, Changes: checkout.Changes,
				ids:    []string{checkout.ID},
				writer: fact.Writer(), host: hosts[fact.Writer()],
			})
		}
	}
	roster, muted := s.env.Roster(project, now), s.env.View.Muted(project)
	for i := range sources {
		sources[i].addSessions(roster, muted)
	}
	return sources
}

func (src *Source) addSessions(all map[string]model.Session, muted map[string]bool) {
	for _, session := range all {
		if slices.Contains(src.ids, session.Checkout) {
			src.Sessions = append(src.Sessions, session)
		}
	}
	slices.SortFunc(src.Sessions, func(a, b model.Session) int {
		return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.Ref, b.Ref))
	})
	src.Session = model.CheckoutPrefix + src.Checkout
	if len(src.Sessions) > 0 {
		src.Session = src.Sessions[0].Ref
	}
	src.Muted = muted[src.Branch] || muted[src.Session]
}

// Find resolves a ref to one source: a checkout's id, a branch, an owner, or any ref of a session.
func (s *Service) Find(c *service.Call, typed string) (Source, error) {
	typed = strings.TrimSpace(typed)
	if typed == "" {
		return Source{}, api.UsageError("the ref is empty; name a session, a branch or an owner")
	}
	sources := s.Sources(c.Project.ID)
	id, byID := strings.CutPrefix(typed, model.CheckoutPrefix)
	branch, byBranch := strings.CutPrefix(typed, model.BranchPrefix)
	matches := model.Filter(sources, func(src Source) bool {
		return byID && slices.ContainsFunc(src.ids, func(known string) bool { return strings.HasPrefix(known, id) }) ||
			!byBranch && src.Branch == typed
	})
	if len(matches) == 0 {
		matches = model.Filter(sources, func(src Source) bool { return src.Owner == typed })
	}
	// Of several, the caller does not mean its own, nor one that is known to have changed nothing.
	for _, isLikely := range []func(Source) bool{
		func(src Source) bool { return src.Place.Root != c.Place.Root },
		func(src Source) bool { return src.Version != "" || src.Branch != "" && src.Head == "" },
	} {
		if likely := model.Filter(matches, isLikely); len(likely) > 0 {
			matches = likely
		}
	}
	switch {
	case len(matches) == 1:
		matches[0].byBranch = matches[0].Branch == typed
		return matches[0], nil
	case len(matches) > 1:
		return Source{}, fmt.Errorf("%q is ambiguous; it matches:\n%s", typed, listSources(matches))
	case byID:
		return Source{}, fmt.Errorf("%s has no checkout %s", c.Project.Name, id)
	}
	if err := s.checkNotHeld(c, typed); err != nil {
		return Source{}, err
	}
	if src, err := s.findBranch(c, branch); err != nil || src.tip != "" {
		return src, err
	}
	session, err := s.deps.Sessions.Find(c, typed)
	if err != nil {
		return Source{}, err
	}
	return sourceOf(session, sources, c.Project.Name)
}

func sourceOf(session model.Session, sources []Source, project string) (Source, error) {
	found := model.Filter(sources, func(src Source) bool { return slices.Contains(src.ids, session.Checkout) })
	if len(found) == 0 { // the checkout in which it began has gone, and it may work in another
		found = model.Filter(sources, func(src Source) bool { return src.hasPartOf(session.Ref) })
	}
	if len(found) > 1 {
		return Source{}, fmt.Errorf("%s has work in several checkouts; name one:\n%s", session.Ref, listSources(found))
	} else if len(found) == 1 {
		found[0].Session, found[0].only = session.Ref, session.Ref
		return found[0], nil
	}
	return Source{}, fmt.Errorf("%s has no checkout of %s any more, or works in another project; "+
		"if its branch is still there, name that", session.Ref, project)
}

func (src Source) hasPartOf(ref string) bool {
	for _, change := range src.Changes {
		for _, part := range change.Parts() {
			if part.By == ref && !part.Taken {
				return true
			}
		}
	}
	return false
}

// checkNotHeld refuses a branch whose checkout the facts lack, as after a failure of git: its commits are not all of its work.
func (s *Service) checkNotHeld(c *service.Call, branch string) error {
	for _, checkout := range s.deps.Checkouts.Of(c.Project.ID) {
		if held, _ := checkout.Place.HeldBranch(c.Ctx); held == branch { // one broken checkout must not hide every branch
			return fmt.Errorf("%s is checked out in %s, which could not be read; %s%[1]s gives its commits alone",
				branch, checkout.Place.Root, model.BranchPrefix)
		}
	}
	return nil
}

// findBranch returns the zero Source if there is no such branch.
func (s *Service) findBranch(c *service.Call, name string) (Source, error) {
	refs := []string{"refs/heads/" + name, "refs/remotes/" + name}
	listed, err := c.Place.Runner().Find(c.Ctx, append([]string{"show-ref", "--"}, refs...)...)
	for line := range strings.Lines(listed) { // local branches come first
		if tip, ref, _ := strings.Cut(strings.TrimSpace(line), " "); slices.Contains(refs, ref) {
			work := model.Work{Session: model.BranchPrefix + name, Branch: name, Host: s.env.Host}
			return Source{Work: work, Project: c.Project.ID, tip: tip}, nil
		}
	}
	return Source{}, err
}

func listSources(sources []Source) string {
	var lines []string
	for _, src := range sources {
		line := fmt.Sprintf("%s%s  branch %s, %s on %s", model.CheckoutPrefix, src.Checkout, src.Branch, src.Owner, src.Host)
		lines = append(lines, text.Line(line, 300))
	}
	return "  " + strings.Join(lines, "\n  ")
}

func (src Source) online() bool { return kv.IsOnline(src.host, time.Now()) }
