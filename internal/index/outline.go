package index

import (
	"context"

	"agentsync/internal/model"
)

// Outline is Rounds for a reader who wants the words of only the latest ones,
// at a cost that hardly grows with the conversation. The unread rounds before
// them keep their times, images and edits, and the first keeps its prompt.
func (x *Index) Outline(ctx context.Context, ref string, latest int) (rounds []model.Round, unread int, err error) {
	session, _, err := x.Session(ctx, ref)
	if unread = session.Rounds - latest; err != nil {
		return nil, 0, err
	} else if latest == 0 || unread <= 0 {
		rounds, err = x.Rounds(ctx, ref)
		return rounds, 0, err
	}
	entries, err := collect(ctx, x.db, scanEntry, `SELECT '', subagent != '', round, kind, time,
			iif(kind = 'edit' OR round BETWEEN 2 AND ?2, '', text), json_remove(entries.data, '$.edit.added', '$.edit.removed')
		FROM `+threadEntries+` WHERE ref = ?1 AND chosen AND (kind = 'edit' OR iif(subagent = '',
			kind = 'prompt' OR round > ?2 AND kind IN ('reply', 'command'), kind = 'command'))
		ORDER BY subagent, n`, ref, unread)
	rounds = assemble(entries)
	return rounds, min(unread, len(rounds)), err
}
