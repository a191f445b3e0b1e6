package storefile

import (
	"context"

	"agentsync/adapters"
)

// ScanDocument runs a parser over a whole JSONL file, for logs that mean nothing until
// they have been replayed. It returns the problems that it met.
func ScanDocument[S any](ctx context.Context, path string, parser LineParser[S]) ([]string, error) {
	var (
		sink problems
		err  error
	)
	for progress := (adapters.Progress{More: true}); progress.More && err == nil; {
		progress, err = parser.Read(ctx, path, progress.Cursor, &sink)
	}
	return sink.list, err
}

// problems has the only two methods of a sink that the JSONL reader calls itself.
type problems struct {
	adapters.Sink
	list []string
}

func (p *problems) Problem(reason string) { p.list = append(p.list, reason) }
func (p *problems) Reset()                { p.list = nil }
