package self

import (
	"os"
	"slices"
	"strings"
	"time"
)

const (
	sharingFile = "unanswered-share"
	// sharingWindow covers the time from a hook to the command that it announces.
	sharingWindow = 30 * time.Second
)

// NoteMissedSharing leaves a mark if a hook may announce a command that shares, until answered is called.
// It serves the editors whose agents use a terminal that looks like the person's: if their hook is
// late, the mark is all that tells the command who runs it.
func NoteMissedSharing(home Home, payload []byte) (answered func()) {
	if !mayShare(string(payload)) {
		return func() {}
	}
	// There is nobody to tell of a failure.
	_ = os.MkdirAll(home.State, 0o700)
	_ = os.WriteFile(home.File(sharingFile), []byte("\n"), 0o600)
	return func() { _ = os.Remove(home.File(sharingFile)) }
}

// SharingUnanswered returns for how much longer such a mark counts.
func SharingUnanswered(home Home) time.Duration {
	mark, err := os.Stat(home.File(sharingFile))
	if err != nil {
		return 0
	}
	return max(sharingWindow-time.Since(mark.ModTime()).Abs(), 0)
}

// mayShare errs towards yes, since the shell parser is not yet initialised when a hook runs.
func mayShare(payload string) bool {
	_, rest, named := strings.Cut(payload, "agentsync")
	return named && slices.ContainsFunc([]string{" share", " join", " link", " invite"}, func(command string) bool {
		return strings.Contains(rest, command)
	})
}
