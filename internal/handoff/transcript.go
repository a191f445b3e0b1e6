package handoff

import (
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

// Show returns a session in full.
func (s *Service) Show(c *service.Call, args api.RefArgs) (api.Transcript, error) {
	session, err := s.deps.Sessions.Open(c, args.Ref)
	if err != nil {
		return api.Transcript{}, err
	}
	rounds, err := s.rounds(c, session)
	return api.Transcript{Session: session, Rounds: rounds}, err
}

// Last returns a session's latest rounds, and saves their images.
func (s *Service) Last(c *service.Call, args api.LastArgs) (api.Transcript, error) {
	session, err := s.deps.Sessions.Open(c, args.Ref)
	if err != nil {
		return api.Transcript{}, err
	}
	s.noticeIfTrimmed(c, session.Ref)
	wanted := max(args.Rounds, 1)
	rounds, _, err := s.latestRounds(c, session, wanted)
	if err != nil {
		return api.Transcript{}, err
	}
	rounds = rounds[max(len(rounds)-wanted, 0):]
	if len(rounds) < wanted && session.ForkedFrom != "" {
		c.Notice("its earlier rounds are its parent's: `agentsync last %s`", text.ShellWord(session.ForkedFrom))
	}
	s.placeImages(session, rounds)
	s.saveImages(c, session, rounds, func(string) bool { return true })
	return api.Transcript{Session: session, Rounds: model.NonNil(rounds)}, nil
}

// rounds returns a session's rounds, from the index or from its host.
func (s *Service) rounds(c *service.Call, session model.Session) ([]model.Round, error) {
	if session.Remote {
		return s.deps.Peer.Rounds(c, session)
	}
	s.noticeIfTrimmed(c, session.Ref)
	return s.deps.Sessions.Rounds(c.Ctx, session)
}

// latestRounds is rounds, but may leave the words of all but the latest unread.
func (s *Service) latestRounds(c *service.Call, session model.Session, latest int) (rounds []model.Round, unread int, err error) {
	if session.Remote {
		rounds, err = s.deps.Peer.Rounds(c, session)
		return rounds, 0, err
	}
	return s.deps.Sessions.Outline(c.Ctx, session, latest)
}

// noticeIfTrimmed tells the caller why a session has fewer rounds than it says.
func (s *Service) noticeIfTrimmed(c *service.Call, ref string) {
	if trimmed, _ := s.deps.Stores.Index.Trimmed(c.Ctx, ref); trimmed {
		c.Notice("rounds of %s were dropped to stay within index.max_megabytes; raise it in %s to read them again", ref, s.env.Home.Config)
	}
}
