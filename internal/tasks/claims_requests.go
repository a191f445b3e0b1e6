package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"agentsync/conflicts"
	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

const longestLease = 24 * time.Hour

// Claim leases some patterns, or lists the claims if it is given none.
func (s *Claims) Claim(c *service.Call, args api.ClaimArgs) (api.ClaimList, error) {
	project := c.Project.ID
	wanted, err := s.draft(c, args)
	if err != nil {
		return api.ClaimList{}, err
	}
	if len(wanted.Patterns) == 0 {
		return api.ClaimList{Claims: s.Listed(project)}, nil
	}
	if !s.canHold(c, wanted.Holder) {
		return api.ClaimList{}, fmt.Errorf("%s is not a live session on this host, and a claim ends with its session", wanted.Holder)
	}
	s.deps.Checkouts.InspectHere(c, false)
	sources := SourcesOf(s.deps.Gate, c, wanted.Holder, wanted.Patterns...)
	if wanted.ID, err = s.stake(project, wanted, sources); err != nil {
		return api.ClaimList{}, err
	}
	if reason := s.deps.Gate.StaysHere(project, kv.Claims.Put(wanted)); reason != "" {
		c.Notice("other hosts do not see this claim: %s", reason)
	} else if s.deps.Sharing.IsShared(project) {
		s.Order.Await(c.Ctx, wanted.ID)
	}
	isWanted := func(c *claim) bool { return c.own && c.ID == wanted.ID }
	for _, made := range s.standing(project) {
		if isWanted(made) && made.lostTo != nil {
			return api.ClaimList{}, cmp.Or(s.env.Bus.Publish(project, released(wanted)), errHeld(made.lostTo))
		}
	}
	if made := s.report(project, isWanted); len(made) > 0 {
		return api.ClaimList{Claims: made}, nil
	}
	return api.ClaimList{}, errors.New("not claimed: the claim ended while the hub was being asked; " +
		"`agentsync claim` lists those that hold")
}

func (s *Claims) canHold(c *service.Call, holder string) bool {
	if session, isLocal := s.deps.Sessions.Get(holder); isLocal {
		return session.Live()
	}
	return !model.IsSession(holder) || holder == c.Caller
}

// draft works out who claims what.
func (s *Claims) draft(c *service.Call, args api.ClaimArgs) (wanted model.Claim, err error) {
	wanted = model.Claim{
		ID: text.NewID(), Checkout: s.env.CheckoutID(c.Place.Root), Seconds: cmp.Or(args.Seconds, int(api.DefaultLease.Seconds())),
	}
	if wanted.Holder, err = s.deps.Sessions.Speaking(c, args.Session); err != nil {
		return wanted, err
	}
	if session, isLocal := s.deps.Sessions.Get(wanted.Holder); isLocal && session.ProjectID == c.Project.ID {
		wanted.Checkout = session.Checkout
	}
	switch {
	case wanted.Holder == "" && c.ViaMCP():
		return wanted, service.ErrUnknownCaller("sessionId")
	case wanted.Seconds < 0 || wanted.Seconds > int(longestLease.Seconds()):
		return wanted, api.Usagef("a claim lasts from 1 second to %s; it renews while its session works", text.Span(longestLease))
	}
	wanted.Holder = cmp.Or(wanted.Holder, s.env.Person())
	for _, typed := range args.Patterns {
		pattern, err := Pattern(c, typed)
		if err != nil {
			return wanted, err
		}
		wanted.Patterns = model.Union(wanted.Patterns, pattern)
		if err := model.CheckPatterns(wanted.Patterns); err != nil {
			return wanted, api.UsageError(err.Error())
		}
	}
	return wanted, nil
}

// Pattern makes a glob or FILE:SYMBOL relative to the project's root.
func Pattern(c *service.Call, typed string) (string, error) {
	glob, symbol := conflicts.SplitPattern(filepath.ToSlash(typed))
	glob, err := c.Relative(glob)
	if err != nil {
		return "", err
	}
	if !git.Exists(c.Place.Abs(glob)) && !doublestar.ValidatePattern(glob) {
		return "", api.Usagef("%q is not a valid glob", typed)
	}
	if glob == "." {
		glob = "**"
	}
	if symbol != "" {
		glob += ":" + symbol
	}
	return glob, nil
}

// stake publishes a claim unless another is known to hold, and returns its id.
// To claim the same again renews.
func (s *Claims) stake(project string, wanted model.Claim, sources model.Sources) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, known := range s.standing(project) {
		if known.blocks(wanted) {
			return "", errHeld(known)
		}
		if known.holds() && known.own && known.Holder == wanted.Holder && slices.Equal(known.Patterns, wanted.Patterns) {
			wanted.ID = known.ID
		}
	}
	return wanted.ID, s.env.Bus.Publish(project, model.From(sources, kv.Claims.Put(wanted))...)
}

func errHeld(by *claim) error {
	return fmt.Errorf("not claimed: %s on %s holds %s for %s more",
		by.Holder, by.Host, text.Line(text.List(by.Patterns, 5), 300), text.Span(time.Until(by.Expires)))
}

// Release gives up some of a holder's patterns, or all if it is given none.
func (s *Claims) Release(c *service.Call, args api.ClaimArgs) (api.ClaimList, error) {
	given, err := s.draft(c, args)
	if err != nil {
		return api.ClaimList{}, err
	}
	isGiven := func(pattern string) bool { return len(given.Patterns) == 0 || slices.Contains(given.Patterns, pattern) }
	result := api.ClaimList{Claims: []api.Lease{}}
	var drafts []model.Draft
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.standing(c.Project.ID) {
		freed := model.Filter(held.Patterns, isGiven)
		if held.Holder != given.Holder || len(freed) == 0 {
			continue
		}
		if !held.own {
			c.Notice("the claim on %s was made on %s, and can be released only there", text.List(held.Patterns, 5), held.Host)
			continue
		}
		now := time.Now().UTC()
		lease := api.Lease{ID: held.ID, Holder: held.Holder, Host: held.Host, Patterns: freed, Expires: now}
		result.Claims = append(result.Claims, lease)
		rest := held.Claim
		rest.Patterns = slices.DeleteFunc(slices.Clone(rest.Patterns), isGiven)
		rest.Released = len(rest.Patterns) == 0
		drafts = append(drafts, kv.Claims.Put(rest))
	}
	if len(drafts) == 0 {
		c.Notice("%s holds no such claim; `agentsync claim` lists all", given.Holder)
	}
	return result, s.env.Bus.Publish(c.Project.ID, drafts...)
}
