package ui

import (
	"context"
	"slices"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
)

const momentEvents = 100

// momentArgs name a mark of the timeline.
type momentArgs struct {
	Ref  string    `json:"ref"`
	Kind string    `json:"kind"`
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// moment is the events that a mark stands for.
type moment struct {
	Events []roundEvent `json:"events"` // the latest, oldest first
	Total  int          `json:"total"`
}

type roundEvent struct {
	*client.Event
	Round int `json:"round,omitempty"` // of the lane's session, if this host can read its rounds
}

func (s *server) moment(ctx context.Context, c client.Client, args momentArgs) (moment, error) {
	source, err := s.feedOf(ctx, c)
	if err != nil {
		return moment{}, err
	}
	all, err := source.history(ctx)
	if err != nil {
		return moment{}, err
	}
	events, err := withoutForgotten(ctx, c, all, args.From)
	events = model.Filter(events, func(event *client.Event) bool {
		return event.Kind == args.Kind && !event.Time.After(args.To) && slices.Contains(partiesTo(event), args.Ref)
	})
	var transcript api.Transcript
	if model.IsSession(args.Ref) {
		transcript, _ = client.Call(ctx, c, api.Show, api.RefArgs{Ref: args.Ref}) // a teammate may share no rounds
	}
	result := moment{Total: len(events)}
	for _, event := range events[max(len(events)-momentEvents, 0):] {
		result.Events = append(result.Events, roundEvent{event, roundAt(transcript.Rounds, event.Time)})
	}
	return result, err
}

func roundAt(rounds []model.Round, at time.Time) int {
	for _, round := range slices.Backward(rounds) {
		if !round.Time.IsZero() && !round.Time.After(at) {
			return round.Number
		}
	}
	return 0
}
