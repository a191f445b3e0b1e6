package index

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"time"

	"agentsync/adapters/registry"
	"agentsync/internal/model"
	"agentsync/internal/readonly"
)

// Audit is what a full read did to the stores.
type Audit struct {
	Sources int
	// Undetermined are sources that changed while their agent may have been writing.
	Undetermined []string
	// Changed are sources that change whenever they are read, and only then.
	Changed []string
}

// AuditStores reads every source from its start, apart from the index, and
// compares its files before and after.
func AuditStores(ctx context.Context, all []registry.Agent) (Audit, error) {
	w := newWalk()
	for _, agent := range all {
		s := &store{Adapter: agent.Adapter, agent: agent.Name}
		for _, root := range agent.Roots() {
			w.visit(s, root.Path, root.Depth)
		}
	}
	audit := Audit{Sources: len(w.sources)}
	for _, f := range w.sources {
		switch {
		case ctx.Err() != nil:
			return audit, ctx.Err()
		case !f.changesDuring(func() { f.readWhole(ctx, discard{}) }):
		case f.changesOnlyWhenRead(ctx):
			audit.Changed = append(audit.Changed, f.path)
		default:
			audit.Undetermined = append(audit.Undetermined, f.path)
		}
	}
	slices.Sort(audit.Changed)
	slices.Sort(audit.Undetermined)
	return audit, nil
}

// changesOnlyWhenRead tells our doing from an agent's, by resting for longer
// than each further read takes.
func (f *found) changesOnlyWhenRead(ctx context.Context) bool {
	const trials, margin = 3, 200 * time.Millisecond
	for range trials {
		began := time.Now()
		if !f.changesDuring(func() { f.readWhole(ctx, discard{}) }) || f.changesDuring(func() { time.Sleep(time.Since(began) + margin) }) {
			return false
		}
	}
	return true
}

func (f *found) changesDuring(work func()) bool {
	before := f.fingerprint()
	work()
	return f.fingerprint() != before
}

// fingerprint covers each file's bytes, time and mode, and the files that SQLite would make beside it.
func (f *found) fingerprint() string {
	sum := sha256.New()
	for _, path := range model.Union(slices.Clone(f.files), f.path+"-wal", f.path+"-shm", f.path+"-journal") {
		info, err := readonly.Stat(path)
		if err != nil {
			continue
		}
		fmt.Fprint(sum, path, info.Size(), info.ModTime().UnixNano(), info.Mode())
		if file, err := readonly.Open(path); err == nil {
			_, _ = io.Copy(sum, file) // an unreadable file is among the index's problems
			_ = file.Close()
		}
	}
	return string(sum.Sum(nil))
}
