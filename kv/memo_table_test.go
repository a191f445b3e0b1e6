package kv

import (
	"errors"
	"maps"
	"testing"
	"time"
)

type names map[string]time.Duration

func (n names) Get(name string, _ any) bool { return n[name] > 0 }

func (n names) SetFor(name string, _ any, lifetime time.Duration) error {
	n[name] = lifetime
	return nil
}

func TestNamesAreThoseOfFormat1(t *testing.T) {
	type pair struct{ writer, id string }
	got := names{}
	memo := (&MemoOwners{Store: got}).Of("tasks")
	err := errors.Join(
		NewMemoTable[string, int](memo, "rows", time.Second).Set("", 1),
		NewMemoTable[pair, int](memo, "order", time.Minute).Set(pair{"w", "7"}, 1),
		NewMemoTable[struct{}, int](memo, "environments", time.Hour).Set(struct{}{}, 1))
	if want := (names{"rows ": time.Second, "order w7": time.Minute, "environments": time.Hour}); err != nil || !maps.Equal(got, want) {
		t.Fatalf("got %v and %v, want %v", got, err, want)
	}
}

func TestATableOpensOnlyForItsOwner(t *testing.T) {
	memos := &MemoOwners{Store: names{}}
	for range 2 {
		NewMemoTable[string, int](memos.Of("tasks"), "order", time.Hour)
	}
	defer func() {
		if got, want := recover(), `mail opens the memo table "order", which belongs to tasks`; got != want {
			t.Errorf("got the panic %v, want %q", got, want)
		}
	}()
	NewMemoTable[string, int](memos.Of("mail"), "order", time.Hour)
}
