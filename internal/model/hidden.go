package model

import (
	"encoding/json"
	"regexp"
	"sync"

	"agentsync/internal/text"
)

// Hidden holds the hashes of texts that a caller must not be shown.
type Hidden map[string]bool

// Add takes some texts.
func (h Hidden) Add(texts ...string) {
	for _, one := range texts {
		if one != "" {
			h[text.Hash(one)] = true
		}
	}
}

// jsonString matches a string in compact JSON, with the colon that makes it a key.
var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`) })

// Mask replaces each value in some JSON that is a hidden text.
func (h Hidden) Mask(data []byte) []byte {
	if len(h) == 0 {
		return data
	}
	return jsonString().ReplaceAllFunc(data, func(token []byte) []byte {
		var value string
		if json.Unmarshal(token, &value) == nil && h[text.Hash(value)] {
			return []byte(`"[left out]"`)
		}
		return token
	})
}

// Masked returns a value without the hidden texts.
func Masked[T any](h Hidden, value T) (masked T, err error) {
	if len(h) == 0 {
		return value, nil
	}
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(h.Mask(data), &masked)
	}
	return masked, err
}
