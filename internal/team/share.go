package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"agentsync/bus"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// Share lets the caller's project leave this machine, or changes how much of it does.
func (s *Service) Share(c *service.Call, args api.ShareArgs) (api.Team, error) {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	if s.state.Settings().Membership == nil {
		return api.Team{}, sharing.ErrNoHub
	}
	wasSealed := s.keyring().Sealed(c.Project.ID)
	if err := s.shareProject(c, args); err != nil {
		return api.Team{}, err
	}
	team := s.describe(c)
	if reason := s.lockedOut(c.Project); args.Sealed && !wasSealed && reason != "" && team.Connected {
		return team, errors.New("another host has sealed it first: " + reason)
	}
	return team, nil
}

// planShare brings the caller's project up to date, and returns the share that
// it would have, and the one that it has, which is zero if none.
func (s *Service) planShare(c *service.Call, args api.ShareArgs) (share, former model.Share, err error) {
	keys := c.Project.Keys
	if keys.Named == "" && len(keys.Remotes)+len(keys.Roots) == 0 && c.Place.InGit() {
		c.Notice("%s has no remote and no commit, so other hosts know it only by its path; "+
			"`git config agentsync.project NAME` names it", c.Project.Name)
	}
	s.deps.Checkouts.InspectHere(c, true)
	former, shared := model.ShareIn(s.state.Standing(), c.Project.ID)
	if share = former; !shared {
		share = model.Share{Project: c.Project.ID, Shared: time.Now().UTC()}
	}
	if share, err = s.addConsent(c, share); err != nil {
		return share, former, err
	}
	terms := &share.Consents[s.consentHere(c, share)].Terms
	before := *terms
	terms.Level = cmp.Or(args.Level, terms.Level, model.LevelSummaries)
	if args.Code != nil {
		terms.Code = *args.Code
	}
	if args.OwnLevel != "" && args.OwnLevel.Rank() < terms.Level.Rank() {
		return share, former, api.Usagef("your own hosts cannot get less than the team, which gets level %s", terms.Level)
	}
	terms.OwnLevel = cmp.Or(args.OwnLevel, terms.OwnLevel)
	// Own hosts that were to get no more than the team go on so. The setting stays, to take back what they had.
	if args.OwnLevel == "" && terms.OwnLevel != "" && before.OwnLevel.Rank() <= before.Level.Rank() {
		terms.OwnLevel = terms.Level
	}
	share = share.Spanning()
	share.Sealed = s.willBeSealed(share, args)
	return share, former, nil
}

// shareProject shares the caller's project, or changes how it is shared.
func (s *Service) shareProject(c *service.Call, args api.ShareArgs) error {
	// Whether the project is sealed is worth a moment. The far end of a link has no connection until it has answered.
	if settings, relay := s.current(); relay != nil && !settings.IsLinked() {
		relay.Await(c.Ctx, HubTimeout, func(status bus.RelayStatus) bool { return status.Connected || status.Failure != "" })
	}
	s.dropBlindNotices(c)
	share, former, err := s.planShare(c, args)
	if err != nil {
		return err
	}
	if former.Level.Covers(model.LevelSummaries) && share.Level == model.LevelEdits && share.Sealed == former.Sealed {
		c.Notice("notes and tasks that have already left stay with the team; `agentsync unshare` withdraws them")
	}
	if former.Level != "" && !former.Sealed && share.Sealed {
		c.Notice("what this host has shared in plain text is withdrawn, and other hosts withdraw theirs when they next connect")
		if len(s.state.Settings().Membership.Pin) == 0 {
			c.Notice("a stock NATS server that refuses deletes keeps plain events for 3 days, messages for 30, " +
				"and notes and tasks until its operator purges them")
		}
	}
	err = s.begin(c.Ctx, former, share, args)
	if others := uncoveredBy(s.env.Run, share); len(others) > 0 {
		c.Notice("%s", uncoveredNotice(others))
		if reason := s.deps.Gate.Withheld(share.Project, s.ownNotes(share.Project)...); reason != "" {
			c.Notice("at least one note or task stays here: %s", reason)
		}
	}
	if share.Sealed || share.OwnLevel != "" {
		err = errors.Join(err, s.awaitRosters(c.Ctx))
	}
	return err
}

