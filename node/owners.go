package node

import (
	"fmt"
	"slices"

	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

// rights are the kinds of fact that a feature may publish.
type rights struct {
	owns []model.Kind
	also []model.Kind // of other features, each with a reason
}

// owners has the rights of each feature. One that is not listed publishes nothing.
// Withdrawals and forgettings are the bus's own.
var owners = map[string]rights{
	"sessions": {
		owns: []model.Kind{model.KindSession, model.KindStatus, model.KindEdit},
		also: []model.Kind{
			model.KindSummary, model.KindRounds, // withdrawn with their session
			model.KindTakeover, model.KindTask, model.KindBinding, // a conversation goes on under a new id
		},
	},
	"checkouts": {
		owns: []model.Kind{model.KindCheckout, model.KindChange, model.KindCommit, model.KindLanded},
		also: []model.Kind{model.KindEdit}, // one that no transcript tells of
	},
	"team": {
		owns: []model.Kind{model.KindHost, model.KindProject, model.KindRounds},
		also: []model.Kind{ // written again for a new share
			model.KindMessage, model.KindReceipt, model.KindResolution, model.KindMute, model.KindTakeover,
			model.KindNote, model.KindTask, model.KindQueue, model.KindHold, model.KindBinding,
		},
	},
	"mail": {owns: []model.Kind{model.KindMessage, model.KindReceipt}},
	"tasks": {
		owns: []model.Kind{
			model.KindClaim, model.KindNote, model.KindTask, model.KindQueue, model.KindHold, model.KindBinding,
			model.KindTaskEvent,
		},
		also: []model.Kind{model.KindMessage, model.KindReceipt}, // imported, or telling of a lost task
	},
	"landing": {owns: []model.Kind{model.KindSnapshot, model.KindBreakage}},
	"alerts":  {owns: []model.Kind{model.KindConflict, model.KindCleared, model.KindResolution, model.KindMute}},
	"waits": {
		owns: []model.Kind{model.KindWait},
		also: []model.Kind{model.KindMessage}, // wakes the session that waited
	},
	"handoff": {
		owns: []model.Kind{model.KindSummary, model.KindTakeover},
		also: []model.Kind{model.KindTask, model.KindBinding}, // the successor joins the task
	},
}

// envs divides the bus and the memo among the features.
type envs struct {
	run   *service.Run
	bus   service.Publisher
	memos *kv.MemoOwners
}

func newEnvs(ground Ground) envs {
	return envs{ground.Run, sharing.NewTracer(ground.Run).Tracing(ground.Store), &kv.MemoOwners{Store: ground.Memo}}
}

func (e envs) of(feature string) *service.Env {
	kinds := slices.Concat(owners[feature].owns, owners[feature].also)
	return &service.Env{Run: e.run, Bus: limitedBus{e.bus, feature, kinds}, Memo: e.memos.Of(feature)}
}

// limitedBus publishes none of a call's drafts if any is of a kind that its feature may not write.
type limitedBus struct {
	bus     service.Publisher
	feature string
	kinds   []model.Kind
}

func (b limitedBus) Publish(project string, drafts ...model.Draft) error {
	for _, draft := range drafts {
		if !slices.Contains(b.kinds, draft.Kind) {
			return fmt.Errorf("a fault in agentsync: %s may not publish a fact of kind %s", b.feature, draft.Kind)
		}
	}
	return b.bus.Publish(project, drafts...)
}
