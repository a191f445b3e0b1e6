package kv

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"agentsync/internal/model"
)

// MemoStore keeps JSON values by name. Memo is one.
type MemoStore interface {
	Get(name string, target any) bool
	SetFor(name string, value any, lifetime time.Duration) error
}

// MemoOwners divides a store among owners. A table belongs to the first that opens it.
type MemoOwners struct {
	Store  MemoStore
	owners sync.Map // by a table's name
}

// OwnMemo is one owner's part of a store. It can only open tables.
type OwnMemo struct {
	all   *MemoOwners
	owner string
}

// Of returns an owner's part.
func (m *MemoOwners) Of(owner string) OwnMemo { return OwnMemo{m, owner} }

// MemoTable holds values of one type. K is a string, or a struct of strings.
type MemoTable[K comparable, V any] struct {
	store    MemoStore
	name     string
	lifetime time.Duration
}

// NewMemoTable opens a table whose entries are pruned a lifetime after they were last set.
// It panics if the table has another owner, which is a mistake in the program.
func NewMemoTable[K comparable, V any](memo OwnMemo, name string, lifetime time.Duration) MemoTable[K, V] {
	if owner, _ := memo.all.owners.LoadOrStore(name, memo.owner); owner != memo.owner {
		panic(fmt.Sprintf("%s opens the memo table %q, which belongs to %s", memo.owner, name, owner))
	}
	return MemoTable[K, V]{memo.all.Store, name, model.Kept(lifetime)}
}

// Get returns the value under a key, or the zero value.
func (t MemoTable[K, V]) Get(key K) (value V, found bool) {
	found = t.store.Get(t.nameOf(key), &value)
	return value, found
}

// Set remembers a value.
func (t MemoTable[K, V]) Set(key K, value V) error {
	return t.store.SetFor(t.nameOf(key), value, t.lifetime)
}

// nameOf joins a key's fields with nothing between them, as stores of format 1 have it.
func (t MemoTable[K, V]) nameOf(key K) string {
	fields := reflect.ValueOf(key)
	if fields.Kind() == reflect.String {
		return t.name + " " + fields.String()
	}
	parts := make([]string, fields.NumField())
	for i := range parts {
		parts[i] = fields.Field(i).String()
	}
	return strings.TrimSpace(t.name + " " + strings.Join(parts, ""))
}
