// Package team is this host's place among others: its membership of a hub, which
// projects it shares, and the relay that follows from those. Package privacy decides what may leave.
//
//   - gate.go and withheld.go put those rules to this host, for the relay and for the other features.
//   - Package sharing holds the settings that this package changes, for those below it to read.
//   - link.go carries a connection to a hub over the user's own ssh.
//   - peer*.go ask other hosts for rounds, images and snapshots, and answer them.
package team
