package model

import (
	"fmt"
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

func TestAnEntryThatLeavesOutARuleIsRefused(t *testing.T) {
	optional := fields("Type Key EndsWithMembership TrimDecides Restated")
	for rule := range reflect.TypeFor[KindSpec]().Fields() {
		if slices.Contains(optional, rule.Name) {
			continue
		}
		t.Run(rule.Name, func(t *testing.T) {
			spec := *KindNote.Spec()
			reflect.ValueOf(&spec).Elem().FieldByName(rule.Name).SetZero()
			defer func() {
				if refusal := fmt.Sprint(recover()); !strings.HasSuffix(refusal, "its "+rule.Name) {
					t.Errorf("the refusal is %s", refusal)
				}
			}()
			register[struct{}]("incomplete", strings.Join(spec.Writers, " "), spec)
		})
	}
}

func TestEachKindsRulesFitTogether(t *testing.T) {
	documented, err := os.ReadFile("../../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	for kind, spec := range specs {
		has := func(name string) bool { _, found := spec.Type.FieldByName(name); return found }
		_, hasLifetime := lifetimes[spec.Lane]
		isLog := spec.Lane == LaneEvents || spec.Lane == LaneRecords
		isAutomatic := spec.Lane == LaneEvents || spec.Lane == LaneState
		outlasts := func(name string) bool { return has(name) && !slices.Contains(spec.Erasure.Sessions, name) }
		for fault, found := range map[string]bool{
			"has no lane with a lifetime":               !hasLifetime,
			"has no sharing level":                      spec.Level.Rank() == 0 && spec.Level != LevelNever,
			"shares its type with another kind":         kindsByType[spec.Type] != kind,
			"is not listed in docs/protocol.md":         !strings.Contains(string(documented), "`"+string(kind)+"`"),
			"must be PerWriter exactly if it is state":  (spec.Table == PerWriter) != (spec.Lane == LaneState),
			"has a table, though events have none":      spec.Lane == LaneEvents && spec.Table != NoTable,
			"is a record with a table and no key":       !isAutomatic && spec.Table != NoTable && len(spec.Key) == 0,
			"is an event that nothing shows":            spec.Lane == LaneEvents && spec.Event.Name == "",
			"is shown, but not in a lane of `tail`":     spec.Event.Name != "" && !isLog,
			"would outlast its forgotten session":       isAutomatic && (outlasts("Session") || outlasts("Sessions")),
			"names sessions, but `forget` spares notes": spec.Lane == LaneNotes && len(spec.Erasure.Sessions) > 0,
			"is erased on removal, but is no note":      kind.IsRemovable() && spec.Lane != LaneNotes,
			"can be removed, but has no removal":        has("Removed") && !spec.Type.Implements(reflect.TypeFor[removable]()),
			"is restated, but is no record":             spec.Restated && isAutomatic,
		} {
			if found {
				t.Errorf("%s %s", kind, fault)
			}
		}
	}
}

func TestEachKindNamesItsOwnFields(t *testing.T) {
	for kind, spec := range specs {
		types := leaves(spec.Type, "", map[string]reflect.Type{})
		for _, path := range spec.Verbatim {
			if types[path] == nil {
				t.Errorf("%s names the field %s, which %s lacks", kind, path, spec.Type)
			}
		}
		for _, path := range slices.Concat(spec.Key, spec.Speaker, spec.Words, spec.Erasure.Sessions) {
			if types[path] == nil || types[path].Kind() != reflect.String {
				t.Errorf("%s names the field %s, which holds no strings in %s", kind, path, spec.Type)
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

func TestFieldsAreFoundByTheirKindsEntry(t *testing.T) {
	session := Session{Ref: "a:1", Title: "title", Goal: "goal", Preview: "preview", Todos: []Todo{{Text: "todo"}}}
	for want, got := range map[string][]string{
		"title goal preview todo": WordsOf(session),
		"a:1":                     SessionsOf(session),
		"a:1 a:1 b:2":             SessionsOf(ClearedEvent{Session: "a:1", Sessions: []string{"a:1", "b:2"}}),
		"":                        SessionsOf(Note{Session: "a:1"}),
		"b:2":                     {SpeakerOf(Takeover{Session: "a:1", Successor: "b:2"})},
		"c:3":                     {SpeakerOf(Takeover{Session: "c:3"})},
	} {
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// echo is a Tracer that answers with its questions.
type echo struct{}

func (echo) Homes(refs ...string) Sources   { return Sources{"homes:" + strings.Join(refs, ",")} }
func (echo) Visits(refs ...string) Sources  { return Sources{"visits:" + strings.Join(refs, ",")} }
func (echo) Project() Sources               { return Sources{"project"} }
func (echo) Checkout(id string) Sources     { return Sources{"checkout:" + id} }
func (echo) Branch(name string) Sources     { return Sources{"branch:" + name} }
func (echo) Task(id string) Sources         { return Sources{"task:" + id} }
func (echo) TasksNamed(name string) Sources { return Sources{"named:" + name} }

func TestAFactComesFromAllThatItNames(t *testing.T) {
	for _, spec := range specs { // it panics if the entry has the rule of another type
		spec.Sources(reflect.Zero(spec.Type).Interface(), nil, echo{})
	}
	for want, value := range map[string]any{
		"given homes:a,b visits:a":          Message{From: "a", To: "b"},
		"given homes:a,b visits:a,b task:t": Note{By: "a", Session: "b", Task: "t"},
		"given":                             Note{By: "a", Task: "t", Removed: true},
		"given task:t task:u":               QueueEntry{Task: "t", After: []string{"u"}},
		"task:t":                            QueueEntry{Task: "t", Removed: true},
		"given visits:s":                    Summary{Session: "s"},
		"given task:h":                      Hold{Task: "h"},
		"given task:b":                      Binding{Task: "b"},
		"given named:n":                     TaskEvent{Task: "n"},
		"given checkout:c":                  Claim{Checkout: "c"},
		"given checkout:s":                  SharedSnapshot{Checkout: "s"},
		"given homes:a,b":                   Takeover{Session: "a", Successor: "b"},
		"given homes:c,d":                   Resolution{Sessions: []string{"c", "d"}},
		"given homes:m branch:m":            Mute{Target: "m"},
		"given homes:a project checkout:c":  Wait{Session: "a", Kind: WaitLanded, Subject: "c"},
		"given homes:a project task:t":      Wait{Session: "a", Kind: WaitTask, Subject: "t"},
	} {
		if got := SourcesOf(value, Sources{"given"}, echo{}); strings.Join(got, " ") != want {
			t.Errorf("%+v comes from %q, want %q", value, got, want)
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
