package node_test

import (
	"path/filepath"
	"testing"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/demo"
	"agentsync/internal/safewrite"
	"agentsync/internal/self"
	"agentsync/internal/testkit/servicetest"
	"agentsync/internal/testkit/testbed"
	"agentsync/node"
)

// TestMain then looks for goroutines that the node has left behind.
func TestANodeThatHasWorkedInATeamStopsAllThatItStarted(t *testing.T) {
	ctx, machine := t.Context(), servicetest.Must(demo.NewHost(safewrite.Resolve(t.TempDir()), "ann", ""))
	home, dir := self.HomeAt(machine.Vars["AGENTSYNC_HOME"]), filepath.Join(machine.Home, "shop")
	servicetest.Check(t, machine.MakeShop(ctx, dir))
	actor := servicetest.Must(machine.Actor(demo.Cast()[0].Name, dir))
	actor.Hooked = false
	servicetest.Must(actor.Prompt(ctx, "Add VAT"))
	servicetest.Must(actor.Edit(ctx, "cart.go", "return sum", "return sum * 2"))

	hub, ended := testbed.StockNATS(t), make(chan error, 1)
	go func() { ended <- node.Run(ctx, node.Options{Home: home, Vars: machine.Vars}) }()
	c := client.Client{Home: home, Cwd: dir, Vars: machine.Vars, NoStart: true}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if _, err := client.Call(ctx, c, api.Status, api.None{}); err == nil {
			break
		} else if len(ended) > 0 || time.Now().After(deadline) {
			t.Fatalf("the node does not answer: %v", err)
		}
	}
	joined := servicetest.Must(client.Call(ctx, c, api.Join, api.JoinArgs{Target: hub}))
	servicetest.Want(t, len(joined.Shares), 1)
	screen := servicetest.Must(client.Call(ctx, c, api.Overview, api.ListArgs{}))
	servicetest.Want(t, len(screen.Sessions), 1)
	servicetest.Must(client.Call(ctx, c, api.Sync, api.SyncArgs{Topics: []api.Topic{api.TopicChange}, Sweep: true}))

	servicetest.Must(client.Call(ctx, c, api.Stop, api.None{}))
	servicetest.Check(t, <-ended)
}
