package recorded_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"agentsync/adapters/internal/recorded"
	"agentsync/internal/model"
)

func TestWhenALimitResets(t *testing.T) {
	at := time.Date(2026, 12, 30, 15, 0, 0, 0, time.UTC)
	for message, want := range map[string]time.Time{
		"You've hit your limit · resets 5pm (Europe/Berlin)":                at.Add(time.Hour),
		"You've hit your session limit · resets 12:30am (UTC)":              at.Add(9*time.Hour + 30*time.Minute),
		"You've hit your weekly limit · resets Jan 2, 3pm (UTC)":            at.AddDate(0, 0, 3),
		"You’ve hit your usage limit. Try again at Dec 31st, 2026 3:24 AM.": time.Date(2026, 12, 31, 3, 24, 0, 0, time.Local),
		"Claude AI usage limit reached|1798650000":                          time.Unix(1798650000, 0),
		"You have exhausted your capacity. It will reset after 2h5m":        at.Add(125 * time.Minute),
		"Credit balance is too low":                                         {},
	} {
		if got := recorded.Failure(message, at, false); got.Kind != model.StopUsageLimit || !got.Resets.Equal(want) {
			t.Errorf("%q: got %v, want %v", message, got, want)
		}
	}
	for _, message := range []string{"API Error: 500", "Context limit reached", "You have exceeded the output token limit"} {
		if got := recorded.Failure(message, at, false); got.Kind != model.StopError {
			t.Errorf("%q: got %v", message, got)
		}
	}
}
