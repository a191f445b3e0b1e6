package systems

import (
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentsync/internal/testkit/testbed"
)

// tunnel makes an interface in a namespace, and returns the far side of it.
func (n namespace) tunnel(address, peer string) *os.File {
	n.t.Helper()
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		testbed.Require(n.t, fmt.Errorf("open /dev/net/tun: %w", err))
	}
	request, _ := unix.NewIfreq("agentsync%d")
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	check(n.t, unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	device := os.NewFile(uintptr(fd), request.Name())
	n.t.Cleanup(func() { _ = device.Close() })
	n.run("nsenter --target %d --net ip link set %s netns %d name to-%[4]s; ip address add %[5]s peer %[4]s dev to-%[4]s; ip link set to-%[4]s up",
		os.Getpid(), request.Name(), n.pid, peer, address)
	return device
}

// delay carries packets from one interface to another, each late by the same
// time. It stands in for netem, which many kernels lack.
func delay(from, to *os.File, by time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	underway := make(chan packet, 4096)
	go func() {
		for p := range underway {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // a lost packet is sent again
		}
	}()
	defer close(underway)
	for {
		data := make([]byte, 2048)
		size, err := from.Read(data)
		if err != nil {
			return
		}
		underway <- packet{data[:size], time.Now().Add(by)}
	}
}

// The commands are those of the first section of docs/teams.md.
func TestThreeHostsWithDelay(t *testing.T) {
	need(t, "ip", "nsenter")
	const oneWay, hubAddress = 50 * time.Millisecond, "192.0.2.1"
	centre, networks := newNetwork(t), []namespace{newNetwork(t), newNetwork(t), newNetwork(t)}
	centre.run("ip address add %s dev lo", hubAddress)
	for i, network := range networks { // one at a time, as each interface is born under the same name
		address := fmt.Sprint("192.0.2.", 10+i)
		near, far := network.tunnel(address, hubAddress), centre.tunnel(hubAddress, address)
		go delay(near, far, oneWay)
		go delay(far, near, oneWay)
	}
	bed := testbed.New(t)
	hub := &testbed.Hub{Host: centre.enter(bed.Host("hub")), Address: ":7422"}
	hub.Restart("--advertise", hubAddress)
	var hosts []*testbed.Host
	for i, name := range []string{"alice", "bob", "carol"} {
		host := networks[i].enter(bed.Host(name))
		began := time.Now()
		testbed.WantText(t, host.Run("join", hub.Invite(name)), "Connected to tls://192.0.2.1:7422", "Sharing shop at level summaries")
		t.Logf("%s joined in %v", name, time.Since(began))
		hosts = append(hosts, host)
	}
	alice, bob, carol := hosts[0], hosts[1], hosts[2]
	testbed.WantText(t, carol.Run("hosts"), "alice", "bob", "online")
	session := collide(t, alice, bob)
	alice.Run("node", "stop")
	await(t, carol, "offline", "list")
	testbed.WantText(t, carol.Run("resume", session.Ref), "Add tax to the total", "cart.go")
}
