package cursor

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
)

// The wire types of protocol buffers.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5
)

var errBadRoot = errors.New("the blob that lists its messages is not a protocol buffer")

// messageIDs reads the hashes in field 1 of a store's root blob.
func messageIDs(root []byte) (ids []string, err error) {
	for len(root) > 0 {
		tag, n := binary.Uvarint(root)
		if n <= 0 {
			return nil, errBadRoot
		}
		root = root[n:]
		var size uint64
		switch tag & 7 {
		case wireVarint:
			_, n = binary.Uvarint(root)
			size = uint64(max(n, 0))
		case wireBytes:
			size, n = binary.Uvarint(root)
			root = root[max(n, 0):]
		case wireFixed64:
			size = 8
		case wireFixed32:
			size = 4
		default:
			return nil, errBadRoot
		}
		if n <= 0 || size > uint64(len(root)) {
			return nil, errBadRoot
		}
		if tag == 1<<3|wireBytes && size == sha256.Size {
			ids = append(ids, hex.EncodeToString(root[:size]))
		}
		root = root[size:]
	}
	return ids, nil
}
