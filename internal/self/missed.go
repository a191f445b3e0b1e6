package self

import (
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	// missedWindow is how long a miss is counted.
	missedWindow = time.Hour

	missedFile    = "missed-hooks"
	maxMissedSize = 1 << 20
)

// NoteMissed records a miss now. There is nobody to tell if that fails.
func NoteMissed(home Home) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	info, err := os.Stat(home.File(missedFile))
	if err == nil && (time.Since(info.ModTime()) > missedWindow || info.Size() > maxMissedSize) {
		flags |= os.O_TRUNC
	}
	if log, err := os.OpenFile(home.File(missedFile), flags, 0o600); err == nil {
		_, _ = log.WriteString(strconv.FormatInt(time.Now().Unix(), 10) + "\n")
		_ = log.Close()
	}
}

// CountMissed returns the misses within missedWindow.
func CountMissed(home Home) (count int) {
	log, _ := os.ReadFile(home.File(missedFile)) // there is none before the first
	for line := range strings.FieldsSeq(string(log)) {
		seconds, err := strconv.ParseInt(line, 10, 64)
		if err == nil && time.Since(time.Unix(seconds, 0)) < missedWindow {
			count++
		}
	}
	return count
}
