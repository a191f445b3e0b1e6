package recorded

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"agentsync/internal/model"
)

var (
	limitWords = regexp.MustCompile(`(?i)(hit|reached|exceeded|exhausted) (your|the) [\w' -]{0,30}(limit|quota|capacity)` +
		`|limit (has been )?reached|quota exceeded|out of (extra usage|credits)|credit balance is too low`)
	otherLimit = regexp.MustCompile(`(?i)(context|token|length|size) limit|not your usage limit`)
	resetClock = regexp.MustCompile(`(?i)(?:resets?|try again)(?: at| on)? ` +
		`(?:([a-z]{3})[a-z]* (\d{1,2})(?:st|nd|rd|th)?,?(?: \d{4})?(?: at)? )?(\d{1,2})(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?`)
	resetEpoch = regexp.MustCompile(`\|(\d{10})$`)
	resetAfter = regexp.MustCompile(`reset after ((?:\d+[hms])+)`)
)

// Failure reads the error with which a model's service ended a turn at a given time.
// The store may know that it is a usage limit; otherwise the message tells.
func Failure(message string, at time.Time, isLimit bool) *model.Stop {
	if !isLimit && !limitWords.MatchString(message) || otherLimit.MatchString(message) {
		return &model.Stop{Kind: model.StopError}
	}
	return &model.Stop{Kind: model.StopUsageLimit, Resets: resetTime(message, at)}
}

// resetTime reads "resets 5pm (Europe/Berlin)" and the like, as the first such moment after at.
func resetTime(message string, at time.Time) time.Time {
	if match := resetEpoch.FindStringSubmatch(message); match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64)
		return time.Unix(seconds, 0).UTC()
	}
	if at.IsZero() {
		return time.Time{}
	}
	if match := resetAfter.FindStringSubmatch(message); match != nil {
		wait, _ := time.ParseDuration(match[1])
		return at.Add(wait)
	}
	match := resetClock.FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	zone, err := time.LoadLocation(match[6])
	if err != nil || match[6] == "" {
		zone = time.Local // the agent wrote this machine's time
	}
	hour, _ := strconv.Atoi(match[3])
	minute, _ := strconv.Atoi(match[4]) // 0 if absent
	hour %= 12
	if strings.EqualFold(match[5], "pm") {
		hour += 12
	}
	year, month, day := at.In(zone).Date()
	yearsOn, daysOn := 0, 1
	if date, err := time.Parse("Jan 2", match[1]+" "+match[2]); err == nil {
		month, day, yearsOn, daysOn = date.Month(), date.Day(), 1, 0
	}
	resets := time.Date(year, month, day, hour, minute, 0, 0, zone)
	if resets.Before(at.Truncate(time.Minute)) {
		resets = resets.AddDate(yearsOn, 0, daysOn)
	}
	return resets.UTC()
}
