package storefile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// padding may surround a record. A crash can leave a run of zero bytes.
	padding = " \t\r\n\x00"
	// maxProblems keeps a file of the wrong kind from filling the index.
	maxProblems = 20
	maxLine     = 128 << 20
)

// lineReader returns as many whole lines as it has at hand, valid until the next call.
// A line beyond maxLine comes in pieces, all but the last with bufio.ErrBufferFull.
type lineReader struct {
	buffered *bufio.Reader
	long     []byte
}

func (l *lineReader) next() ([]byte, error) {
	held, _ := l.buffered.Peek(l.buffered.Buffered())
	if end := bytes.LastIndexByte(held, '\n') + 1; end > 0 {
		_, err := l.buffered.Discard(end)
		return held[:end], err
	}
	line, err := l.buffered.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	l.long = append(l.long[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) && len(l.long) <= maxLine {
		line, err = l.buffered.ReadSlice('\n')
		l.long = append(l.long, line...)
	}
	return l.long, err
}

// takeLines stops at the first line that starts at or after end.
func (r *reader[S]) takeLines(lines []byte, end int64) {
	start := r.at.Offset
	for line := range bytes.Lines(lines) {
		if r.at.UTF16 || r.at.Offset >= end {
			break
		}
		r.takeLine(line, line[len(line)-1] == '\n')
	}
	r.at.Sum = crc32.Update(r.at.Sum, crc32.IEEETable, lines[:r.at.Offset-start])
}

// takeLine reads a line and moves past it. Of one that is not yet terminated
// it leaves the part that may still become a record.
func (r *reader[S]) takeLine(line []byte, terminated bool) {
	used := len(line)
	switch {
	case r.at.BadLine:
	case len(line) > maxLine:
		r.report(fmt.Sprintf("longer than the limit of %d MiB", maxLine>>20))
		r.at.BadLine = true
	case !terminated && r.at.Offset == 0 && len(line) < len(byteOrderMark):
		return
	case r.at.Offset == 0 && isUTF16(line):
		r.at.UTF16 = true
		r.sink.Problem("the file is encoded as UTF-16; only UTF-8 can be read")
	default:
		used -= r.takeRecords(bytes.TrimPrefix(line, []byte(byteOrderMark)), terminated)
	}
	r.at.Offset += int64(used)
	if terminated {
		r.at.Newlines++
		r.at.BadLine = false
	}
}

// isUTF16 lets such a file be refused in one message. It cannot be decoded, since a cursor counts its bytes.
func isUTF16(start []byte) bool {
	starts := func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) }
	return starts("\xff\xfe") || starts("\xfe\xff") || starts("{\x00") || starts("\x00{\x00")
}

// takeRecords returns how many bytes at the end of line have to wait.
func (r *reader[S]) takeRecords(line []byte, terminated bool) (waiting int) {
	if !bytes.HasPrefix(line, []byte("{")) {
		line = bytes.TrimLeft(line, padding)
	}
	if len(line) == 0 || terminated && r.parser.Skip != nil && r.parser.Skip(line) {
		return 0
	}
	if line[0] == '{' && r.deliver(line) {
		return 0
	}
	// Two writers can leave two records on one line, so take them one by one.
	for len(line) > 0 {
		var record json.RawMessage
		err := json.NewDecoder(bytes.NewReader(line)).Decode(&record)
		switch {
		case line[0] == '{' && err == nil:
			r.deliver(record)
			line = bytes.TrimLeft(line[len(record):], padding)
		case line[0] == '{' && !terminated && errors.Is(err, io.ErrUnexpectedEOF):
			return len(line)
		default:
			r.report("not a valid JSON object")
			r.at.BadLine = true
			return 0
		}
	}
	return 0
}

// deliver gives a record to the parser, unless it is not JSON.
func (r *reader[S]) deliver(record []byte) (valid bool) {
	if !utf8.Valid(record) {
		record = bytes.ToValidUTF8(record, []byte(string(utf8.RuneError)))
	}
	value, valid := r.tree.Parse(record)
	var err error
	switch {
	case !valid:
	case r.parser.Value != nil:
		err = r.parser.Value(&r.at.State, value)
	default:
		err = r.parser.Record(&r.at.State, gjson.ParseBytes(record))
	}
	if err != nil {
		r.report(err.Error())
	}
	return valid
}

func (r *reader[S]) report(reason string) {
	r.at.Problems++
	switch {
	case r.at.Problems < maxProblems:
		r.sink.Problem(fmt.Sprintf("line %d: %s", r.at.Newlines+1, reason))
	case r.at.Problems == maxProblems:
		r.sink.Problem(fmt.Sprintf("line %d: %s; further bad lines are skipped without a report", r.at.Newlines+1, reason))
	}
}
