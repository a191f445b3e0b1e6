package sessions

import (
	"fmt"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

const (
	maxRow      = 999
	shellsKnown = 256
)

// rowNumbers remember each caller's last listing, so that a row's number is a ref.
type rowNumbers struct {
	byCaller kv.MemoTable[string, []string]
	byShell  *lru.Cache[int, []string] // for people: by the process that ran the command
}

func newRowNumbers(memo kv.OwnMemo) rowNumbers {
	byShell, _ := lru.New[int, []string](shellsKnown)
	return rowNumbers{byCaller: kv.NewMemoTable[string, []string](memo, "rows", model.Recent), byShell: byShell}
}

func shellOf(c *service.Call) (pid int, known bool) {
	if c.Caller != "" || len(c.Request.Ancestors) == 0 {
		return 0, false
	}
	return c.Request.Ancestors[0], true
}

func (r *rowNumbers) remember(c *service.Call, listed []model.Session) error {
	refs := model.NonNil(model.Map(listed[:min(len(listed), maxRow)], func(m model.Session) string { return m.Ref }))
	if shell, known := shellOf(c); known {
		r.byShell.Add(shell, refs)
	}
	return r.byCaller.Set(c.Caller, refs)
}

// resolve turns "#3" or "3" into the ref of that row, and leaves anything else as it is.
func (r *rowNumbers) resolve(c *service.Call, typed string) (string, error) {
	digits, marked := strings.CutPrefix(typed, "#")
	row, err := strconv.Atoi(digits)
	if !marked && (err != nil || len(digits) > 3 || digits[0] == '0') {
		return typed, nil
	}
	refs := r.last(c)
	if row < 1 || row > len(refs) {
		return "", fmt.Errorf("no row %s: your last listing had %s; `agentsync list` makes one", digits, text.Count(len(refs), "row"))
	}
	return refs[row-1], nil
}

func (r *rowNumbers) last(c *service.Call) []string {
	if shell, known := shellOf(c); known {
		if refs, listed := r.byShell.Get(shell); listed {
			return refs
		}
	}
	refs, _ := r.byCaller.Get(c.Caller)
	return refs
}
