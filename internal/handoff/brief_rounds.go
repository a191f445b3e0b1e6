package handoff

import (
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// roundEntries leaves the very last round to stateEntries.
func (w Work) roundEntries(budget api.Budget) (entries []entry, unread int) {
	// The latest rounds keep their replies even as points, since later requests refer to them.
	latest := []level{condensed, points}
	if budget < api.Standard && budget != api.Full {
		latest = latest[1:]
	}
	for i, part := range slices.Backward(w.Parts) {
		unread += part.Unread
		last := 0
		if standing := part.standing(); i == len(w.Parts)-1 && len(standing) > 0 {
			last = standing[len(standing)-1].Number
		}
		goal, _ := part.request()
		for _, round := range slices.Backward(part.Transcript) {
			switch {
			case round.Number <= part.Unread || round.Number == last:
			case round.TakenBack && len(round.Edits) > 0:
				words := fmt.Sprintf("Round %d%s was taken back by the user. Its edits may remain.", round.Number, w.of(part))
				entries = append(entries, twofold(words, words))
			case !round.TakenBack:
				whole, point := w.roundEntry(part, round, round.Number == goal.Number, len(entries) == 0)
				if age := len(entries); age < len(latest) {
					point = func() string { return whole(latest[age]) }
				}
				entries = append(entries, func(l level) string {
					if l == points {
						return point()
					}
					return whole(l)
				})
			}
		}
	}
	return entries, unread
}

// roundEntry words a round with its reply, and as a point. That has the person's words
// alone, and not even those if they say nothing or stand in another section.
func (w Work) roundEntry(part Part, round model.Round, isGoal, isLatest bool) (whole entry, point func() string) {
	label := fmt.Sprintf("Round %d%s", round.Number, w.of(part))
	reply := func(limit int) string {
		if round.Reply == "" {
			return ""
		}
		return "\n" + quote("Reply:", replyOf(round, limit), limit)
	}
	room := 400
	if isLatest {
		room = 1000
	}
	whole = graded(room, 400, func(limit int) string {
		switch {
		case round.Prompt == "":
			return label + "." + reply(limit)
		case isGoal:
			return label + ", asking for the goal." + reply(limit)
		}
		return quote(label+", the user"+occasion(part, round, limit)+":", asked(round), limit) + reply(limit)
	})
	request := graded(200, 200, func(limit int) string {
		return quote(fmt.Sprintf("%d%s. User%s:", round.Number, w.of(part), occasion(part, round, 60)), asked(round), limit)
	})
	return whole, func() string {
		if isGoal || !saysSomething(round.Prompt) || isQuotedWhole(round) {
			return ""
		}
		return request(points)
	}
}

// asked is a round's prompt, less a plan that it only repeats.
func asked(round model.Round) string {
	if before, _, repeats := strings.Cut(round.Prompt, round.Plan); repeats && round.Plan != "" {
		return before + planTitle(round.Plan)
	}
	return round.Prompt
}

// occasion words what a prompt was an answer to, to follow the name of who spoke.
func occasion(part Part, round model.Round, limit int) string {
	switch {
	case round.Question != "":
		return ", asked " + text.Inline(round.Question, min(2*limit, 1000))
	case round.Refused != "":
		return ", refusing " + text.Inline(part.relative(round.Refused), min(limit, 100))
	}
	return ""
}

// replyOf shortens a round's reply. If the last message is a closing one, it
// is preferred to the running commentary before it.
func replyOf(round model.Round, limit int) string {
	if len(round.Reply) > limit && !round.MidWork && len(round.LastWords) > limit/3 && round.LastWords != round.Reply {
		return "…" + ends(round.LastWords, limit-1)
	}
	return ends(round.Reply, limit)
}
