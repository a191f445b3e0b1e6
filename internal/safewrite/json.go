package safewrite

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
)

// ReadJSON decodes a file of agentsync's own state. If there is no such file, it leaves value as it is.
func ReadJSON(path string, value any) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(content, value)
}

// IsDamaged reports whether an error of ReadJSON is about the file's content, and not about reading it.
func IsDamaged(err error) bool {
	_, unread := errors.AsType[*fs.PathError](err)
	return err != nil && !unread
}

// WriteJSON replaces a file of agentsync's own state, which only the user may read.
func (g *Guard) WriteJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return g.WriteFile(path, content, 0o600)
}

// WriteIndented is WriteJSON for a file that a person may have to read or mend.
func (g *Guard) WriteIndented(path string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return g.WriteFile(path, content, 0o600)
}
