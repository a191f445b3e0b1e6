package model

import (
	"reflect"
	"slices"
	"testing"
)

// staying are the kinds that outlast a forgotten session: they are no session's, or someone wrote them on purpose.
var staying = []Kind{
	KindHost, KindProject, KindCheckout, KindChange, KindSnapshot, KindBreakage,
	KindMessage, KindReceipt, KindResolution, KindMute, KindTakeover, KindWithdrawal, KindForgetting,
	KindNote, KindTask, KindQueue, KindHold, KindBinding,
}

func TestEveryKindGoesWithItsSessionOrIsKnownToStay(t *testing.T) {
	for kind, spec := range specs {
		if goes := len(spec.Sessions) > 0; goes == slices.Contains(staying, kind) {
			t.Errorf("%s must either name its Sessions or be listed as staying", kind)
		}
		for _, name := range spec.Sessions {
			value := reflect.New(spec.Type).Elem()
			if field := value.FieldByName(name); field.Kind() == reflect.String {
				field.SetString("claude:a")
			} else {
				field.Set(reflect.ValueOf([]string{"claude:a"}))
			}
			if !slices.Contains(SessionsOf(value.Interface()), "claude:a") {
				t.Errorf("%s does not belong to the session in its field %s", kind, name)
			}
		}
	}
}
