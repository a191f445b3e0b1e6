package natsserver

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats-server/v2/server/archive"
)

// entry is a message in a backup.
type entry struct {
	position     uint64
	time         time.Time
	subject      string
	header, body []byte
}

const backupSuffix = ".backup"

// backupFile holds all of a stream while the stream is being replaced. As long as it exists, it is the truth.
func backupFile(store, stream string) string { return filepath.Join(store, stream+backupSuffix) }

// draftFile is a backup that is not yet whole.
func draftFile(store string) string { return filepath.Join(store, "backup.draft") }

// writeBackup saves a stream in JetStream's format for backups, atomically and durably. Fill adds the
// messages in order. One whose position is taken gets the next that is free.
func writeBackup(store, stream string, lastPosition uint64, fill func(add func(entry) error) error) error {
	file, err := os.OpenFile(draftFile(store), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	compressed := s2.NewWriter(file, s2.WriterConcurrency(1))
	writer := archive.NewWriter(compressed)
	write := func(header archive.Header, content []byte) error {
		header.PayloadSize = int64(len(content)) - header.HeaderSize
		if err := writer.WriteHeader(&header); err != nil {
			return err
		}
		_, err := writer.Write(content)
		return err
	}
	var previous uint64
	add := func(e entry) error {
		header := archive.Header{Name: e.subject, Timestamp: e.time.UnixNano(), HeaderSize: int64(len(e.header))}
		header.Sequence = max(e.position, previous+1)
		previous = header.Sequence
		return write(header, append(e.header[:len(e.header):len(e.header)], e.body...))
	}
	state, _ := json.Marshal(server.StreamState{FirstSeq: 1, LastSeq: lastPosition})
	err = write(archive.Header{Name: "state.json"}, state)
	if err == nil {
		err = fill(add)
	}
	end := archive.Header{}
	err = errors.Join(err, write(end, nil), writer.Close(), compressed.Close(), file.Sync(), file.Close())
	if err != nil {
		return err
	}
	defer syncFolder(store)
	return os.Rename(file.Name(), backupFile(store, stream))
}

// isWhole reports whether a backup passes its checksums, up to the entry that marks its end.
func isWhole(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	for reader := archive.NewReader(s2.NewReader(file)); ; {
		if header, err := reader.Next(); err != nil || *header == (archive.Header{}) {
			return err == nil
		}
	}
}

// syncFolder makes a rename or removal durable, on the systems that can.
func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
