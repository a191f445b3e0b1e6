package readonly

import (
	"bytes"
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"agentsync/internal/testkit/adaptertest"
)

// reseal gives a log valid checksums, so that mutations get past them.
func reseal(log []byte) {
	if len(log) < walHeaderSize {
		return
	}
	header := walHeader(log)
	store := func(at []byte, sum checksum) {
		binary.BigEndian.PutUint32(at, sum[0])
		binary.BigEndian.PutUint32(at[4:], sum[1])
	}
	sum := header.extend(checksum{}, log[:24])
	store(log[24:], sum)
	size := frameHeaderSize + header.pageSize()
	for rest := log[walHeaderSize:]; int64(len(rest)) >= size; rest = rest[size:] {
		sum = header.extend(header.extend(sum, rest[:8]), rest[frameHeaderSize:size])
		store(rest[16:], sum)
	}
}

func FuzzWAL(f *testing.F) {
	owner := adaptertest.Open(f, filepath.Join(f.TempDir(), "seed.db"),
		`PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM; PRAGMA journal_mode = WAL`,
		`CREATE TABLE t (v)`, `INSERT INTO t VALUES (1)`)
	seed, err := os.ReadFile(owner.Path + walSuffix)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed, uint16(1200), true)
	f.Add(seed[:700], uint16(40), false)
	f.Fuzz(func(t *testing.T, log []byte, cut uint16, sealed bool) {
		if log = bytes.Clone(log); sealed {
			reseal(log)
		}
		whole, err := indexWAL("", bytes.NewReader(log))
		if err != nil {
			t.Fatal(err)
		}
		for page, offset := range whole.offsets {
			if page == 0 || offset+whole.header.pageSize() > min(whole.end, int64(len(log))) {
				t.Fatalf("page %d is at %d, outside the committed log", page, offset)
			}
		}
		start, _ := indexWAL("", bytes.NewReader(log[:min(int(cut), len(log))]))
		if start.header == (walHeader{}) {
			return
		}
		resumed, _ := start.caughtUp(bytes.NewReader(log))
		if resumed.end != whole.end || resumed.pageCount != whole.pageCount || !maps.Equal(resumed.offsets, whole.offsets) {
			t.Fatalf("resuming at %d gave %+v, want %+v", cut, resumed, whole)
		}
	})
}
