package sessions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// Find takes any form of ref: a row, a ref or an id or a prefix of either, a branch or
// an owner. Given none, it takes the only session of the project other than the caller, and says so.
func (s *Service) Find(c *service.Call, typed string) (model.Session, error) {
	typed = strings.TrimSpace(typed)
	if typed == "" {
		return s.onlyOther(c)
	}
	typed, err := s.rows.resolve(c, typed)
	if err != nil {
		return model.Session{}, err
	}
	candidates, err := s.WithPrefix(c.Ctx, typed)
	if err != nil {
		return model.Session{}, err
	}
	if exact := model.Filter(candidates, func(m model.Session) bool { return m.Ref == typed || m.ID == typed }); len(exact) > 0 {
		candidates = exact
	} else if named := s.named(c, typed); len(named) > 0 {
		candidates = named
	}
	switch agent, _, qualified := strings.Cut(typed, ":"); {
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > 1:
		return model.Session{}, fmt.Errorf("%q is ambiguous; it matches:\n%s", typed, listCandidates(candidates))
	case qualified && !strings.HasPrefix(typed, model.BranchPrefix):
		if _, err := s.deps.Stores.AgentNamed(c.Request.Vars, agent); err != nil {
			return model.Session{}, err
		}
	}
	return model.Session{}, fmt.Errorf("no session matches %q; `agentsync list --all` shows them", typed)
}

// named returns the recent sessions of the caller's project that a branch or an
// owner may mean. Of several, the caller does not mean itself, nor one that has ended.
func (s *Service) named(c *service.Call, typed string) []model.Session {
	roster, branches := s.env.View.Roster(c.Project.ID, time.Now()), s.branches(c.Ctx, c.Project)
	branch := strings.TrimPrefix(typed, model.BranchPrefix)
	found := model.Filter(roster, func(m model.Session) bool { return m.Live() && branches[m.Checkout] == branch })
	for _, fallback := range []func(model.Session) bool{
		func(m model.Session) bool { return m.Branch == branch && (!m.Live() || branches[m.Checkout] == "") },
		func(m model.Session) bool { return branches[m.Checkout] == branch },
		func(m model.Session) bool { return m.Owner == typed },
	} {
		if len(found) == 0 && branch != "" {
			found = model.Filter(roster, fallback)
		}
	}
	for _, isLikely := range []func(model.Session) bool{func(m model.Session) bool { return m.Ref != c.Caller }, model.Session.Live} {
		if likely := model.Filter(found, isLikely); len(likely) > 0 {
			found = likely
		}
	}
	for i := range found {
		found[i].Project = c.Project.Name
	}
	return found
}

// branches returns the branch that each of a project's checkouts is on, by the checkout's id.
func (s *Service) branches(ctx context.Context, project model.Project) map[string]string {
	branches := map[string]string{}
	for _, checkout := range kv.Checkouts.Values(s.env.View, project.ID) {
		branches[checkout.ID] = checkout.Branch
	}
	for _, root := range project.Dirs { // these may not be followed yet
		if branch, _ := git.Locate(root).Branch(ctx); branch != "" { // else the published one stands
			branches[s.env.CheckoutID(root)] = branch
		}
	}
	return branches
}

// WithPrefix returns the sessions, of any host and age, whose ref or id starts so.
func (s *Service) WithPrefix(ctx context.Context, prefix string) ([]model.Session, error) {
	stored, err := s.deps.Stores.Index.WithPrefix(ctx, prefix)
	return s.WithUnindexed(stored, s.env.ActiveProjects(), func(m model.Session) bool {
		return strings.HasPrefix(m.Ref, prefix) || strings.HasPrefix(m.ID, prefix)
	}), err
}

// ShortRef shortens a ref as far as it stays unique, since an id costs a model
// as much as a sentence does.
func (s *Service) ShortRef(ctx context.Context, session model.Session) string {
	for _, length := range []int{8, 13} {
		if len(session.ID) <= length {
			break
		}
		short := model.Ref(session.Agent, strings.ToValidUTF8(session.ID[:length], ""))
		if found, err := s.WithPrefix(ctx, short); err == nil && len(found) == 1 {
			return text.ShellWord(short)
		}
	}
	return text.ShellWord(session.Ref)
}

func (s *Service) onlyOther(c *service.Call) (model.Session, error) {
	listing, err := s.selectSessions(c, api.ListArgs{Limit: 12})
	others := model.Filter(listing.Sessions, func(other model.Session) bool { return other.Ref != c.Caller })
	switch {
	case err != nil:
		return model.Session{}, err
	case len(others) == 0:
		return model.Session{}, errors.New("this project has no other session; `agentsync list --all` shows every project's")
	case len(others) > 1:
		return model.Session{}, api.Usagef("%s\n%s", api.WhichSession, listCandidates(others))
	}
	c.Notice("taking %s, the only other session here", others[0].Ref)
	return others[0], nil
}

func listCandidates(candidates []model.Session) string {
	const shown = 10
	var lines []string
	for _, m := range candidates[:min(len(candidates), shown)] {
		lines = append(lines, fmt.Sprintf("  %s  %s  %s", m.Ref, m.State, text.Line(m.About(), 60)))
	}
	if len(candidates) > shown {
		lines = append(lines, "  and more: `agentsync list --all`")
	}
	return strings.Join(lines, "\n")
}

// Acting returns the ref of the session that a request names, or else of its caller, or "".
func (s *Service) Acting(c *service.Call, typed string) (string, error) {
	if typed == "" {
		return c.Caller, nil
	}
	found, err := s.Open(c, typed)
	return found.Ref, err
}

// Speaking is Acting for words that go out in the session's name.
func (s *Service) Speaking(c *service.Call, typed string) (string, error) {
	if typed == "" {
		return c.Caller, nil
	}
	found, err := s.Find(c, typed)
	if err == nil && found.Remote && found.Owner != s.env.Owner {
		return "", fmt.Errorf("%s is %s's session on %s, and this host cannot speak for it", found.Ref, found.Owner, found.Host)
	}
	return found.Ref, err
}
