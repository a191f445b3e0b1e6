package natsserver

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/highwayhash"
)

// The server keeps a stream in blocks of records, in a format that is private
// to it. Salvage reads that format, and nothing here writes it. This package's
// tests fail if an upgrade changes it.
//
// A record is its size (4 bytes), sequence number and time (16), the subject's
// size (2), the subject, the headers' size (4) if it has any, the headers, the
// body, and a checksum (8).
const (
	headSize     = 22
	checksumSize = 8
	hasHeaders   = 1 << 31 // in the size
	isErased     = 1 << 63 // in the sequence number: the record was overwritten
	isTombstone  = 1 << 62 // in the sequence number: the record with that number is deleted
)

// record is a whole record, with where its parts begin.
type record struct {
	data                      []byte
	subjectEnd, content, body int
}

// recordAt returns the record that data starts with, if its sizes agree.
func recordAt(data []byte) (record, bool) {
	if len(data) < headSize+checksumSize {
		return record{}, false
	}
	word := binary.LittleEndian.Uint32(data)
	size, subjectEnd := int(word&^hasHeaders), headSize+int(binary.LittleEndian.Uint16(data[20:]))
	r := record{subjectEnd: subjectEnd, content: subjectEnd, body: subjectEnd}
	if size > len(data) || size < subjectEnd+checksumSize {
		return record{}, false
	}
	if word&hasHeaders != 0 {
		r.content += 4
		r.body = r.content + int(binary.LittleEndian.Uint32(data[subjectEnd:]))
	}
	r.data = data[:size]
	return r, r.body <= size-checksumSize
}

func (r record) end() int { return len(r.data) - checksumSize }

func (r record) sequence() uint64 { return binary.LittleEndian.Uint64(r.data[4:]) }

func (r record) entry() entry {
	return entry{
		position: r.sequence(), time: time.Unix(0, int64(binary.LittleEndian.Uint64(r.data[12:]))),
		subject: string(r.data[headSize:r.subjectEnd]), header: r.data[r.content:r.body], body: r.data[r.body:r.end()],
	}
}

func (r record) checksum(digest hash.Hash64) []byte {
	digest.Reset()
	for _, part := range [][]byte{r.data[4:20], r.data[headSize:r.subjectEnd], r.data[r.content:r.end()]} {
		_, _ = digest.Write(part)
	}
	return digest.Sum(nil)
}

// soundRecords finds a block's records, stepping over whatever is not one.
func soundRecords(block []byte, digest hash.Hash64) (records []record, lost bool) {
	for len(block) > 0 {
		if r, ok := recordAt(block); ok && bytes.Equal(r.checksum(digest), r.data[r.end():]) {
			records, block = append(records, r), block[len(r.data):]
		} else {
			lost, block = true, block[1:]
		}
	}
	return records, lost
}

// newDigest is the server's checksum for the file of that name.
func newDigest(name string) hash.Hash64 {
	key := sha256.Sum256([]byte(name))
	digest, _ := highwayhash.New64(key[:]) // the key has the right size
	return digest
}

func blockDigest(streamDir, blockName string) hash.Hash64 {
	return newDigest(filepath.Base(streamDir) + "-" + strings.TrimSuffix(blockName, ".blk"))
}
