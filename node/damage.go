package node

import (
	"io/fs"
	"os"
	"time"

	"agentsync/internal/embedded"
)

// damageTold is how long commands mention what was set aside. Telling once
// would not do, since a status line or a script may be the first to ask.
const damageTold = 24 * time.Hour

// findDamage lists what opening the state, in this run or lately, has set aside.
func (n *node) findDamage() {
	n.setAside, _ = fs.Glob(os.DirFS(n.Home.State), "*.damaged*") // the pattern is well-formed
}

func (n *node) tellDamage(c *call) {
	for _, name := range n.setAside {
		if info, err := os.Stat(n.Home.File(name)); err == nil && c.MCP == nil && time.Since(info.ModTime()) < damageTold {
			c.notice("damaged files were set aside as %s; what was sound is kept, and what was shared comes back from the hub; delete that to end this notice", n.Home.File(name))
		}
	}
}

// reopenAfterFailure starts the run over once the disk has room again. Until
// then this run goes on answering, since another could not start.
func (n *node) reopenAfterFailure() {
	if n.bus.NeedsReopening() && embedded.HasRoom(n.Home.File("node.probe"), n.guard) {
		n.stop(errReopen)
	}
}
