package index

import (
	"context"
	"time"

	"agentsync/internal/model"
)

// Session is what the stores say of a session. The node adds its host,
// project and state.
type Session struct {
	model.Session
	// Roots are the work trees or folder that it worked in, its own first.
	Roots   []string `json:"roots"`
	Busy    bool     `json:"busy"` // a turn has begun and not ended
	Entries int      `json:"entries"`
	// Origin is the folder in which it began, if it has moved since.
	Origin string `json:"origin,omitempty"`
	// FolderSeen is true if its folder existed at any time that it was read.
	FolderSeen bool `json:"folder_seen,omitempty"`

	cwdKey string
}

// Filter selects sessions. A zero field selects all.
type Filter struct {
	Roots []string
	Agent string
	Since time.Time
	Limit int
}

// where is the filter as a condition on table sessions.
func (f Filter) where() (condition string, args []any) {
	condition = "1"
	if f.Roots != nil {
		condition += " AND ref IN (SELECT ref FROM roots WHERE root IN (SELECT value FROM json_each(?)))"
		args = append(args, toJSON(f.Roots))
	}
	if f.Agent != "" {
		condition, args = condition+" AND agent = ?", append(args, f.Agent)
	}
	if !f.Since.IsZero() {
		condition, args = condition+" AND updated >= ?", append(args, f.Since.UnixMilli())
	}
	return condition, args
}

// Sessions returns the sessions that match, latest first, and how many match in all.
func (x *Index) Sessions(ctx context.Context, filter Filter) (sessions []Session, total int, err error) {
	where, args := filter.where()
	where = " FROM sessions WHERE " + where
	if err := x.reads.scan(ctx, []any{&total}, "SELECT count(*)"+where, args...); err != nil {
		return nil, 0, err
	}
	if filter.Limit <= 0 {
		filter.Limit = -1
	}
	query := "SELECT data" + where + " ORDER BY updated DESC, ref LIMIT ?"
	sessions, err = collect(ctx, x.reads, scanJSON[Session], query, append(args, filter.Limit)...)
	return sessions, total, err
}

// Session returns the session with that full ref.
func (x *Index) Session(ctx context.Context, ref string) (Session, bool, error) {
	found, err := collect(ctx, x.reads, scanJSON[Session], "SELECT data FROM sessions WHERE ref = ?", ref)
	if len(found) == 0 {
		return Session{}, false, err
	}
	return found[0], true, err
}

// WithPrefix returns some of the sessions whose ref or id starts with prefix.
func (x *Index) WithPrefix(ctx context.Context, prefix string) ([]Session, error) {
	return collect(ctx, x.reads, scanJSON[Session], `SELECT data FROM sessions
		WHERE ref >= ?1 AND ref < ?2 OR id >= ?1 AND id < ?2 ORDER BY updated DESC LIMIT 200`, prefix, prefix+"\U0010FFFF")
}

// Roots lists every folder that a session worked in.
func (x *Index) Roots(ctx context.Context) ([]string, error) {
	return collect(ctx, x.reads, scanValue[string], "SELECT DISTINCT root FROM roots")
}
