package node

import (
	"testing"

	"agentsync/internal/model"
	"agentsync/kv"
)

// counter counts the drafts that reach it.
type counter int

func (c *counter) Publish(_ string, drafts ...model.Draft) error {
	*c += counter(len(drafts))
	return nil
}

func TestAFeaturePublishesOnlyItsOwnKinds(t *testing.T) {
	message, claim := kv.Messages.Put(model.Message{ID: "m"}), kv.Claims.Put(model.Claim{ID: "c"})
	for name, test := range map[string]struct {
		feature   string
		drafts    []model.Draft
		published counter
	}{
		"its own":                     {"mail", []model.Draft{message}, 1},
		"another's that it may write": {"tasks", []model.Draft{message, claim}, 2},
		"another's among its own":     {"mail", []model.Draft{message, claim}, 0},
		"a feature that owns nothing": {"hooks", []model.Draft{message}, 0},
	} {
		var published counter
		err := envs{bus: &published}.of(test.feature).Bus.Publish("shop", test.drafts...)
		if published != test.published || (err == nil) != (published > 0) {
			t.Errorf("%s: published %d, want %d (%v)", name, published, test.published, err)
		}
	}
}
