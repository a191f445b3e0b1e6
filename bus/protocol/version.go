package protocol

import (
	"errors"
	"fmt"
)

// Version rises when hosts and hubs must all do something new for a promise to hold. Stored
// facts have a version of their own, and stay readable. Version 1 did not state its number.
const Version = 2

// ErrVersion is in each error of CheckVersion.
var ErrVersion = errors.New("upgrade agentsync")

// CheckVersion refuses a peer that speaks another version, and says which side to upgrade.
// Self and peer name the two sides for whoever reads the error.
func CheckVersion(self, peer string, version int) error {
	if version == Version {
		return nil
	}
	older := peer
	if version > Version {
		older = self
	}
	return fmt.Errorf("%s speaks protocol %d, and %s speaks %d: %w on %s, and restart it",
		peer, max(version, 1), self, Version, ErrVersion, older)
}
