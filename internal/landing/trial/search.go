package trial

import (
	"slices"

	"agentsync/internal/model"
)

// culprits narrows items that fail together to a few that do, none of which can
// be spared. No items at all must pass. It bisects for the item at which the
// failure begins, then among those before it: two of eight take at most seven tests.
func culprits[T any](items []T, fails func([]T) (bool, error)) ([]T, error) {
	var guilty []T
	for len(items) > 0 {
		// One often fails with a partner, so testing it alone is left to the bisection. Two seldom need a third.
		passing := 0
		if len(guilty) == 1 {
			passing = -1
		} else if len(guilty) > 1 {
			if enough, err := fails(guilty); enough || err != nil {
				return guilty, err
			}
		}
		failing := len(items)
		for failing-passing > 1 {
			middle := (passing + failing) / 2
			failed, err := fails(slices.Concat(items[:middle], guilty))
			switch {
			case err != nil:
				return nil, err
			case failed:
				failing = middle
			default:
				passing = middle
			}
		}
		if failing == 0 {
			break
		}
		guilty = slices.Insert(guilty, 0, items[failing-1])
		items = items[:failing-1]
	}
	return guilty, nil
}

// searchBudget bounds the sets that fewestToDrop looks at, to about a second. Past it the search turns greedy.
const searchBudget = 5_000_000

// fewestToDrop returns as few items as possible with at least one from each set:
// a minimum hitting set. Where it has the choice, it drops the higher numbers.
func fewestToDrop(sets [][]int) []int {
	budget := searchBudget
	return hit(sets, &budget)
}

func hit(sets [][]int, budget *int) (dropped []int) {
	*budget -= len(sets)
	for _, set := range sets {
		if len(set) == 1 && !slices.Contains(dropped, set[0]) {
			dropped = append(dropped, set[0])
		}
	}
	for _, group := range connected(without(sets, dropped...)) {
		item := busiest(group)
		best := append(hit(without(group, item), budget), item)
		if len(best) > 1 && *budget > 0 {
			if keeping := hit(sparing(group, item), budget); len(keeping) < len(best) {
				best = keeping
			}
		}
		dropped = append(dropped, best...)
	}
	return dropped
}

// without returns the sets that dropping some items leaves whole.
func without(sets [][]int, items ...int) [][]int {
	return slices.DeleteFunc(slices.Clone(sets), func(set []int) bool { return model.Intersects(set, items) })
}

// sparing returns the sets as they are once an item is sure to stay.
func sparing(sets [][]int, item int) [][]int {
	rest := slices.Clone(sets)
	for i, set := range rest {
		if at := slices.Index(set, item); at >= 0 {
			rest[i] = slices.Concat(set[:at], set[at+1:])
		}
	}
	return rest
}

// busiest returns the highest of the items that are in the most sets.
func busiest(sets [][]int) int {
	count, best := map[int]int{}, sets[0][0]
	for _, set := range sets {
		for _, item := range set {
			count[item]++
			if count[item] > count[best] || count[item] == count[best] && item > best {
				best = item
			}
		}
	}
	return best
}

// connected parts sets into groups that have no item in common, and so can be solved apart.
func connected(sets [][]int) (groups [][][]int) {
	parent := map[int]int{}
	root := func(item int) int {
		for {
			above, joined := parent[item]
			if !joined {
				return item
			}
			item = above
		}
	}
	for _, set := range sets {
		for _, item := range set[1:] {
			if a, b := root(set[0]), root(item); a != b {
				parent[b] = a
			}
		}
	}
	groupOf := map[int]int{}
	for _, set := range sets {
		i, known := groupOf[root(set[0])]
		if !known {
			i = len(groups)
			groupOf[root(set[0])] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], set)
	}
	return groups
}
