package protocol

import (
	"reflect"
	"testing"
	"time"

	"agentsync/internal/model"
)

func TestSkimAgreesWithDecode(t *testing.T) {
	full := model.Fact{
		V: 1, Kind: model.KindEdit, Project: "p", Key: "a \"b\"\n<é>", Gone: true, Origin: "o", Epoch: "e", Seq: 1<<63 + 1, Run: "r", Clock: 7,
		Host: "ann's \U0001F4BB", Owner: "ann", Time: time.Unix(1_800_000_000, 5).UTC(), Data: []byte(`{"path":"}\"{"}`), In: model.Sources{"/a \"b\"", "project:p"},
	}
	for field, value := range reflect.ValueOf(full).Fields() {
		if value.IsZero() && field.Tag.Get("json") != "-" {
			t.Errorf("%s is not tested", field.Name)
		}
	}
	body, _, _ := Pack([]model.Fact{full, {}})
	want, err := Decode(body)
	if got := Skim(body); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}
