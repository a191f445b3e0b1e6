package node

import (
	"fmt"
	"slices"

	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
	"agentsync/kv"
)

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
	return &service.Env{Run: e.run, Bus: limitedBus{e.bus, feature}, Memo: e.memos.Of(feature)}
}

// limitedBus publishes none of a call's drafts if any is of a kind that its feature may not write.
type limitedBus struct {
	bus     service.Publisher
	feature string
}

func (b limitedBus) Publish(project string, drafts ...model.Draft) error {
	for _, draft := range drafts {
		if !slices.Contains(draft.Kind.Spec().Writers, b.feature) {
			return fmt.Errorf("a fault in agentsync: %s may not publish a fact of kind %s", b.feature, draft.Kind)
		}
	}
	return b.bus.Publish(project, drafts...)
}
