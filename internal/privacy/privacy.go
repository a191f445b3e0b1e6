// Package privacy decides what of a fact may leave the machine.
package privacy

import (
	"encoding/json"

	"agentsync/internal/model"
)

// Filter applies a project's sharing level.
type Filter struct {
	// Shareable reports whether a session was live at any time since its
	// project was shared. Those that ended before stay local.
	Shareable func(ref string, share model.Share) bool
}

// Outbound returns the form in which a fact may leave, or false if it may
// not. A kind that is not listed here never leaves.
func (f Filter) Outbound(fact model.Fact, share model.Share) (model.Fact, bool) {
	summaries := share.Level.Rank() >= model.LevelSummaries.Rank()
	transcripts := share.Level.Rank() >= model.LevelTranscripts.Rank()
	switch fact.Kind {
	case model.KindEdit, model.KindStatus, model.KindHost, model.KindProject, model.KindCheckout,
		model.KindMessage, model.KindReceipt, model.KindClaim, model.KindResolution, model.KindMute,
		model.KindTakeover, model.KindSummaryRequest, model.KindWithdrawal:
		return fact, true
	case model.KindNote, model.KindTask, model.KindBinding:
		return fact, summaries
	case model.KindRounds:
		return fact, transcripts && f.Shareable(fact.Key, share)
	case model.KindChange:
		return rewrite(fact, func(change *model.Change) bool {
			for i := range change.Lost {
				change.Lost[i].Text = nil
			}
			return true
		})
	case model.KindSession:
		return rewrite(fact, func(session *model.Session) bool {
			if !summaries {
				session.Title, session.Goal, session.Todos = "", "", nil
			}
			if !transcripts {
				session.Preview = session.Goal
			}
			return f.Shareable(session.Ref, share)
		})
	case model.KindSummary:
		return rewrite(fact, func(summary *model.Summary) bool {
			if !transcripts {
				summary.LatestRequest, summary.LatestReply = "", ""
			}
			return summaries && f.Shareable(summary.Session, share)
		})
	}
	return fact, false
}

func rewrite[T any](fact model.Fact, change func(*T) bool) (model.Fact, bool) {
	var value T
	if json.Unmarshal(fact.Data, &value) != nil || !change(&value) {
		return fact, false
	}
	var err error
	fact.Data, err = json.Marshal(value)
	return fact, err == nil
}
