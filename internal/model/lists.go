package model

import (
	"slices"
	"time"
)

// Intersects reports whether two short lists have an item in common.
func Intersects[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

// Union appends to list those of items that it lacks.
func Union[T comparable](list []T, items ...T) []T {
	const few = 32 // a search is quicker than a set
	if len(items) <= few {
		for _, item := range items {
			if !slices.Contains(list, item) {
				list = append(list, item)
			}
		}
		return list
	}
	has := Set(list)
	for _, item := range items {
		if !has[item] {
			list, has[item] = append(list, item), true
		}
	}
	return list
}

// Filter returns the items that pass a test, in a new list that is never nil.
func Filter[T any](list []T, test func(T) bool) []T {
	passed := []T{}
	for _, item := range list {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// Map returns what convert makes of each item. It returns nil for an empty list.
func Map[T, U any](list []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(list))
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

// Find returns the first item that passes a test.
func Find[T any](list []T, test func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(list, test); i >= 0 {
		return list[i], true
	}
	return item, false
}

// Extract is Find, and also removes the item from the list.
func Extract[S ~[]T, T any](list *S, test func(T) bool) (item T, found bool) {
	i := slices.IndexFunc(*list, test)
	if i >= 0 {
		item = (*list)[i]
		*list = slices.Delete(*list, i, i+1)
	}
	return item, i >= 0
}

// UniqueBy keeps the first item with each key. It changes the list in place, as slices.DeleteFunc does.
func UniqueBy[T any, K comparable](list []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(list, func(item T) bool {
		k := key(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// Set returns the items as the keys of a map.
func Set[T comparable](list []T) map[T]bool {
	has := make(map[T]bool, len(list))
	for _, item := range list {
		has[item] = true
	}
	return has
}

// SetOf returns the items' keys as those of a map.
func SetOf[T any, K comparable](list []T, key func(T) K) map[K]bool { return Set(Map(list, key)) }

// KeyBy returns the items by their keys. Of two with one key, it keeps the later.
func KeyBy[T any, K comparable](list []T, key func(T) K) map[K]T {
	byKey := make(map[K]T, len(list))
	for _, item := range list {
		byKey[key(item)] = item
	}
	return byKey
}

// GroupBy returns the items that have each key, in their order.
func GroupBy[T any, K comparable](list []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range list {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}

// FilterMap returns what convert makes of the items that it accepts, or nil if it accepts none.
func FilterMap[T, U any](list []T, convert func(T) (U, bool)) (converted []U) {
	for _, item := range list {
		if result, accepted := convert(item); accepted {
			converted = append(converted, result)
		}
	}
	return converted
}

// Later returns b if it is after a, and otherwise a.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
