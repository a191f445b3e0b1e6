package safewrite

import (
	"os"
	"sync"
)

// LogLimit is the size at which the file becomes its own ".1" and starts again.
const LogLimit = 1 << 20

// LogFile is an io.WriteCloser that is safe for concurrent use.
type LogFile struct {
	path string

	fileMu sync.Mutex
	file   *os.File
	size   int64
}

// OpenLog appends to the log at path.
func OpenLog(path string) (*LogFile, error) {
	f := &LogFile{path: path}
	return f, f.open()
}

func (f *LogFile) open() (err error) {
	if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return err
	}
	info, err := f.file.Stat()
	if err == nil {
		f.size = info.Size()
	}
	return err
}

func (f *LogFile) Write(line []byte) (int, error) {
	f.fileMu.Lock()
	defer f.fileMu.Unlock()
	if f.size+int64(len(line)) > LogLimit {
		_ = f.file.Close() // Windows cannot rename an open file
		_ = os.Rename(f.path, f.path+".1")
		if err := f.open(); err != nil {
			return 0, err
		}
	}
	n, err := f.file.Write(line)
	f.size += int64(n)
	return n, err
}

// Close closes the file.
func (f *LogFile) Close() error {
	f.fileMu.Lock()
	defer f.fileMu.Unlock()
	return f.file.Close()
}
