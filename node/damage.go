package node

import (
	"errors"
	"path/filepath"
	"strings"

	"agentsync/bus/natsserver"
	"agentsync/bus/protocol"
	"agentsync/internal/safewrite"
	"agentsync/internal/service"
	"agentsync/internal/team/sharing"
)

// setFileAside keeps a damaged file of the state folder under another name.
func (n *node) setFileAside(name string) error {
	n.run.Log.Warn("a file is damaged", "copy", n.Home.File(name)+safewrite.DamagedSuffix)
	return safewrite.SetAside(n.Home.File(name))
}

// checkKey sets a damaged key aside, so that the bus makes another. To a team the host is then a new one.
func (n *node) checkKey() error {
	if _, err := protocol.LoadKey(n.Home.File(keyFile), n.run.Guard); !errors.Is(err, protocol.ErrNoKey) {
		return err
	}
	return n.setFileAside(keyFile)
}

// findDamage notes whether anything is set aside, so that commands need not look while nothing is.
func (n *node) findDamage() { n.damaged = len(safewrite.FindDamage(n.Home.State)) > 0 }

func (n *node) tellDamage(c *service.Call) {
	if !n.damaged || c.ViaMCP() {
		return
	}
	for _, found := range safewrite.FindDamage(n.Home.State) {
		outcome := "what was sound is kept, and what was shared comes back from the hub"
		name := filepath.Base(found.Path)
		if strings.HasPrefix(name, sharing.File) || strings.HasPrefix(name, keyFile) {
			outcome = "if this host was in a team, `agentsync join` or `link` it again"
		}
		if found.Recent {
			c.Notice("%s", found.Notice(outcome))
		}
	}
}

// reopenAfterFailure starts the run over once the disk has room again. Until
// then this run goes on answering, since another could not start.
func (n *node) reopenAfterFailure() {
	if n.bus.NeedsReopening() && natsserver.HasRoom(n.Home.File("node.probe"), n.run.Guard) {
		n.stop(errReopen)
	}
}
