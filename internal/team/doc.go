// Package team is this host's place among others: its membership of a hub, which
// projects it shares, and the relay that follows from those. Package privacy decides what may leave.
//
//   - link.go carries a connection to a hub over the user's own ssh.
//   - peer*.go ask other hosts for rounds, images and snapshots, and answer them.
package team