// begin puts a share in place of the former. The caller holds changeMu.
func (s *Service) begin(ctx context.Context, former, share model.Share, args api.ShareArgs) error {
	// Or else what is now written again could leave under the former share, in plain text.
	if relay := s.Relay(); relay != nil {
		relay.Stop()
	}
	err := s.chooseRoster(share, args)
	if err == nil {
		share, err = s.restate(ctx, former, share)
	}
	if err == nil && args.Roster != "" {
		err = s.deps.Bus.AdoptNotes(ctx, share.Project)
	}
	if err != nil {
		return errors.Join(err, s.startRelay())
	}
	err = s.change(func(next *sharing.Settings) {
		next.Shares = slices.DeleteFunc(next.Shares, func(other model.Share) bool { return other.Project == share.Project })
		next.Shares, next.ShareFirst = append(next.Shares, share), ""
	})
	return errors.Join(err, s.shareChanged(ctx, share.Project))
}

// restate writes again what a share lets out and the former did not. A new share starts from
// the state as it is and the records that still hold; earlier events and messages stay here.
// One that is newly sealed does so too, after withdrawing all that left in plain text.
func (s *Service) restate(ctx context.Context, former, share model.Share) (model.Share, error) {
	project := share.Project
	afresh := former.Level == "" || share.Sealed != former.Sealed
	termsChanged := !slices.EqualFunc(share.Consents, former.Consents, func(a, b model.Consent) bool { return a.Terms == b.Terms })
	if afresh {
		share.After = s.deps.Bus.Seq()
		if err := errors.Join(s.renew(ctx, project), s.env.Bus.Publish(project, s.ownMessages(former, share)...)); err != nil {
			return share, err
		}
	} else if share.OwnLevel != "" && termsChanged {
		// Own hosts keep the fuller of two forms of a fact, so a leaner one must be a later fact.
		if err := s.deps.Bus.Renew(project); err != nil {
			return share, err
		}
	}
	if termsChanged && len(share.Consents) > 1 && !afresh { // one repository may now give more, and the widest terms be the same
		err := errors.Join(s.restateRecords(project), s.env.Bus.Publish(project, s.ownNotes(project)...))
		if err != nil {
			return share, err
		}
	}
	s.Prepare(share.Widest())
	if afresh || !former.Level.Covers(model.LevelSummaries) {
		share.NotesAfter = s.deps.Bus.Seq() // so that a note which is removed by now never leaves
		return share, s.env.Bus.Publish(project, s.ownNotes(project)...)
	}
	return share, nil
}

// ownMessages drafts again the messages that are withdrawn with the former share, and that the next one covers.
// A new seal takes only those that no recipient has had.
func (s *Service) ownMessages(former, share model.Share) (drafts []model.Draft) {
	for _, mail := range s.env.View.Mail(former.Project, func(model.Message) bool { return true }) {
		mail.Value.Repeat = mail.State.Rank() >= model.Delivered.Rank()
		if !mail.Own || mail.State == model.Expired || mail.Value.Repeat && share.Sealed != former.Sealed {
			continue
		}
		// It is judged as it was first written, since the draft will be later than every consent.
		isLater := func(consent model.Consent) bool { return mail.Fact.Seq > consent.After }
		if !slices.ContainsFunc(former.Consents, isLater) || mail.Fact.SetValue(mail.Value) != nil {
			continue
		}
		if _, leaves := s.deps.Gate.Outbound(mail.Fact, share); leaves {
			drafts = append(drafts, kv.Messages.Put(mail.Value))
		}
	}
	return drafts
}

// renew writes again what holds in a project, at any level.
func (s *Service) renew(ctx context.Context, project string) error {
	// The new share covers nothing earlier, so a withdrawal that still waits would never be sent.
	if _, had := model.ShareIn(s.state.Settings().Shares, project); had {
		if err := s.deps.Bus.Withdraw(ctx, project); err != nil {
			return err
		}
	}
	return errors.Join(s.deps.Bus.Renew(project), s.restateRecords(project))
}

// restated drafts again this host's records in a lane, of the kinds that a new share sends.
func (s *Service) restated(project string, lane model.Lane) (drafts []model.Draft) {
	for _, kind := range model.KindsWhere(func(spec *model.KindSpec) bool { return spec.Restated && spec.Lane == lane }) {
		drafts = append(drafts, kv.Untyped(kind).Restate(s.env.View, project)...)
	}
	return drafts
}

func (s *Service) ownNotes(project string) []model.Draft { return s.restated(project, model.LaneNotes) }

func (s *Service) ownRecords(project string) []model.Draft {
	view, drafts := s.env.View, s.restated(project, model.LaneRecords)
	for _, draft := range kv.Receipts.Restate(view, project) {
		if message, kept := kv.Messages.Get(view, project, draft.Data.(model.Receipt).Message); kept && !message.Own {
			drafts = append(drafts, draft)
		}
	}
	return drafts
}

