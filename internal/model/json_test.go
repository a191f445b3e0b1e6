package model

import (
	"encoding/json"
	"testing"
)

func TestNoListIsNull(t *testing.T) {
	type inner struct{ List []int }
	shared := &inner{}
	for want, value := range map[string]any{
		`null`:                       nil,
		`[]`:                         []string(nil),
		`{"List":[]}`:                shared,
		`[{"List":[]},null]`:         []*inner{shared, nil},
		`{"a":[],"b":[{"List":[]}]}`: map[string]any{"a": []int(nil), "b": [1]inner{}},
		`{"List":[],"Raw":{"a":null}}`: struct {
			inner
			Raw     json.RawMessage
			Omitted []int `json:",omitzero"`
			hidden  []int
		}{Raw: json.RawMessage(`{"a":null}`), hidden: []int{1}},
	} {
		if got, err := json.Marshal(WithLists(value)); err != nil || string(got) != want {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
	if shared.List != nil {
		t.Error("the original was changed")
	}
}
