package index

import (
	"fmt"
	"io/fs"
	"time"
)

// clockTick is within how long two writes can leave a file the same time.
const clockTick = 20 * time.Millisecond

// fileSet sums up the files of a source. A scan holds one for each source, so it is small.
type fileSet struct {
	files    []string
	size     int64
	modified int64 // the latest of their times, in Unix nanoseconds
	sum      int64 // of their times and modes
	fresh    bool  // a further write might change none of this
}

func (s *fileSet) add(path string, info fs.FileInfo) {
	modified := info.ModTime()
	s.files = append(s.files, path)
	s.size += info.Size()
	s.modified = max(s.modified, modified.UnixNano())
	s.sum += modified.UnixNano() + int64(info.Mode())
	s.fresh = s.fresh || time.Since(modified).Abs() < clockTick
}

// stamp changes whenever the files do. It is "" while that cannot be promised.
func (s *fileSet) stamp() string {
	if s.fresh {
		return ""
	}
	return fmt.Sprint(len(s.files), s.size, s.sum)
}
