package storefile

import (
	"encoding/json"
	"hash/crc32"
	"math/bits"
	"slices"
	"time"

	"agentsync/internal/model"
)

// account is what the sink holds of one thread. The keys are short because a
// cursor has thousands of accounts.
type account struct {
	Session     string    `json:"id"`
	Subagent    string    `json:"sub,omitempty"`
	Parent      string    `json:"f,omitempty"` // the session that it was forked from
	Stamp       uint32    `json:"s"`
	Description uint32    `json:"d,omitempty"`
	Updated     int64     `json:"t,omitempty"` // Unix milliseconds
	Messages    int       `json:"n,omitempty"`
	Marks       []rowMark `json:"m,omitempty"` // ascending; the last covers all entries
	Settled     place     `json:"p,omitzero"`  // messages before it are loaded only if a stamp changes
	Behind      bool      `json:"b,omitempty"` // the store has more, whatever the stamp says
	Understood  bool      `json:"u,omitempty"`
}

func (a *account) id() model.ThreadID {
	return model.ThreadID{Session: a.Session, Subagent: a.Subagent}
}

func (a *account) count() int {
	if len(a.Marks) == 0 {
		return 0
	}
	return a.Marks[len(a.Marks)-1].count()
}

// condense keeps just enough to see that a thread has only grown.
func (a *account) condense() {
	if !a.Behind {
		a.Marks, a.Settled = a.Marks[max(len(a.Marks)-1, 0):], place{}
	}
}

// place is a point between two messages.
type place struct {
	Messages int     `json:"n"`
	Stamps   uint32  `json:"s"` // the checksum of their stamps
	Mark     rowMark `json:"m"`
}

// rowMark is a number of entries from the start of a thread, and their checksum.
type rowMark [2]uint32

func (m rowMark) count() int { return int(m[0]) }

// extend returns the mark after one more entry, and that entry's size.
func (m rowMark) extend(entry model.Entry) (rowMark, int) {
	at := entry.Time.UTC().String()
	entry.Time = time.Time{} // a year beyond 9999 is all that JSON would refuse
	encoded, _ := json.Marshal(entry)
	return rowMark{m[0] + 1, checksum(m[1], at, string(encoded))}, len(encoded)
}

// thin keeps every mark near the end, where stores change most, and ever fewer
// further back. A rewind then overshoots by at most an eighth of its length.
func thin(marks []rowMark) []rowMark {
	last := marks[len(marks)-1].count()
	return slices.DeleteFunc(marks, func(m rowMark) bool {
		spacing := max(1<<bits.Len(uint(last-m.count()))/16, 1)
		return m.count() == 0 || m.count()%spacing != 0
	})
}

// checksum continues sum over some texts.
func checksum(sum uint32, first string, rest ...string) uint32 {
	sum = crc32.Update(sum, crc32.IEEETable, append([]byte(first), 0))
	for _, text := range rest {
		sum = checksum(sum, text)
	}
	return sum
}
