package index

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentsync/internal/model"
)

// Query is a search of prompts and replies. A zero filter selects all.
type Query struct {
	Text         string
	Roots        []string
	Agent        string
	Since, Until time.Time
	Edited       []string // absolute paths, of which the session must have edited one
	Limit        int
	OnePerRef    bool // only each session's best round
}

// Hit is a round that has every term of a query.
type Hit struct {
	Session Session
	Round   int
	Time    time.Time // when the round began; zero if the store does not say
	Snippet string
}

// ErrNoWords is for a query that nothing could match.
var ErrNoWords = errors.New("only letters, digits and emoji are searched, and the query has none")

const (
	// ranked is how many matches are scored, those of the latest sessions, as scoring costs far more than matching.
	ranked = 1000
	// everywhere is so many matches that a score says little, and takes two more passes over them all.
	everywhere = 30_000
)

// span is the rounds of a thread that pass a query's filters.
type span struct{ age, first, last int }

// Search returns the best hits, and how many there are in all. If no round has
// the query's words, it tries them as the beginnings of words.
func (x *Index) Search(ctx context.Context, query Query) (hits []Hit, total int, err error) {
	if matchExpression(query.Text, "") == "" {
		return nil, 0, ErrNoWords
	}
	tx, err := x.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = tx.Rollback() }()
	spans, err := spansOf(ctx, tx, query)
	var keys []roundKey
	for _, suffix := range []string{"", "*"} {
		if err == nil && len(keys) == 0 {
			keys, err = matches(ctx, tx, matchExpression(query.Text, suffix), spans, max(ranked, query.Limit))
		}
	}
	if err != nil {
		return nil, 0, err
	}
	if query.OnePerRef {
		keys = model.UniqueBy(keys, roundKey.thread)
	}
	for _, key := range keys[:min(len(keys), query.Limit)] {
		hit, err := hitAt(ctx, tx, key, query.Text)
		if err != nil {
			return nil, 0, err
		}
		hits = append(hits, hit)
	}
	return hits, len(keys), nil
}

// spansOf applies the filters, and returns what passes by thread.
func spansOf(ctx context.Context, tx *sql.Tx, query Query) (map[int64]span, error) {
	where, args := Filter{Roots: query.Roots, Agent: query.Agent, Since: query.Since}.where()
	if query.Edited != nil {
		where += " AND ref IN (SELECT ref FROM " + threadEntries + " WHERE chosen AND kind = 'edit' AND text IN (SELECT value FROM json_each(?)))"
		args = append(args, toJSON(query.Edited))
	}
	first, last := "0", strconv.Itoa(lastRound)
	roundAt := func(comparison string, moment time.Time, order string) string {
		return "(SELECT max(round, 1) FROM entries WHERE thread = threads.id AND iif(time = 0, updated, time) " + comparison +
			strconv.FormatInt(moment.UnixMilli(), 10) + " ORDER BY n " + order + " LIMIT 1)"
	}
	if !query.Since.IsZero() {
		first = "coalesce(" + roundAt(">=", query.Since, "ASC") + ", " + last + ")"
	}
	if !query.Until.IsZero() {
		last = "coalesce(" + roundAt("<", query.Until, "DESC") + ", -1)"
	}
	spans := map[int64]span{}
	_, err := collect(ctx, tx, func(rows *sql.Rows, _ *struct{}) error {
		var thread int64
		passed := span{age: len(spans)}
		err := rows.Scan(&thread, &passed.first, &passed.last)
		spans[thread] = passed
		return err
	}, "SELECT threads.id, "+first+", "+last+" FROM sessions JOIN threads USING (ref) WHERE chosen AND subagent = '' AND "+where+" ORDER BY updated DESC", args...)
	return spans, err
}

// matches returns the rounds within spans that match: the latest few by their
// score, then the others by age.
func matches(ctx context.Context, tx *sql.Tx, expression string, spans map[int64]span, scored int) ([]roundKey, error) {
	var joined string // one value costs much less than a row for each match
	if err := tx.QueryRowContext(ctx, "SELECT coalesce(group_concat(rowid, ' '), '') FROM words WHERE words MATCH ?", expression).
		Scan(&joined); err != nil {
		return nil, err
	}
	byAge := make([][]roundKey, len(spans))
	thread, s, passes := int64(0), span{}, false
	for field := range strings.SplitSeq(joined, " ") {
		number, _ := strconv.ParseInt(field, 10, 64)
		key := roundKey(number)
		if key.thread() != thread { // they come in order
			thread = key.thread()
			s, passes = spans[thread]
		}
		if passes && s.first <= key.round() && key.round() <= s.last {
			byAge[s.age] = append(byAge[s.age], key)
		}
	}
	for _, keys := range byAge {
		slices.Reverse(keys)
	}
	keys := slices.Concat(byAge...)
	if len(keys) > everywhere {
		return keys, nil
	}
	return keys, rank(ctx, tx, expression, keys[:min(len(keys), scored)])
}

// rank sorts keys by BM25, in which a prompt counts twice as much as a reply.
func rank(ctx context.Context, tx *sql.Tx, expression string, keys []roundKey) error {
	if len(keys) < 2 {
		return nil
	}
	scores := map[roundKey]float64{}
	_, err := collect(ctx, tx, func(rows *sql.Rows, key *roundKey) error {
		var score float64
		err := rows.Scan(key, &score)
		scores[*key] = score
		return err
	}, "SELECT rowid, bm25(words, 2, 1) FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ? AND +rowid IN (SELECT value FROM json_each(?))",
		expression, int64(slices.Min(keys)), int64(slices.Max(keys)), toJSON(keys))
	slices.SortStableFunc(keys, func(a, b roundKey) int { return cmp.Compare(scores[a], scores[b]) })
	return err
}

func hitAt(ctx context.Context, tx *sql.Tx, key roundKey, query string) (Hit, error) {
	hit := Hit{Round: key.round()}
	err := tx.QueryRowContext(ctx, "SELECT sessions.data FROM threads JOIN sessions USING (ref) WHERE threads.id = ?", key.thread()).
		Scan(jsonColumn{&hit.Session})
	if err != nil {
		return hit, err
	}
	var began sql.NullInt64
	err = tx.QueryRowContext(ctx, `SELECT min(time) FROM entries INDEXED BY talk_by_round
		WHERE thread = ? AND round = ? AND kind IN ('prompt', 'reply') AND time > 0`, key.thread(), key.round()).Scan(&began)
	if err != nil {
		return hit, err
	}
	if began.Valid {
		hit.Time = time.UnixMilli(began.Int64).UTC()
	}
	talks, _, err := talkOf(ctx, tx, key.thread(), key.round(), 1)
	if len(talks) > 0 {
		hit.Snippet = snippet(talks[0], query)
	}
	return hit, err
}
