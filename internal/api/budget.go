package api

import (
	"fmt"
	"strconv"
	"strings"
)

// Budget is the most tokens that a brief may take.
type Budget int

// The named budgets.
const (
	Full     Budget = 0 // no limit
	Tiny     Budget = 400
	Small    Budget = 1000
	Standard Budget = 2500
	Large    Budget = 8000
)

// AutoBudget is the name of the budget that BudgetForContext works out.
const AutoBudget = "auto"

// ParseBudget takes a name or a number. Auto gives Standard, which applies
// when the receiver's context is unknown.
func ParseBudget(typed string) (Budget, error) {
	named := map[string]Budget{"": Standard, AutoBudget: Standard, "tiny": Tiny, "small": Small, "standard": Standard, "large": Large, "full": Full}
	if budget, known := named[strings.TrimSpace(typed)]; known {
		return budget, nil
	}
	if tokens, err := strconv.ParseInt(strings.TrimSpace(typed), 10, 32); err == nil && tokens > 0 {
		return Budget(tokens), nil
	}
	return 0, fmt.Errorf("unknown budget %q: use tiny, small, standard, large, full, auto or a number of tokens above 0", typed)
}

// BudgetForContext gives a brief a twentieth of what is left of a context window.
func BudgetForContext(used, window int) Budget { return min(max(Budget(window-used)/20, Tiny), Large) }

// Rounds is how many of a session's latest rounds the budget could show; 0 for all.
func (b Budget) Rounds() int {
	if b == Full {
		return 0
	}
	return int(max(b, Large)) / 100
}
