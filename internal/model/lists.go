package model

import "slices"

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
	has := make(map[T]bool, len(list)+len(items))
	for _, item := range list {
		has[item] = true
	}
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
