package alerts

import (
	"fmt"
	"slices"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/kv"
)

// Mute silences or unsilences the conflicts of a session or branch, and lists what is muted.
func (s *Service) Mute(c *service.Call, args api.MuteArgs) (_ api.MuteList, err error) {
	project := c.Project.ID
	if args.Target == "" {
		return api.MuteList{Muted: s.muted(project)}, nil
	}
	known := slices.Contains(s.muted(project), args.Target)
	if !known {
		if known, err = s.isBranch(c, args.Target); err != nil {
			return api.MuteList{}, err
		}
	}
	if !known {
		session, err := s.deps.Sessions.Find(c, args.Target)
		if err != nil {
			return api.MuteList{}, fmt.Errorf("%q is no branch, and %w", args.Target, err)
		}
		args.Target = session.Ref
	}
	err = s.deps.Gate.PublishFor(c, s.env.Bus, project, s.deps.Gate.Written(c, kv.Mutes.Put(model.Mute(args)))...)
	return api.MuteList{Muted: s.muted(project)}, err
}

func (s *Service) muted(project string) []string {
	isOn := func(mute model.Mute) (string, bool) { return mute.Target, !mute.Off }
	return model.NonNil(model.FilterMap(kv.Mutes.Values(s.env.View, project), isOn))
}

func (s *Service) isBranch(c *service.Call, name string) (bool, error) {
	published := kv.Checkouts.Values(s.env.View, c.Project.ID)
	checkedOut := slices.ContainsFunc(published, func(checkout model.Checkout) bool { return checkout.Branch == name })
	if checkedOut || !c.Place.InGit() {
		return checkedOut, nil
	}
	return c.Place.Runner().Test(c.Ctx, "show-ref", "--verify", "--quiet", "refs/heads/"+name)
}
