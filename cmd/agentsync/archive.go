package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"agentsync/internal/api"
	"agentsync/internal/text"
)

// maxArchive keeps an import within one request to the node.
const maxArchive = 64 << 20

// readArchive returns the records of an export, also after a shell or an editor
// has saved it in its own way. An error names its line.
func readArchive(content []byte) ([]api.Record, error) {
	if len(content) <= maxArchive { // a longer one may have been cut
		content = text.ToUTF8(content)
	}
	if len(content) > maxArchive {
		return nil, fmt.Errorf("which is over %d MiB; split it at any line", maxArchive>>20)
	}
	records, decoder := []api.Record{}, json.NewDecoder(bytes.NewReader(content))
	for {
		var record api.Record
		start := len(content) - len(bytes.TrimLeft(content[decoder.InputOffset():], " \t\r\n"))
		switch err := decoder.Decode(&record); {
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return nil, atLine(content, start, fmt.Errorf("not a record of an export: %w", err))
		case !utf8.Valid(content[start:decoder.InputOffset()]):
			return nil, atLine(content, start, errors.New("not UTF-8 text; save the file as UTF-8"))
		}
		if err := record.Check(); err != nil {
			return nil, atLine(content, start, err)
		}
		records = append(records, record)
	}
}

func atLine(content []byte, offset int, err error) error {
	return fmt.Errorf("line %d: %w", 1+bytes.Count(content[:offset], []byte("\n")), err)
}
