package readonly

import (
	"io"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	minCachedLog  = 1 << 20 // bytes; a smaller log is scanned in a millisecond
	maxCachedLogs = 16
)

// indexes remembers large logs by path, so that each read checksums only the
// frames that are new. Committed frames do not change within a generation.
var indexes, _ = lru.New[string, walIndex](maxCachedLogs)

// indexWAL indexes the log at path. A log with no valid header gives the zero index.
func indexWAL(path string, log io.ReaderAt) (walIndex, error) {
	header, err := readWALHeader(log)
	if err != nil || header == (walHeader{}) {
		return walIndex{}, err
	}
	index, _ := indexes.Get(path)
	if index.header != header || !index.describes(log) {
		index = emptyIndex(header)
	}
	index, err = index.caughtUp(log)
	if err == nil && index.end >= minCachedLog {
		indexes.Add(path, index)
	}
	return index, err
}
