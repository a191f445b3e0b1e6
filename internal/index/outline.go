package index

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"agentsync/internal/model"
)

// A session's edits are summed from the index edit_facts, without reading them.
const outlineSchema = `
CREATE INDEX edit_facts ON entries (thread, text, shape, plus, minus, n, time, kind) WHERE kind = 'edit';
CREATE INDEX prompts_with_images ON entries (thread, n) WHERE kind = 'prompt' AND data IS NOT NULL;
` + landmarksSchema

const landmarksSchema = `
CREATE INDEX landmarks ON entries (thread, kind, n) WHERE kind IN ('plan', 'compaction');
`

// Outline is Rounds for a reader who wants only the latest ones, at a cost that
// hardly grows with the conversation. Of the unread rounds before them it gives
// the prompts that have images, answer a question or steer the work; the first
// prompt, with the sum of all their edits; and the last plan and compaction.
func (x *Index) Outline(ctx context.Context, ref string, latest int) (rounds []model.Round, unread int, err error) {
	// One snapshot, so that the parts agree while the session is being written.
	tx, err := x.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = tx.Rollback() }()
	scanCut := func(rows *sql.Rows, c *cut) error { return rows.Scan(&c.n, &c.millis, &c.round) }
	cuts, err := collect(ctx, tx, scanCut, "SELECT n, time, round FROM entries WHERE thread = "+mainThread+
		" AND kind = 'prompt' ORDER BY n DESC LIMIT 1 OFFSET ?2", ref, latest-1)
	if err != nil {
		return nil, 0, err
	} else if latest == 0 || len(cuts) == 0 || cuts[0].round == 1 {
		rounds, err = roundsFrom(ctx, tx, ref, cut{})
		return rounds, 0, err
	}
	from := cuts[0]
	prompts, err := collect(ctx, tx, scanEntry, `SELECT '', 0, round, kind, time, text, data FROM entries WHERE id IN (
		SELECT * FROM (SELECT id FROM entries WHERE thread = `+mainThread+` AND kind = 'prompt' AND n < ?2 ORDER BY n LIMIT 1)
		UNION SELECT id FROM entries INDEXED BY prompts_with_images WHERE thread = `+mainThread+` AND kind = 'prompt' AND data IS NOT NULL AND n < ?2
		) ORDER BY n`, ref, from.n)
	if err != nil {
		return nil, 0, err
	} else if len(prompts) == 0 { // the index has dropped the rounds before
		rounds, err = roundsFrom(ctx, tx, ref, cut{})
		return rounds, from.round - 1, err
	}
	rounds = model.Map(prompts, func(prompt Entry) model.Round { return newRound(prompt.round, prompt) })
	if rounds, err = withLandmarks(ctx, tx, ref, from, rounds); err != nil {
		return nil, 0, err
	}
	if rounds[0].Edits, err = editsBefore(ctx, tx, ref, from); err != nil {
		return nil, 0, err
	}
	recent, err := roundsFrom(ctx, tx, ref, from)
	return append(rounds, recent...), from.round - 1, err
}

const mainThread = "(SELECT id FROM threads WHERE ref = ?1 AND chosen AND subagent = '')"

// withLandmarks adds to the unread rounds the last plan and the last compaction among them.
func withLandmarks(ctx context.Context, db querier, ref string, from cut, rounds []model.Round) ([]model.Round, error) {
	landmarks, err := collect(ctx, db, scanEntry, `SELECT '', 0, max(round, 1), kind, time, text, data FROM entries WHERE id IN (
		SELECT max(id) FROM entries INDEXED BY landmarks
		WHERE thread = `+mainThread+` AND kind IN ('plan', 'compaction') AND n < ?2 GROUP BY kind)`, ref, from.n)
	for _, landmark := range landmarks {
		at, found := slices.BinarySearchFunc(rounds, landmark.round, func(r model.Round, n int) int {
			return cmp.Compare(r.Number, n)
		})
		if !found {
			rounds = slices.Insert(rounds, at, newRound(landmark.round, Entry{Time: landmark.Time}))
		}
		addToRound(&rounds[at], landmark)
	}
	return rounds, err
}

// cut is the prompt at which a reader starts. Subagents' entries are placed by time.
type cut struct {
	n, round int
	millis   int64
}

// editsBefore sums like edits, and orders the sums by the last of each.
func editsBefore(ctx context.Context, db querier, ref string, from cut) ([]model.RoundEdit, error) {
	type thread struct {
		id       int64
		subagent bool
	}
	type sum struct {
		model.RoundEdit
		millis, n int64
	}
	threads, err := collect(ctx, db, func(rows *sql.Rows, t *thread) error { return rows.Scan(&t.id, &t.subagent) },
		"SELECT id, subagent != '' FROM threads WHERE ref = ? AND chosen", ref)
	var sums []sum
	for i := 0; err == nil && i < len(threads); i++ {
		var more []sum
		more, err = collect(ctx, db, func(rows *sql.Rows, s *sum) error {
			return rows.Scan(jsonColumn{&s.RoundEdit}, &s.Path, &s.Added, &s.Removed, &s.millis, &s.n)
		}, `SELECT shape, text, sum(plus), sum(minus), max(time), max(n)
			FROM entries INDEXED BY edit_facts WHERE thread = ?1 AND kind = 'edit' AND iif(?2, time != 0 AND time < ?3, n < ?4)
			GROUP BY text, shape`, threads[i].id, threads[i].subagent, from.millis, from.n)
		sums = append(sums, more...)
	}
	slices.SortFunc(sums, func(a, b sum) int { return cmp.Or(cmp.Compare(a.millis, b.millis), cmp.Compare(a.n, b.n)) })
	return model.NonNil(model.Map(sums, func(s sum) model.RoundEdit { return s.RoundEdit })), err
}
