package self

import (
	"os"
	"slices"
	"strconv"
	"time"
)

const (
	// MissedWindow is how long a miss is counted.
	MissedWindow = time.Hour

	file    = "missed-hooks"
	maxSize = 1 << 20
)

// NoteMissed records a miss now. There is nobody to tell if that fails.
func NoteMissed(home Home) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(home.File(file)); err == nil && (time.Since(info.ModTime()) > MissedWindow || info.Size() > maxSize) {
		flags |= os.O_TRUNC
	}
	if log, err := os.OpenFile(home.File(file), flags, 0o600); err == nil {
		_, _ = log.WriteString(strconv.FormatInt(time.Now().Unix(), 10) + "\n")
		_ = log.Close()
	}
}

// CountMissed returns the misses within the Window.
func CountMissed(home Home) (count int) {
	log, _ := os.ReadFile(home.File(file)) // there is none before the first
	// Package bytes initialises too late for a hook.
	for end := slices.Index(log, '\n'); end >= 0; end = slices.Index(log, '\n') {
		line := log[:end]
		log = log[end+1:]
		if seconds, err := strconv.ParseInt(string(line), 10, 64); err == nil && time.Since(time.Unix(seconds, 0)) < MissedWindow {
			count++
		}
	}
	return count
}
