package storefile

import (
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/readonly"
)

// WorkspaceChats returns the JSON that a window's database keeps under a key, if any.
func WorkspaceChats(ctx context.Context, database, key string) (gjson.Result, error) {
	value, err := readonly.ReadDB(ctx, database, func(db *readonly.DB) (string, error) {
		if tables, err := db.Tables(); err != nil || !tables["ItemTable"] {
			return "", err
		}
		return db.Text("SELECT value FROM ItemTable WHERE key = ?", key)
	})
	if err == nil && value != "" && !recorded.Valid(value) {
		err = errors.New("its list of chats is not valid JSON")
	}
	return gjson.Parse(value), err
}