// Unshare stops the caller's project from leaving, and withdraws what has left.
func (s *Service) Unshare(c *service.Call, _ api.None) (api.Team, error) {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	if !s.state.IsShared(c.Project.ID) {
		c.Notice("%s is not shared", c.Project.Name)
		return s.describe(c), nil
	}
	share, _ := model.ShareIn(s.state.Standing(), c.Project.ID)
	var err error
	if here := s.consentHere(c, share); here >= 0 && len(share.Consents) > 1 {
		c.Notice("the project's other repositories stay shared")
		former := share
		former.Level = "" // so that all is withdrawn, and what stays shared is sent again
		share.Consents = slices.Delete(slices.Clone(share.Consents), here, here+1)
		err = s.begin(c.Ctx, former, s.refreshed(share.Spanning()), api.ShareArgs{})
	} else {
		err = s.withdraw(c.Ctx, c.Project.ID)
	}
	if err != nil {
		return api.Team{}, err
	}
	if !s.flush(c.Ctx) {
		c.Notice("the hub is away: nothing more leaves, and the withdrawal is sent when it is back")
	}
	if len(s.state.Settings().Membership.Pin) > 0 {
		c.Notice("the hub and the other hosts erase what this host shared")
	} else {
		c.Notice("other hosts erase what this host shared; a stock NATS server keeps the names of changed files " +
			"for 7 days and, if it refuses deletes, events for 3, messages for 30, " +
			"and notes and tasks until its operator purges them")
	}
	return s.describe(c), nil
}

func (s *Service) withdraw(ctx context.Context, projects ...string) (failures error) {
	for _, project := range projects {
		failures = errors.Join(failures, s.deps.Bus.Withdraw(ctx, project))
	}
	failures = errors.Join(failures, s.change(func(next *sharing.Settings) {
		for i, share := range next.Shares {
			next.Shares[i].Withdrawn = share.Withdrawn || slices.Contains(projects, share.Project)
		}
	}))
	for _, project := range projects {
		failures = errors.Join(failures, s.deps.Bus.DropOthers(ctx, project),
			s.env.Bus.Publish(project, kv.Hosts.Withdraw(model.Host{}), kv.ProjectKeys.Withdraw(model.ProjectKeys{})),
			s.shareChanged(ctx, project))
	}
	return failures
}

// Preview passes what a share would start with through the gate, and sends nothing. Claims are this
// host's own that hold. It also returns the share, and leaves the listing of code to its caller.
func (s *Service) Preview(
	c *service.Call, args api.ShareArgs, claims []model.Draft,
) (api.Outgoing, model.Share, error) {
	project := c.Project.ID
	s.mu.Lock()
	s.deciding = true
	s.mu.Unlock()
	if s.state.Settings().ShareFirst != "" && c.Place.InGit() {
		c.Notice("%s is set, so the next other command in a repository shares it", sharing.JoinVariable)
	}
	share, _, err := s.planShare(c, args)
	if err != nil {
		return api.Outgoing{}, share, err
	}
	share = share.Capped(s.state.Ceiling())
	s.Prepare(share)
	facts := slices.DeleteFunc(s.deps.Bus.OwnState(project, 0), func(fact model.Fact) bool {
		return fact.Kind == model.KindHost || fact.Kind == model.KindProject || fact.Kind == model.KindSnapshot // listed by file
	})
	for _, draft := range slices.Concat(presence(share, true), s.ownRecords(project), claims, s.ownNotes(project)) {
		data, err := json.Marshal(draft.Data)
		if err != nil {
			return api.Outgoing{}, share, err
		}
		facts = append(facts, model.Fact{
			V: model.FactVersion, Kind: draft.Kind, Project: project, Key: draft.Key, Data: data,
			In: s.deps.Gate.SourcesOf(project, draft), Seq: s.deps.Bus.Seq() + 1,
			Origin: s.env.Origin(), Host: s.env.Host, Owner: s.env.Owner, Time: time.Now().UTC(),
		})
	}
	here := s.deps.Gate.Narrow(share, model.Sources{c.Place.Root})
	outgoing := api.Outgoing{Project: c.Project.Name, InGit: c.Place.InGit(), Level: here.Level, Code: here.Code, Sealed: share.Sealed}
	if here.Widest().Level != here.Level {
		outgoing.OwnLevel = here.OwnLevel
	}
	for _, fact := range facts {
		if fact, leaves := s.deps.Gate.Outbound(fact, share); leaves {
			outgoing.Facts = append(outgoing.Facts, fact)
		}
	}
	return outgoing, share, nil
}
