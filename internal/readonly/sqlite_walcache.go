package readonly

import (
	"io"
	"sync"
)

const (
	minCachedLog  = 1 << 20 // bytes; a smaller log is scanned in a millisecond
	maxCachedLogs = 16
)

// indexes remembers large logs by path, so that each read checksums only the
// frames that are new. Committed frames do not change within a generation.
var indexes struct {
	sync.Mutex
	byPath map[string]walIndex
}

// indexWAL indexes the log at path. A log with no valid header gives the zero index.
func indexWAL(path string, log io.ReaderAt) (walIndex, error) {
	header, err := readWALHeader(log)
	if err != nil || header == (walHeader{}) {
		return walIndex{}, err
	}
	indexes.Lock()
	index := indexes.byPath[path]
	indexes.Unlock()
	if index.header != header || !index.describes(log) {
		index = emptyIndex(header)
	}
	index, err = index.caughtUp(log)
	if err == nil && index.end >= minCachedLog {
		rememberIndex(path, index)
	}
	return index, err
}

func rememberIndex(path string, index walIndex) {
	indexes.Lock()
	defer indexes.Unlock()
	if indexes.byPath == nil || len(indexes.byPath) > maxCachedLogs {
		indexes.byPath = map[string]walIndex{}
	}
	indexes.byPath[path] = index
}
