package git

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
)

// LFSPointer is the text that git stores in the place of a file in Git LFS.
type LFSPointer string

// AsLFSPointer reports whether a blob's content is a pointer.
func AsLFSPointer(blob string) (LFSPointer, bool) {
	return LFSPointer(blob), strings.HasPrefix(blob, "version https://git-lfs")
}

// Names reports whether the pointer stands for the present content of a file.
func (p LFSPointer) Names(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false, err
	}
	// With an extension the size is that of the extension's output.
	if !strings.Contains(string(p), fmt.Sprintf("\nsize %d\n", info.Size())) && !strings.Contains(string(p), "\next-") {
		return false, nil
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return false, err
	}
	return strings.Contains(string(p), fmt.Sprintf(" sha256:%x\n", sum.Sum(nil))), nil
}
