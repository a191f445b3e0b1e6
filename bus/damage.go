package bus

import (
	"context"

	"agentsync/bus/natsserver"
	"agentsync/bus/protocol"
	"agentsync/internal/model"
)

// salvage drops damaged records. If people wrote them, the store begins a new
// epoch, as a restored one does, and so reads all that the hub has again.
func (l *Local) salvage() error {
	return natsserver.Salvage{Store: l.options.Dir, Aside: l.aside, Guard: l.options.Guard, Losing: func(name string) error {
		l.options.Log.Warn("a stream is damaged or has lost a file", "stream", name, "copy", l.aside)
		lasting := name == protocol.StreamName(model.LaneNotes) || name == protocol.StreamName(model.LaneRecords)
		if !lasting || l.info.Former != "" || l.info.Nameless {
			return nil
		}
		l.info = l.info.nextEpoch()
		return l.saveInfo(l.info)
	}}.Run()
}

// takeInventory lets the next salvage notice a file that is lost.
func (l *Local) takeInventory(stopped bool) error {
	return natsserver.TakeInventory(l.options.Dir, stopped, l.options.Guard)
}

// findFormerEpoch learns from the streams what a lost store.json said, so that
// records still unsent are not stranded, and no sequence number is used twice.
func (l *Local) findFormerEpoch(ctx context.Context) error {
	if !l.info.Nameless {
		return nil
	}
	var newest model.Fact
	for lane, stream := range l.streams {
		err := protocol.Walk(ctx, stream, protocol.OriginSubjects(lane, l.origin), 1, func(message protocol.Stored, facts []model.Fact) error {
			if pulled := message.Header.Get(headerHub) != ""; !pulled && protocol.Last(facts).Seq > newest.Seq {
				newest = protocol.Last(facts)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	l.info.Nameless, l.info.Former, l.info.RunIDs = false, newest.Epoch, map[uint64]string{}
	l.info.Runs = max(l.info.Runs, newest.Seq/factsPerRun)
	return l.countRun()
}
