package cursor

import (
	"cmp"
	"time"

	"agentsync/internal/model"
)

// disown leaves out the bubbles that a duplicated chat copied. Cursor records no parent, but copies
// keep their times, which are before the chat's own. If no other chat holds them, they stay.
func (e *editor) disown(id string, talk *conversation, thread *model.Thread) error {
	const slack = time.Second // a first prompt is stamped as its chat is made
	var copied int
	var prompt bubble
	for i, h := range talk.headers {
		if !h.byUser {
			continue
		}
		fields, err := talk.load(i)
		if at := timeOf(fields); err != nil || at.IsZero() || !at.Before(thread.Started.Add(-slack)) {
			break
		}
		prompt, copied = fields, i+1
	}
	if copied == 0 {
		return nil
	}
	// The author is the chat that was begun before the prompt and has it at the same place, under any id.
	parent, err := e.Text(`SELECT substr(chat.key, length('composerData:') + 1) FROM cursorDiskKV chat
		WHERE chat.key >= 'composerData:' AND chat.key < 'composerData;' AND chat.key != 'composerData:' || ?1
		AND CASE WHEN json_valid(CAST(chat.value AS TEXT)) THEN CAST(chat.value AS TEXT) ->> 'createdAt' <= ?2 AND EXISTS (
			SELECT 1 FROM cursorDiskKV WHERE key = 'bubbleId:' || substr(chat.key, length('composerData:') + 1) || ':' ||
				(CAST(chat.value AS TEXT) ->> ('$.fullConversationHeadersOnly[' || ?3 || '].bubbleId'))
			AND instr(CAST(value AS TEXT), ?4)) END
		LIMIT 1`, id, timeOf(prompt).Add(slack).UnixMilli(), copied-1, timeAsStored(prompt))
	if err != nil || parent == "" {
		return err
	}
	for copied < len(talk.headers) && !talk.headers[copied].byUser {
		copied++
	}
	talk.copied, thread.ForkedFrom = copied, parent
	return nil
}

func timeAsStored(fields bubble) string {
	return cmp.Or(fields["createdAt"].Str, fields["timingInfo"].Get("clientRpcSendTime").Raw)
}
