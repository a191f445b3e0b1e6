package readonly

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
)

// The layout is that of https://sqlite.org/fileformat2.html#walformat.
const (
	walHeaderSize   = 32
	frameHeaderSize = 24
	walMagic        = 0x377f0682 // the low bit is set for big-endian checksums
	minPageSize     = 512
	maxPageSize     = 65536
)

// walHeader names one generation of a log: its salts change whenever the log
// starts over. The zero value stands for a log that is absent, empty or invalid.
type walHeader [walHeaderSize]byte

func readWALHeader(log io.ReaderAt) (walHeader, error) {
	var h walHeader
	if _, err := log.ReadAt(h[:], 0); err != nil {
		return walHeader{}, unlessEOF(err)
	}
	size := h.pageSize()
	if binary.BigEndian.Uint32(h[:])&^1 != walMagic ||
		size < minPageSize || size > maxPageSize || size&(size-1) != 0 ||
		h.extend(checksum{}, h[:24]) != storedChecksum(h[24:]) {
		return walHeader{}, nil
	}
	return h, nil
}

func (h *walHeader) pageSize() int64 { return int64(binary.BigEndian.Uint32(h[8:])) }

// checksum runs through the header and every frame in turn.
type checksum [2]uint32

func storedChecksum(b []byte) checksum {
	return checksum{binary.BigEndian.Uint32(b), binary.BigEndian.Uint32(b[4:])}
}

func (h *walHeader) extend(sum checksum, data []byte) checksum {
	a, b := sum[0], sum[1]
	bigEndian := h[3]&1 == 1
	for ; len(data) >= 8; data = data[8:] {
		x, y := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if bigEndian {
			x, y = binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])
		}
		a += x + b
		b += y + a
	}
	return checksum{a, b}
}

// walIndex says where the committed pages of a log are. It is never changed
// once made, so readers may share it.
type walIndex struct {
	header    walHeader
	offsets   map[uint32]int64 // by page number, of the page's latest content
	pageCount uint32           // the database's size after the last commit; 0 if none
	end       int64            // of the last commit frame
	sum       checksum         // at end
}

func emptyIndex(h walHeader) walIndex {
	return walIndex{header: h, end: walHeaderSize, sum: storedChecksum(h[24:])}
}

// after indexes only the commits that follow those of x.
func (x walIndex) after(log io.ReaderAt) (walIndex, error) {
	next := x
	next.offsets = map[uint32]int64{}
	uncommitted := map[uint32]int64{}
	frame := make([]byte, frameHeaderSize+x.header.pageSize())
	frames := bufio.NewReaderSize(io.NewSectionReader(log, x.end, math.MaxInt64-x.end), 128<<10)
	for offset, sum := x.end, x.sum; ; {
		if _, err := io.ReadFull(frames, frame); err != nil {
			return next, unlessEOF(err)
		}
		page, pageCount := binary.BigEndian.Uint32(frame), binary.BigEndian.Uint32(frame[4:])
		sum = x.header.extend(x.header.extend(sum, frame[:8]), frame[frameHeaderSize:])
		if page == 0 || !bytes.Equal(frame[8:16], x.header[16:24]) || sum != storedChecksum(frame[16:]) {
			return next, nil // left from an earlier generation, or half written
		}
		uncommitted[page] = offset + frameHeaderSize
		offset += int64(len(frame))
		if pageCount != 0 {
			maps.Copy(next.offsets, uncommitted)
			clear(uncommitted)
			next.pageCount, next.end, next.sum = pageCount, offset, sum
		}
	}
}

// caughtUp returns x with the commits that have followed it.
func (x walIndex) caughtUp(log io.ReaderAt) (walIndex, error) {
	next, err := x.after(log)
	if err != nil || next.end == x.end {
		return x, err
	}
	if len(x.offsets) > 0 {
		merged := maps.Clone(x.offsets)
		maps.Copy(merged, next.offsets)
		next.offsets = merged
	}
	return next, nil
}

// describes reports whether log still holds the last commit of x. A log that
// was restored from a backup has the same header, but may be shorter.
func (x walIndex) describes(log io.ReaderAt) bool {
	frame := make([]byte, frameHeaderSize+x.header.pageSize())
	_, err := log.ReadAt(frame, x.end-int64(len(frame)))
	return err == nil && storedChecksum(frame[16:]) == x.sum
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
