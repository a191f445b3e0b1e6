package api

import (
	"time"

	"agentsync/internal/model"
)

// BriefFile is the sum of the changes to one file.
type BriefFile struct {
	model.RoundEdit
	Uncommitted bool `json:"uncommitted,omitempty"`
}

// BriefCommit is a commit made while a session ran.
type BriefCommit struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"` // empty for one that is only on another host
}
