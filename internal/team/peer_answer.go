package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"agentsync/internal/index"
	"agentsync/internal/model"
	"agentsync/internal/sessions"
	"agentsync/internal/team/privacy"
	"agentsync/internal/text"
	"agentsync/kv"
)

const recentRounds = 3

// PublishRounds puts the end of each resting session on the bus, so that it can
// be handed over after this host has gone.
func (s *Peers) PublishRounds(share model.Share) {
	if share.Level != model.LevelTranscripts || s.deps.Stores.Reader.Skimming() {
		return
	}
	resting := func(m model.Session) bool { return m.ProjectID == share.Project && m.State != model.StateWorking }
	for _, session := range s.deps.Sessions.Where(resting) {
		published, _ := kv.Rounds.Get(s.env.View, share.Project, session.Ref)
		hasNews := session.Indexed && session.Updated.After(published.Value.Updated)
		if hasNews && s.deps.Gate.Tells(session.Ref, model.KindRounds, share) {
			s.env.Report(s.publishEnd(session.Session))
		}
	}
}

func (s *Peers) publishEnd(session model.Session) error {
	rounds, _, err := s.deps.Sessions.Outline(s.env.Ctx, session, recentRounds)
	if err != nil {
		return err
	}
	recent := model.RecentRounds{Session: session.Ref, Updated: session.Updated, Rounds: s.abridge(forOthers(rounds))}
	return s.env.Bus.Publish(session.ProjectID, kv.Rounds.Put(recent))
}

func last[T any](list []T, count int) []T { return list[max(len(list)-count, 0):] }

// abridge keeps of some rounds what fits one fact. It redacts before it cuts,
// since half a secret might go unrecognised.
func (s *Peers) abridge(rounds []model.Round) []model.Round {
	const longestText, mostEdits, mostCommands, longestCommand = 8000, 100, 10, 500
	cut := func(words string, limit int) string { return text.Cut(s.redact(words), limit) }
	rounds = last(rounds, recentRounds)
	for i := range rounds {
		round := &rounds[i]
		round.Prompt, round.Reply = cut(round.Prompt, longestText), cut(round.Reply, longestText)
		round.Edits, round.Commands = last(round.Edits, mostEdits), last(round.Commands, mostCommands)
		for j := range round.Commands {
			command := &round.Commands[j]
			command.Line, command.Output = cut(command.Line, longestCommand), cut(command.Output, longestCommand)
		}
	}
	return rounds
}

// forOthers readies rounds for another host, which asks for an image by its hash.
func forOthers(rounds []model.Round) []model.Round {
	for _, round := range rounds {
		for i, image := range round.Images {
			round.Images[i].Hash = imageHash(image)
		}
	}
	return model.Confine(rounds)
}

func imageHash(image model.RoundImage) string {
	if image.Hash == "" && image.Path != "" {
		return text.Hash("image", image.Path)
	}
	return image.Hash
}

// errNotShared is one refusal for all, so that it does not tell which sessions exist.
var errNotShared = errors.New("that needs level transcripts, at which it does not share this session, " +
	"or not all that the session worked in or read")

// Answer serves another host, as far as the session's project is shared with it.
func (s *Peers) Answer(ctx context.Context, asked []byte) ([]byte, error) {
	var q question
	if err := json.Unmarshal(asked, &q); err != nil {
		return nil, err
	}
	switch q.Want {
	case wantSummary:
		return json.Marshal(s.summaryFor(ctx, q.Session))
	case wantSnapshot:
		answer, err := s.snapshot(ctx, q.Checkout, q.Have)
		if err != nil {
			return nil, errors.New(s.redact(err.Error()))
		}
		return answer, nil
	}
	session, _ := s.deps.Sessions.Get(q.Session)
	share, _ := model.ShareIn(s.deps.Sharing.SharesFor(ctx), session.ProjectID)
	if !s.deps.Gate.Tells(q.Session, model.KindRounds, share) {
		return nil, errNotShared
	}
	answer, err := s.answerAbout(ctx, session, q, share)
	if err != nil {
		return nil, errors.New(s.redact(err.Error()))
	}
	return answer, nil
}

func (s *Peers) answerAbout(ctx context.Context, session sessions.Local, q question, share model.Share) ([]byte, error) {
	if err := s.deps.Stores.Reader.Settle(s.env.Ctx, index.DepthHistory); err != nil {
		return nil, err
	}
	rounds, err := s.deps.Sessions.Rounds(ctx, session.Session)
	if err != nil {
		return nil, err
	} else if q.Want == wantImage && s.deps.Gate.Tells(session.Ref, model.KindRounds, share) {
		return s.imageIn(ctx, rounds, q.Image)
	}
	all := model.RecentRounds{Session: session.Ref, Rounds: forOthers(rounds)}
	answer, leaves := privacy.Answer(s.deps.Gate.Gate, all, nil, share)
	switch {
	case !leaves:
		return nil, errNotShared
	case q.Want != wantRounds:
		return nil, fmt.Errorf("its version of agentsync cannot give %q", q.Want)
	}
	return json.Marshal(answer.Rounds)
}

// imageIn returns an image only if those rounds have it.
func (s *Peers) imageIn(ctx context.Context, rounds []model.Round, hash string) ([]byte, error) {
	errGone := errors.New("it no longer has that image")
	for _, round := range rounds {
		for _, image := range round.Images {
			if imageHash(image) != hash {
				continue
			}
			if image.Hash != "" {
				data, err := s.deps.Stores.Index.Image(ctx, image.Hash)
				if data == nil {
					return nil, cmp.Or(err, errGone)
				}
				return data, err
			}
			if data, _ := os.ReadFile(image.Path); strings.HasPrefix(http.DetectContentType(data), "image/") {
				return data, nil
			}
		}
	}
	return nil, errGone
}
