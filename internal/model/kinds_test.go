package model

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// leaves returns, by path, the types of the fields that JSON writes as no object or list of objects.
func leaves(t reflect.Type, path string, into map[string]reflect.Type) map[string]reflect.Type {
	switch {
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8, t.Kind() == reflect.Array, t.Kind() == reflect.Pointer:
		leaves(t.Elem(), path, into)
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]():
		for field := range t.Fields() {
			leaves(field.Type, path+"."+field.Name, into)
		}
	default:
		into[path[1:]] = t
	}
	return into
}

func TestEveryKindIsFullyDeclared(t *testing.T) {
	documented, err := os.ReadFile("../../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	for kind, spec := range specs {
		if _, known := lifetimes[spec.Lane]; !known {
			t.Errorf("%s has no lane with a lifetime", kind)
		}
		if spec.Level.Rank() == 0 && spec.Level != LevelNever {
			t.Errorf("%s has no sharing level", kind)
		}
		if spec.Verbatim == nil {
			t.Errorf(`%s does not say which fields are spared from redaction; fields("") says none`, kind)
		}
		if kindsByType[spec.Type] != kind {
			t.Errorf("%s shares its type with %s", kind, kindsByType[spec.Type])
		}
		if !strings.Contains(string(documented), "`"+string(kind)+"`") {
			t.Errorf("docs/protocol.md does not list %s", kind)
		}
		types := leaves(spec.Type, "", map[string]reflect.Type{})
		for _, path := range slices.Concat(spec.Key, spec.Verbatim) {
			if types[path] == nil {
				t.Errorf("%s names the field %s, which %s lacks", kind, path, spec.Type)
			}
		}
		for path, leaf := range types {
			opaque := slices.Contains([]reflect.Kind{reflect.Map, reflect.Interface, reflect.Slice}, leaf.Kind())
			if opaque && !slices.Contains(spec.Verbatim, path) {
				t.Errorf("%s: redaction cannot look into %s, a %s; use a list of structs for text", kind, path, leaf)
			}
		}
	}
}

func TestAFactIsReadAsItWasWritten(t *testing.T) {
	for key, value := range map[string]any{
		"":             StatusEvent{Session: "a:1", State: StateIdle},
		"host":         Host{Version: "1.0.0", Online: true},
		"c1/src/a.go":  Change{Checkout: "c1", Path: "src/a.go", Op: OpModify},
		"m1/delivered": Receipt{Message: "m1", State: Delivered},
	} {
		draft := NewDraft(value)
		fact := Fact{Kind: draft.Kind, Key: draft.Key}
		if err := fact.SetValue(draft.Data); err != nil {
			t.Fatal(err)
		}
		if got, err := fact.Value(); err != nil || fact.Key != key || !reflect.DeepEqual(got, value) {
			t.Errorf("%+v came back as %+v under %q: %v", value, got, fact.Key, err)
		}
	}
}

func TestBadDataIsRefused(t *testing.T) {
	for cause, fact := range map[string]Fact{
		"unknown kind":  {Kind: "later", Data: []byte(`{}`)},
		"read a fact":   {Kind: KindMute, Key: "main", Data: []byte(`{"target":1}`)},
		"under the key": {Kind: KindMute, Key: "main", Data: []byte(`{"target":"other"}`)},
		"not valid":     {Kind: KindChange, Key: "c1/../a", Data: []byte(`{"checkout":"c1","path":"../a"}`)},
	} {
		if _, err := fact.Value(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestOnlyAKindsOwnFieldsAreSpared(t *testing.T) {
	receipt := RewriteText(Receipt{Message: "id", State: Seen}, strings.ToUpper)
	if receipt != (Receipt{Message: "id", State: Seen}) {
		t.Errorf("got %+v", receipt)
	}
	summary := RewriteText(Summary{Session: "a:1", State: "half done", Todos: []Todo{{Text: "test"}}}, strings.ToUpper)
	if summary.Session != "a:1" || summary.State != "HALF DONE" || summary.Todos[0].Text != "TEST" {
		t.Errorf("got %+v", summary)
	}
	type unregistered struct{ Message, Task string }
	if got := RewriteText(unregistered{"a", "b"}, strings.ToUpper); got != (unregistered{"A", "B"}) {
		t.Errorf("got %+v", got)
	}
}
