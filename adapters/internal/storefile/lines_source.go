package storefile

import (
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zstd"

	"agentsync/internal/readonly"
)

// mark says how far a file was read, and lets the file be recognised.
type mark struct {
	Offset  int64  `json:"offset"` // in the content, after decompression
	Size    int64  `json:"size"`   // of the file on disk
	Hash    uint32 `json:"hash"`
	Sum     uint32 `json:"sum"`     // of all the content before Offset
	Written int64  `json:"written"` // the file's time
}

// source is an open file, up to the size that it had when it was opened.
type source struct {
	file       readonly.File
	size       int64
	written    int64
	compressed bool
}

// continues reports whether the file still starts with what was read of it.
func (s source) continues(m mark) bool {
	if m.Offset < 0 || s.size < m.Size || s.compressed && s.size != m.Size {
		return false
	}
	hash, err := s.fingerprint(m.Offset)
	if err != nil || hash != m.Hash {
		return false
	}
	// Only a file that was written to without growing is worth reading whole, as when a secret was blanked out.
	return s.size > m.Size || s.written == m.Written || s.compressed || s.hasSum(m)
}

func (s source) hasSum(m mark) bool {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, io.NewSectionReader(s.file, 0, m.Offset))
	return err == nil && sum.Sum32() == m.Sum
}

// fingerprint hashes both ends of the content before offset. Inode numbers
// would not do: they are reused, and a rewrite in place keeps them.
func (s source) fingerprint(offset int64) (uint32, error) {
	const window = 4 << 10
	if s.compressed {
		offset = s.size
	}
	sample := make([]byte, min(window, offset))
	var hash uint32
	for _, start := range []int64{0, offset - int64(len(sample))} {
		if _, err := s.file.ReadAt(sample, start); err != nil {
			return 0, err
		}
		hash = crc32.Update(hash, crc32.IEEETable, sample)
	}
	return hash, nil
}

// from returns the content after offset.
func (s source) from(offset int64) (io.ReadCloser, error) {
	if !s.compressed {
		return io.NopCloser(io.NewSectionReader(s.file, offset, s.size-offset)), nil
	}
	decoder, err := zstd.NewReader(io.NewSectionReader(s.file, 0, s.size), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, decoder, offset); err != nil {
		decoder.Close()
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}
