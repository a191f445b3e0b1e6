package snapshot

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/model"
)

// MaxPackSize bounds the pack of one snapshot.
const MaxPackSize = 32 << 20

// Pack readies a checkout's snapshot for a host that has the commit base.
//
// A mask would corrupt code, so a file stays behind whole if redaction would alter a line of it that
// base lacks, as does one that git ignores, and its old name is not removed. If a commit holds
// such a file, even one that is gone since, the commits stay too, and the work leaves as one change.
func (s *Store) Pack(
	ctx context.Context, place git.Place, snapshot Snapshot, base string, rules Screening,
) (model.Bundle, error) {
	changes, err := s.Changes(ctx, base, snapshot.Commit)
	if err != nil {
		return model.Bundle{}, err
	}
	history, err := s.objectsBetween(ctx, base, snapshot.Head)
	if err != nil {
		return model.Bundle{}, err
	}
	screen := newScreen(s, base, rules)
	if err := screen.findIgnored(ctx, place, snapshot.target, slices.Concat(changes, history)); err != nil {
		return model.Bundle{}, err
	}
	if reason, err := screen.history(ctx, history); err != nil {
		return model.Bundle{}, err
	} else if reason != "" {
		snapshot.Head = base
		snapshot.LeftOut = append(slices.Clip(snapshot.LeftOut), model.LeftOut{Path: model.HistoryPath, Reason: reason})
	}
	staying, err := screen.files(ctx, snapshot, changes)
	if err != nil {
		return model.Bundle{}, err
	}
	if snapshot, err = s.withhold(ctx, snapshot, staying); err != nil {
		return model.Bundle{}, err
	}
	bundle := model.Bundle{Commit: snapshot.Commit, Head: snapshot.Head, Base: base}
	for _, left := range snapshot.LeftOut {
		if rules.excludes(left.Path) { // not even its name leaves
			left = model.LeftOut{Path: "some files", Reason: excludedReason, Unnamed: true, NotWork: left.NotWork}
		}
		left.Path, left.Reason = rules.Redact(left.Path), rules.Redact(left.Reason)
		bundle.LeftOut = model.Union(bundle.LeftOut, left)
	}
	if bundle.Commit == base {
		return bundle, nil
	}
	pack, err := s.packObjects(ctx, base, bundle.Commit, screen.oldSecrets)
	if len(pack) > MaxPackSize {
		return model.Bundle{}, fmt.Errorf("its work takes %d MiB, and the limit is %d; push it instead",
			len(pack)>>20, MaxPackSize>>20)
	}
	bundle.Pack = pack
	return bundle, err
}

// packObjects packs what commit has and base lacks. The hub reads a pack too, and may lack base. So each blob
// in originals goes as a delta that only points to the lines of its original, where git might send it whole.
func (s *Store) packObjects(ctx context.Context, base, commit string, originals map[string]string) ([]byte, error) {
	input, deltas, count := revisions(base, commit), []byte(nil), uint32(0)
	if len(originals) > 0 {
		objects, err := s.objectsBetween(ctx, base, commit)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if id := object.After.ID; originals[id] != "" {
				if deltas, err = s.appendDelta(deltas, originals[id], id); err != nil {
					return nil, err
				}
				input, count = input+"^"+id+"\n", count+1
			}
		}
	}
	// A sparse walk may add objects that were not screened. One thread gives the same bytes each time.
	output, err := s.git().With(input).Output(ctx,
		"pack-objects", "--quiet", "--revs", "--thin", "--no-sparse", "--threads=1", "--delta-base-offset", "--stdout")
	if err != nil || count == 0 {
		return []byte(output), err
	}
	// A pack has its count of objects in bytes 8 to 12, and ends in a checksum.
	pack := append([]byte(output[:len(output)-s.idSize()]), deltas...)
	binary.BigEndian.PutUint32(pack[8:], binary.BigEndian.Uint32(pack[8:])+count)
	sum := sha1.New()
	if s.sha256 {
		sum = sha256.New()
	}
	sum.Write(pack)
	return sum.Sum(pack), nil
}

// appendDelta appends the pack entry that makes the blob id from the blob original. See gitformat-pack(5).
func (s *Store) appendDelta(pack []byte, original, id string) ([]byte, error) {
	const more, refDelta = 0x80, 7 << 4
	before, beforeErr := s.Blob(original)
	after, afterErr := s.Blob(id)
	delta := lineDelta(string(before), string(after))
	pack = binary.AppendUvarint(append(pack, more|refDelta|byte(len(delta)&0xf)), uint64(len(delta)>>4))
	pack, idErr := hex.AppendDecode(pack, []byte(original))
	entry := bytes.NewBuffer(pack)
	compressor := zlib.NewWriter(entry)
	_, _ = compressor.Write(delta) // Close returns a failure
	err := errors.Join(beforeErr, afterErr, idErr, compressor.Close())
	return entry.Bytes(), err
}

// lineDelta returns git's instructions for making after, which copy each line that before has and spell out the rest.
func lineDelta(before, after string) []byte {
	const copyRange, maxInsert = 0xff, 0x7f
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(before))), uint64(len(after)))
	known := lineOffsets(before)
	for after != "" {
		size := strings.IndexByte(after, '\n') + 1
		if size == 0 {
			size = len(after)
		}
		line := withoutEnding(after[:size])
		if at, isOld := known[line]; isOld && line != "" {
			// One copy takes all the whole lines that go on alike.
			size = len(line)
			for i := size; i < len(after) && at+i < len(before) && after[i] == before[at+i]; i++ {
				if after[i] == '\n' {
					size = i + 1
				}
			}
			delta = binary.LittleEndian.AppendUint32(append(delta, copyRange), uint32(at))
			delta = append(delta, byte(size), byte(size>>8), byte(size>>16))
		} else {
			for part := range slices.Chunk([]byte(after[:size]), maxInsert) {
				delta = append(append(delta, byte(len(part))), part...)
			}
		}
		after = after[size:]
	}
	return delta
}

// objectsBetween lists the objects that a pack of some commits would hold. Commits and root trees have no path.
func (s *Store) objectsBetween(ctx context.Context, base, head string) ([]Change, error) {
	if head == base {
		return nil, nil
	}
	output, err := s.git().With(revisions(base, head)).Output(ctx, "rev-list", "--objects", "--stdin")
	var objects []Change
	for line := range strings.Lines(output) {
		id, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		objects = append(objects, Change{Path: path, After: Entry{ID: id}})
	}
	return objects, err
}
