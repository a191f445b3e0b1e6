package handoff

import (
	"encoding/json"
	"errors"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

type answer struct {
	Goal      string   `json:"goal"`
	State     string   `json:"state"`
	Decisions []string `json:"decisions"`
	NextSteps []string `json:"next_steps"`
}

var errMalformed = errors.New("the model's answer was malformed: no JSON object with a goal and a state")

// Complete adds the model's answer to an extracted summary. Models wrap JSON
// in fences and remarks, so it takes the first object that has the right shape.
func (r SummaryRequest) Complete(extracted model.Summary, output string) (model.Summary, error) {
	const maxTries = 50
	for range maxTries {
		start := strings.IndexByte(output, '{')
		if start < 0 {
			break
		}
		var a answer
		if json.NewDecoder(strings.NewReader(output[start:])).Decode(&a) == nil && strings.TrimSpace(a.Goal) != "" &&
			strings.TrimSpace(a.State) != "" {
			s := extracted
			s.Goal, s.State = text.Line(a.Goal, 200), text.Line(a.State, 1000)
			s.Decisions, s.NextSteps = bounded(a.Decisions), bounded(a.NextSteps)
			s.ByModel, s.Increments = true, r.increments
			return s, nil
		}
		output = output[start+1:]
	}
	return extracted, errMalformed
}

func bounded(items []string) []string {
	const maxItems, maxLength = 15, 300
	kept := []string{}
	for _, item := range items {
		if item = text.Line(item, maxLength); item != "" && len(kept) < maxItems {
			kept = append(kept, item)
		}
	}
	return kept
}
