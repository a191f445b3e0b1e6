package client

import (
	"reflect"
	"testing"
	"time"

	"agentsync/internal/model"
)

func TestASkimmedEditIsTheEventThatItsKindDescribes(t *testing.T) {
	full := model.EditEvent{
		Session: "claude:1", Path: "a \"b\".go", Op: model.OpModify, From: "é.go", Symbols: []string{"Cart.Total"},
		Time: time.Unix(1_800_000_000, 5).UTC(),
	}
	for field, value := range reflect.ValueOf(full).Fields() {
		if value.IsZero() {
			t.Errorf("%s is not tested", field.Name)
		}
	}
	fact := model.Fact{Kind: model.KindEdit, Host: "laptop", Time: time.Now()}
	if err := fact.SetValue(full); err != nil {
		t.Fatal(err)
	}
	if want, valid := fact.Event(); !valid || !reflect.DeepEqual(skimEdit(fact), want) {
		t.Errorf("got %+v, want %+v", skimEdit(fact), want)
	}
}
